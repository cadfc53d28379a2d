"""Rewrites of convolutions and matrix products with constant weights."""
