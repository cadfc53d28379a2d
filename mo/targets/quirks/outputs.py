"""Faults in how outputs are handed over."""

from mo.targets.quirk import Quirk

STALE_INPUT = Quirk(
    "stale-input-as-output", "keeps a stale pointer to a dynamic input that is also an output", ("2026.5", "2026.5")
)
LOST_OUTPUT_NAME = Quirk(
    "lost-output-name",
    "drops a Convert after a layer with several outputs, and the output's name with it",
    ("2021.4", "2021.4"),
)
PADDED_SELECTION = Quirk(
    "padded-selection",
    "pads the result of NonMaxSuppression with -1 if its operands have fixed shapes",
    ("2026.5", "2026.5"),
    "GPU",
)
PADDED_SELECTION_ON_CPU = PADDED_SELECTION._replace(
    name="padded-selection-on-cpu", seen=("2022.3", "2022.3"), device="CPU"
)
