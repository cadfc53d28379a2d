"""Rewrites that only ever make the graph smaller."""
