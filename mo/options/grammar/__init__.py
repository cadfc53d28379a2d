"""From option values, as typed or as Python data, to plain tuples. Nothing here needs NumPy or a model."""
