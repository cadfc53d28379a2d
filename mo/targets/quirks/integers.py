"""Faults in the arithmetic of integers."""

from mo.targets.quirk import Quirk

INTEGER_DIVISION = Quirk(
    "integer-division-in-f32", "divides integers, and takes their remainders, in f32", ("2021.4", "2026.5")
)
INTEGER_POWER = Quirk("integer-power-in-f32", "raises integers to a power in f32", ("2021.4", "2026.5"))
INTEGER_ACTIVATION = Quirk(
    "integer-activation-in-f32", "computes ReLU and PReLU of integers in f32", ("2021.4", "2026.5")
)
NARROW_OVERFLOW = Quirk(
    "narrow-integers-do-not-wrap",
    "saturates integers of 8 and 16 bits, or keeps their carry, where they wrap",
    ("2021.4", "2026.5"),
)
SIGNED_SHIFT = Quirk("unsigned-shift-keeps-sign", "shifts a u32 to the right as if it had a sign", ("2025.4", "2026.5"))
WIDE_INPUT = Quirk(
    "i64-input-keeps-low-bits", "reads only the low 32 bits of an i64 input, except as a float", ("2025.4", "2026.5")
)
