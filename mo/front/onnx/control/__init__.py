"""Branches, loops, function calls and the sequences that pass through them."""
