"""--batch: each sample must get the result that the model gave it at its own batch size."""
