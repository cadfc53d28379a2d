"""Faults with outputs that share their tensor with an input."""

from mo.targets.quirk import Quirk

STALE_INPUT = Quirk(
    "stale-input-as-output", "keeps a stale pointer to a dynamic input that is also an output", ("2026.5", "2026.5")
)
