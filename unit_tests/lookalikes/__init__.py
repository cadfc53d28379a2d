"""Formulas that the runtime rewrites as a whole, and seeded variants that differ from them in a detail or two."""
