"""Faults of Interpolate."""

from mo.targets.quirk import Quirk

INTERPOLATE_COPIES_EQUAL_SIZES = Quirk(
    "interpolate-copies-equal-sizes", "copies an axis that keeps its size, whatever the scale", ("2021.4", "2026.5")
)
INTERPOLATE_SPATIAL_ONLY = Quirk(
    "interpolate-spatial-only", "resizes only the spatial axes of images, and only in some ranks", ("2021.4", "2026.5")
)
INTERPOLATE_SIZE_MARGIN = Quirk(
    "interpolate-size-margin", "adds 1e-6 to a scale, which can give an element too many", ("2021.4", "2026.5")
)
INTERPOLATE_MISSES_TIES = Quirk(
    "interpolate-misses-ties",
    "picks the nearest element by a rounded coordinate, and so the wrong one of two that are equally near",
    ("2026.5", "2026.5"),
)
