"""The operations that only legalizing emits: older versions, and those that newer ones replaced."""

from __future__ import annotations

import copy

from mo import ops
from mo.core.shape import TensorType, product
from mo.graph.node import Ints, Value
from mo.graph.op import Op, Outputs, op


def _older(current: Op[Outputs], opset: int, *, without: tuple[str, ...] = ()) -> Op[Outputs]:
    """An operation with the operands and the result type of `current`, but perhaps fewer attributes."""
    older = copy.copy(current)
    older.opset, older.version = opset, f"opset{opset}"
    older.defaults = {name: default for name, default in current.defaults.items() if name not in without}
    older.fixed = {name: attr for name, attr in current.fixed.items() if name not in without}
    older.fold = older.symbolic_fold = older.lazy_fold = older.identity = None
    return older


# These take no negative indices or amounts.
gather_7 = _older(ops.gather, 7)
gather_elements_6 = _older(ops.gather_elements, 6)
scatter_elements_3 = _older(ops.scatter_elements, 3, without=("reduction", "use_init_val"))
scatter_nd_4 = _older(ops.scatter_nd, 4, without=("reduction",))
pad_1 = _older(ops.pad, 1)

top_k_3 = _older(ops.top_k, 3, without=("stable",))


@op("GatherND", opset=5, takes_weights=True)
def gather_nd_5(x: Value, indices: Ints, *, batch_dims: int = 0) -> TensorType:
    """Joins the batch axes into one, and takes no negative indices."""
    dtype, shape = ops.gather_nd.infer(x, indices, batch_dims=batch_dims)
    return TensorType(dtype, (product(shape[:batch_dims]), *shape[batch_dims:]) if batch_dims else shape)


@op("StridedSlice", opset=1, fixed=dict.fromkeys(("new_axis_mask", "shrink_axis_mask", "ellipsis_mask"), ()))
def strided_slice(
    x: Value, starts: Ints, stops: Ints, steps: Ints, *, begin_mask: tuple[int, ...], end_mask: tuple[int, ...]
) -> TensorType:
    """Here always with constant bounds inside every axis, positive steps and masks of zeros."""
    bounds = (operand.require("bounds").tolist() for operand in (starts, stops, steps))
    return TensorType(x.dtype, tuple(len(range(*each)) for each in zip(*bounds)))


@op("ROIAlign", opset=3, fixed={"mode": "avg"})
def roi_align_3(
    x: Value,
    rois: Value,
    batch_indices: Ints,
    *,
    pooled_h: int,
    pooled_w: int,
    sampling_ratio: int,
    spatial_scale: float,
) -> TensorType:
    return TensorType(x.dtype, (rois.shape[0], x.shape[1], pooled_h, pooled_w))
