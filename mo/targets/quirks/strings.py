"""Faults in the handling of strings."""

from mo.targets.quirk import Quirk

UNPACKING_NO_STRINGS = Quirk(
    "unpacking-no-strings", "leaves a shape unset when it unpacks an empty tensor of strings", ("2026.5", "2026.5")
)
