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
INT8_PAIRS_SATURATE = Quirk(
    "int8-pairs-saturate",
    "adds pairs of products in 16 bits in its int8 kernels, which overflows with weights of 8 bits",
    ("2021.4", "2026.5"),
    isa="x86 without VNNI",
)
