"""Faults that decide the form of a quantization."""

from mo.targets.quirk import Quirk

QUOTIENT_OFF_A_TIE = Quirk(
    "quotient-off-a-tie",
    "divides by multiplying with a reciprocal, so that a tie rounds to the wrong code",
    ("2021.4", "2026.5"),
)
ZERO_POINT_SCALED_APART = Quirk(
    "zero-point-scaled-apart", "scales codes and their zero point apart, and so rounds twice", ("2021.4", "2026.5")
)
CODES_SUMMED_IN_F32 = Quirk(
    "codes-summed-in-f32", "sums the products of 8-bit codes in f32, which is exact up to 2^24", ("2021.4", "2026.5")
)
ACTIVATIONS_QUANTIZED_AGAIN = Quirk(
    "activations-quantized-again",
    "by default quantizes the activations that meet packed weights, also if the model has done so already",
    ("2026.5", "2026.5"),
    isa="with VNNI",
)
