"""Operations that combine the elements along axes."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from mo.core.dtype import Array
from mo.core.shape import TensorType, normalize_axes, unknown_shape
from mo.graph.node import Ints, Value
from mo.graph.op import Op, op


def _reduced_type(x: Value, axes: Ints, *, keep_dims: bool = False) -> TensorType:
    """No axes means no reduction."""
    if (listed := axes.ints()) is None:
        return TensorType(x.dtype, unknown_shape(x.rank - (0 if keep_dims else len(axes.elements()))))
    gone = normalize_axes(listed, x.rank)
    sizes = [1 if axis in gone else size for axis, size in enumerate(x.shape) if keep_dims or axis not in gone]
    return TensorType(x.dtype, tuple(sizes))


def _reduction(type: str, function: Callable[..., Any] | None, opset: int = 1, sizes: bool = False) -> Op[Value]:
    result = op(type, opset=opset)(_reduced_type)
    if function is None:
        return result

    @result.folds
    def fold(x: Array, axes: Array, *, keep_dims: bool) -> Any:
        return function(x, axis=tuple(axes.reshape(-1).tolist()), keepdims=keep_dims)

    if sizes:
        result.folds_sizes(fold)
    return result


def _mean(x: Array, **how: Any) -> Any:
    return np.mean(x, dtype=np.float64, **how) if x.dtype.kind == "f" and x.size else None


def _ends(x: Array) -> tuple[float, float]:
    """The least and the greatest value of the type, which are the maximum and the minimum of nothing."""
    if x.dtype.kind in "iu":
        return np.iinfo(x.dtype).min, np.iinfo(x.dtype).max
    return (False, True) if x.dtype.kind == "b" else (-np.inf, np.inf)


reduce_sum = _reduction("ReduceSum", np.sum, sizes=True)
reduce_prod = _reduction("ReduceProd", np.prod, sizes=True)
reduce_mean = _reduction("ReduceMean", _mean)
reduce_max = _reduction("ReduceMax", lambda x, **how: np.max(x, initial=_ends(x)[0], **how))
reduce_min = _reduction("ReduceMin", lambda x, **how: np.min(x, initial=_ends(x)[1], **how))
reduce_all = _reduction("ReduceLogicalAnd", np.all)
reduce_any = _reduction("ReduceLogicalOr", np.any)
reduce_l1 = _reduction("ReduceL1", None, opset=4)
reduce_l2 = _reduction("ReduceL2", None, opset=4)


@op("CumSum", opset=3)
def cum_sum(x: Value, axis: Ints, *, exclusive: bool = False, reverse: bool = False) -> TensorType:
    return x.type


@cum_sum.folds
def _(x: Array, axis: Array, *, exclusive: bool, reverse: bool) -> Array:
    rows = np.moveaxis(x, axis.item(), 0)[:: -1 if reverse else 1]
    if exclusive:
        rows = np.concatenate([np.zeros_like(rows[:1]), rows[:-1]])
    sums = np.cumsum(rows, 0, np.float64 if x.dtype.kind not in "iu" else None)
    return np.moveaxis(sums[:: -1 if reverse else 1], 0, axis.item())
