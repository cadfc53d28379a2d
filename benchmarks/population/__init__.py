"""Tiny models with random weights, written by the exporters that people use."""
