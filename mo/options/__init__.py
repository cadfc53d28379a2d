"""The options, their checks and their grammar. Nothing here needs NumPy or a model."""
