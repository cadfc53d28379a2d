"""Fusions of spelled-out operators."""
