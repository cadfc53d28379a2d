"""What lies between the IR's inputs and outputs and the model's own: types, layouts, channel order, mean and scale."""
