"""Faults of operations that pick, count or enumerate elements."""

from mo.targets.quirk import Quirk

SLICE_DROPPED_BEFORE_GATHER_ELEMENTS = Quirk(
    "slice-dropped-before-gather-elements",
    "drops a Slice from 0 that feeds a GatherElements, whatever its axes",
    ("2023.3", "2026.5"),
)
SLICE_OF_COMPUTED_AXES = Quirk(
    "slice-of-computed-axes", "can crash in a Slice whose axes are not constant", ("2023.3", "2026.5")
)
PAD_CROPS_PAST_THE_END = Quirk(
    "pad-crops-past-the-end", "crashes if a negative amount of Pad exceeds the axis", ("2023.3", "2026.5")
)
UNIQUE_UNSORTED = Quirk(
    "unique-unsorted", "gets an unsorted Unique wrong unless all its outputs are used", ("2024.6", "2026.5")
)
UNIQUE_FIRST_PLACES = Quirk(
    "unique-first-places", "lists the first places of unique slices in another order", ("2023.3", "2026.5")
)
RANGE_DRIFTS = Quirk("range-drifts", "adds up the steps of a Range, so that fractions drift", ("2022.3", "2026.5"))
