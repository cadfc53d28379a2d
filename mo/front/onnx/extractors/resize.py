"""Resize."""

from __future__ import annotations

from typing import Literal

from mo import ops
from mo.front.onnx.handler import extractor
from mo.graph.node import Value


@extractor("Resize", since=11)
def resize(
    x: Value,
    roi: Value | None = None,
    scales: Value | None = None,
    sizes: Value | None = None,
    *,
    coordinate_transformation_mode: Literal[
        "half_pixel", "pytorch_half_pixel", "asymmetric", "align_corners"
    ] = "half_pixel",
    cubic_coeff_a: float = -0.75,
    mode: Literal["nearest", "linear", "cubic"] = "nearest",
    nearest_mode: str = "round_prefer_floor",
) -> Value:
    by = "sizes" if sizes is not None and sizes.size else "scales"
    return ops.interpolate(
        x,
        sizes if by == "sizes" else [1] * x.rank,
        scales if by == "scales" else ops.const([1.0] * x.rank),
        list(range(x.rank)),
        mode="linear_onnx" if mode == "linear" else mode,
        shape_calculation_mode=by,
        coordinate_transformation_mode=coordinate_transformation_mode,
        nearest_mode=nearest_mode,
        cube_coeff=cubic_coeff_a,
    )
