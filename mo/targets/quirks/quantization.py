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
    "confuses the axes of a FakeQuantize whose ranges vary, except by the fixed channels of a depthwise layer",
    ("2026.5", "2026.5"),
)
CODES_ASTRAY = Quirk(
    "codes-astray",
    "miscomputes or cannot load a model with a FakeQuantize, unless it has only the layers of a plain classifier",
    ("2021.4", "2021.4"),
    cpu_only=True,
)
CHANNEL_CODES_ASTRAY = Quirk(
    "channel-codes-astray",
    "miscomputes the arithmetic of a quantization by channel in a model with a FakeQuantize",
    ("2021.4", "2022.3"),
    cpu_only=True,
)
