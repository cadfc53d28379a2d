"""Faults of convolutions whose filters are computed."""

from mo.targets.quirk import Quirk

FILTERS_OF_VARYING_SIZE = Quirk(
    "filters-of-varying-size", "cannot compile a convolution whose filters have a dynamic shape", ("2026.5", "2026.5")
)
