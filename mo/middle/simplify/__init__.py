"""Rewrites that only ever make the graph smaller or cheaper, by the operations that they are about."""
