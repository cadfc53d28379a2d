"""Faults that decide the form of a quantization."""

from mo.targets.quirk import Quirk

ZERO_POINT_SCALED_APART = Quirk(
    "zero-point-scaled-apart", "scales codes and their zero point apart, and so rounds twice", ("2021.4", "2026.5")
)
ACTIVATIONS_QUANTIZED_AGAIN = Quirk(
    "activations-quantized-again",
    "by default quantizes the activations that meet packed weights, also if the model has done so already",
    ("2026.5", "2026.5"),
    isa="with VNNI",
)
QUANTIZES_CHANNELS_ONLY = Quirk(
    "quantization-along-other-axes",
    "fails on a FakeQuantize whose ranges vary along any axis but a fixed second one, or confuses the axes",
    ("2026.5", "2026.5"),
)
