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
WIDE_INTEGERS = Quirk(
    "i64-in-32-bits",
    "holds every integer in 32 signed bits, and shows the other bits of an input only as a float",
    ("2025.4", "2026.5"),
    cpu_only=True,
)
SATURATED_INPUT = Quirk(
    "i64-input-saturates",
    "clamps an i64 input to 32 bits, so that not even its low word shows",
    ("2022.3", "2025.3"),
    evidence="No IR is right, so the inference stops. A Cast of the input 2^40 + 5 to i32 gives 2^31 - 1, not 5",
    cpu_only=True,
)
WIDE_STATE = Quirk("i64-state", "fails on a state of i64", ("2026.5", "2026.5"), cpu_only=True)
ROUNDED_STATE = Quirk(
    "integer-state-in-f32",
    "keeps a state of integers in f32 if it is cast to floats",
    ("2026.5", "2026.5"),
    cpu_only=True,
)
INTEGER_TOTAL = Quirk("integer-total-in-f32", "takes sums, means and products of integers in f32", ("2022.3", "2026.5"))
INTEGER_EXTREME = Quirk(
    "integer-extreme-in-f32", "takes ReduceMax and ReduceMin of integers in f32", ("2022.3", "2026.5")
)
INTEGER_PRODUCT = Quirk("integer-matmul-in-f32", "multiplies matrices of integers in f32", ("2022.3", "2026.5"))
INTEGER_ABS = Quirk("integer-abs-in-f32", "takes the Abs of integers in f32", ("2022.3", "2024.6"))
INTEGER_COMPARISON = Quirk("integer-comparison-in-f32", "compares integers in f32", ("2022.3", "2025.4"))
INTEGER_SELECT = Quirk(
    "integer-select-fused-with-floats",
    "rounds the integers of a Select that it fuses with floats",
    ("2025.4", "2026.5"),
)
SATURATED_CAST = Quirk(
    "i64-input-saturates-before-cast",
    "clamps an i64 input to 32 bits even if it is cast to floats",
    ("2022.3", "2022.3"),
    evidence="No IR is right, so the inference stops. A Cast of the input 2^40 to f32 gives 2^31",
    cpu_only=True,
)
SATURATED_U32 = Quirk(
    "u32-interface-saturates",
    "clamps a u32 input to 31 bits, and gives 0 for such an output",
    ("2022.3", "2025.3"),
    evidence="No IR is right, so the inference stops. The u8 input 200 times 2^24 + 1 gives 0",
    cpu_only=True,
)
