"""What mo does beyond the standard: vendor operators and fusions. Loaded by path, through `mo.plugins`."""
