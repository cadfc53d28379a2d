"""Resampling of images, and detection."""

from __future__ import annotations

import math

from mo.core import dim as dims
from mo.core.dim import Dim
from mo.core.shape import TensorType
from mo.graph.node import Ints, Value
from mo.graph.op import op
from mo.ops.movement import as_size

_MOST_EXACT_DENOMINATOR = 64


def exact_ratio(scale: float) -> tuple[int, int] | None:
    """A scale as a fraction, if it is so short that its product with a size is never rounded."""
    ratio = scale.as_integer_ratio()
    return ratio if ratio[1] <= _MOST_EXACT_DENOMINATOR else None


def _scaled_size(size: Dim, scale: float) -> Dim:
    if ratio := exact_ratio(scale):
        return size * ratio[0] // ratio[1]
    return dims.opaque(f"times {scale}", (size,), 0, math.inf, lambda n: math.floor(n * scale + 1e-5))


@op("Interpolate", opset=4, fixed={"antialias": False, "pads_begin": (0,), "pads_end": (0,)})
def interpolate(
    x: Value,
    sizes: Ints,
    scales: Value,
    axes: Ints,
    *,
    mode: str,
    shape_calculation_mode: str,
    coordinate_transformation_mode: str = "half_pixel",
    nearest_mode: str = "round_prefer_floor",
    cube_coeff: float = -0.75,
) -> TensorType:
    """Of `sizes` and the constant `scales`, only the one that `shape_calculation_mode` names is read."""
    shape = list(x.shape)
    for axis, size, scale in zip(axes.require("axes").tolist(), sizes.elements(), scales.require("scales").tolist()):
        shape[axis] = as_size(size) if shape_calculation_mode == "sizes" else _scaled_size(shape[axis], scale)
    return TensorType(x.dtype, tuple(shape))
