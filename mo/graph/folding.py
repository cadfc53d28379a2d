"""What can be computed at conversion time: constants, and the contents of tensors that hold sizes."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from mo.core.dim import is_plain
from mo.core.dtype import Array, boolean, i32, i64
from mo.core.shape import TensorType, count, static
from mo.core.tensor import CHUNK, ArrayTensor, LazyTensor, Tensor, map_rows, tensor_of
from mo.graph.node import Value, dim_array
from mo.graph.op import Op

SMALL = 4096  # elements that are folded at once and kept in memory
MAX_SIZES = 64  # elements of a tensor whose contents are followed symbolically
_MAX_WHOLE_BYTES = 16 << 20  # read and produced by a fold that cannot stream
_MAX_LAZY_STEPS = 32  # behind one tensor

_SIZE_TYPES = (i64, i32, boolean)


def fold_constants(
    op: Op[Any], tensors: Sequence[Tensor], attrs: Mapping[str, Any], types: Sequence[TensorType]
) -> list[Tensor] | None:
    """The outputs of `op` on constants, unless they would take more room than its operands."""
    size = 0
    for type in types:
        if (elements := count(type.shape)) is None:
            return None
        size += elements
    if not size:
        return [ArrayTensor(np.zeros(static(type.shape) or (), type.dtype.numpy), type.dtype) for type in types]
    if op.fold is None and op.lazy_fold is None:
        return None
    if size <= SMALL and all(tensor.size <= SMALL and tensor.dtype.is_native for tensor in tensors):
        return _fold_now(op, tensors, attrs, types)

    out = TensorType(types[0].dtype, tuple(map(int, static(types[0].shape) or ())))
    given = sum(tensor.nbytes for tensor in tensors)
    made = sum(type.dtype.nbytes(count(type.shape) or 0) for type in types)
    if size > SMALL and (made > given or sum(tensor.cost for tensor in tensors) >= _MAX_LAZY_STEPS):
        return None
    if op.lazy_fold and (tensor := op.lazy_fold(tensors, attrs, out)) is not None:
        return [tensor]
    if size <= SMALL:
        return _fold_now(op, tensors, attrs, types) if given <= _MAX_WHOLE_BYTES else None
    if not all(tensor.dtype.is_native for tensor in tensors):
        return None
    if op.elementwise:
        return _fold_by_rows(op, tensors, attrs, out)
    return _fold_whole(op, tensors, attrs, types) if given + made <= _MAX_WHOLE_BYTES else None


def follow_contents(
    op: Op[Any], inputs: Sequence[Value], attrs: Mapping[str, Any], types: Sequence[TensorType]
) -> list[Array] | None:
    """What the outputs hold, where that follows from the shapes of the model's inputs."""
    if op.symbolic_fold and types[0].dtype in _SIZE_TYPES and all(map(_holds_sizes, types)):
        indices = op.index_operands
        if all(x.is_constant if i in indices else _holds_sizes(x) for i, x in enumerate(inputs)):
            arrays = [x.known() if i in indices else _size_array(x) for i, x in enumerate(inputs)]
            if (result := op.symbolic_fold(arrays, attrs, types[0])) is not None:
                parts = result if op.has_many_outputs else [result]
                contents = [np.asarray(part, object).reshape(static(t.shape)) for part, t in zip(parts, types)]
                if all(map(_fits, contents, types)):  # or else they wrap around
                    return contents
    if op.fold is None:
        return None
    for x in inputs:
        if x.contents is None and not (x.tensor and x.tensor.size <= SMALL):
            return None
    if any((size := count(type.shape)) is None or size > SMALL for type in types):
        return None
    known = [array for x in inputs if (array := x.known()) is not None]
    return evaluate(op, known, attrs, types) if len(known) == len(inputs) else None


def as_constant(contents: Array, type: TensorType) -> Tensor | None:
    """The contents as a constant, if they depend on no input's size."""
    if contents.dtype != object or not all(map(is_plain, (*contents.flat, *type.shape))):
        return None
    return tensor_of(contents.astype(type.dtype.numpy), type.dtype)


def _fits(contents: Array, type: TensorType) -> bool:
    least, greatest = type.dtype.limits
    return all(least <= number <= greatest for number in contents.flat if isinstance(number, int))


def _holds_sizes(type: TensorType | Value) -> bool:
    return type.dtype in _SIZE_TYPES and (size := count(type.shape)) is not None and size <= MAX_SIZES


def _size_array(value: Value) -> Array:
    return dim_array(value.elements(), static(value.shape) or ())


def evaluate(
    op: Op[Any], arrays: Sequence[Array], attrs: Mapping[str, Any], types: Sequence[TensorType]
) -> list[Array] | None:
    if op.fold is None:
        return None
    with np.errstate(all="ignore"):
        if (result := op.fold(arrays, attrs, types[0])) is None:
            return None
        parts = result if op.has_many_outputs else [result]
        return [np.asarray(part).astype(type.dtype.numpy, copy=False) for part, type in zip(parts, types)]


def _fold_now(
    op: Op[Any], tensors: Sequence[Tensor], attrs: Mapping[str, Any], types: Sequence[TensorType]
) -> list[Tensor] | None:
    arrays = evaluate(op, [tensor.array() for tensor in tensors], attrs, types)
    if arrays is None:
        return None
    return [tensor_of(array, type.dtype) for array, type in zip(arrays, types)]


def _fold_by_rows(
    op: Op[Any], tensors: Sequence[Tensor], attrs: Mapping[str, Any], out: TensorType
) -> list[Tensor] | None:
    shape = static(out.shape) or ()
    axes = next(n for n in range(len(shape) + 1) if (count(shape[n:]) or 0) <= CHUNK // 4)
    if any(tensor.size > CHUNK and tensor.size != count(shape) for tensor in tensors):
        return None

    def function(*arrays: Array) -> Array:
        results = evaluate(op, arrays, attrs, [out])
        assert results is not None, f"{op} declined to fold some values, but not others"
        return results[0]

    if evaluate(op, [tensor.read(0, 1) for tensor in tensors], attrs, [out]) is None:
        return None
    return [map_rows(function, tensors, out.dtype, shape, axes)]


def _fold_whole(
    op: Op[Any], tensors: Sequence[Tensor], attrs: Mapping[str, Any], types: Sequence[TensorType]
) -> list[Tensor] | None:
    def results() -> list[Array] | None:
        return evaluate(op, [tensor.array() for tensor in tensors], attrs, types)

    def recipe(port: int, type: TensorType) -> Tensor:
        return LazyTensor(type.dtype, static(type.shape) or (), tensors, 1, lambda *_: (results() or [])[port])

    # A fold may decline, which must show now. The values are dropped, and computed again when written.
    if len(types) > _MAX_LAZY_STEPS or results() is None:
        return None
    return [recipe(port, type) for port, type in enumerate(types)]
