"""Faults in the arithmetic of floats."""

from mo.targets.quirk import Quirk

NAN_IS_FALSE = Quirk("nan-converts-to-false", "converts NaN to the boolean false", ("2023.3", "2026.5"))
LOST_NAN = Quirk(
    "kernels-lose-nan", "turns NaN into a number in Clamp, ReLU, Exp, extremes and Softmax", ("2024.6", "2026.5")
)
INFINITE_DIVISOR = Quirk(
    "remainder-by-infinity", "gives NaN for the remainder of a number by infinity", ("2021.4", "2026.5")
)
CLAMPED_DOUBLES = Quirk(
    "f64-input-loses-infinity", "clamps an f64 input to the finite range of f32", ("2022.3", "2026.5")
)
ROUGH_QUOTIENT = Quirk(
    "division-by-reciprocal", "multiplies by a rounded reciprocal, so that 21 / 7 is above 3", ("2021.4", "2026.5")
)
SKIPPED_ROUNDING = Quirk(
    "steps-merged-unrounded",
    "merges sums and products without the rounding between them, so that 10 * 0.1 - 1 is above 0",
    ("2021.4", "2026.5"),
)
ROUGH_REMAINDER = Quirk(
    "remainder-by-rounded-product",
    "takes the remainder of floats from a rounded product, so its error grows with the quotient",
    ("2021.4", "2026.5"),
    cpu_only=True,
)
UNROUNDED_CAST = Quirk(
    "cast-to-16-bits-skipped", "does not round in a Convert to f16 or bf16", ("2021.4", "2026.5"), cpu_only=True
)
FINITE_START = Quirk(
    "extreme-starts-finite", "starts the search for a maximum or minimum at the last finite f32", ("2022.3", "2026.5")
)
