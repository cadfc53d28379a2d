"""Fusions of decomposed operators."""

from . import activations, attention, norms, rotary

REWRITES = (activations, attention, norms, rotary)  # in the order in which their rules are tried
