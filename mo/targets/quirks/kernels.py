"""Operands that a kernel should take, and does not."""

from mo.targets.quirk import Quirk

EMPTY_SUM = Quirk(
    "product-of-empty-sums", "leaves a MatMul of inner size 0 unset, or fails at it", ("2024.6", "2026.5")
)
EMPTY_ROWS = Quirk(
    "product-of-empty-rows", "cannot compile a MatMul with a constant stack that has no columns", ("2023.3", "2026.5")
)
LRN_WINDOW = Quirk("lrn-window", "gets an LRN wrong if its window is even", ("2021.4", "2026.5"))
SHORT_SIGNAL = Quirk(
    "real-dft-of-short-signal", "reads past the end of a signal that RDFT or IRDFT extends", ("2022.3", "2026.5")
)
SEED_FROM_CLOCK = Quirk(
    "random-seed-from-clock", "gives all RandomUniform layers without a seed equal numbers", ("2022.3", "2026.5")
)
RANDOM_BOUNDS_SWAPPED = Quirk(
    "random-bounds-swapped",
    "folds a factor into the bounds of RandomUniform, and cannot compile the model unless it is positive",
    ("2026.5", "2026.5"),
)
PAD_FILL = Quirk(
    "pad-fill-as-f32-constant", "ignores a computed fill of Pad, and rounds a constant one to f32", ("2023.3", "2026.5")
)
SHARED_ATTENTION_SCALAR = Quirk(
    "attention-shares-scalar",
    "cannot compile attention that has one scalar in its mask and on its result",
    ("2024.6", "2026.5"),
)
SHARED_FUSED_CONSTANT = Quirk(
    "shared-constant-fused",
    "cannot compile a constant of a layer that it fuses or drops, if another has it too",
    ("2021.4", "2021.4"),
    cpu_only=True,
)
SHARED_HALF_WEIGHTS = Quirk(
    "shared-f16-weights",
    "transposes f16 weights once for each product that shares their Convert",
    ("2024.6", "2024.6"),
    cpu_only=True,
)
