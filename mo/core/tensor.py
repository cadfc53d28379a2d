"""Constant data that is never held whole: a range of a file, or a recipe over other tensors."""

from __future__ import annotations

import math
import struct
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import accumulate
from typing import Any

import numpy as np

from mo.core.dtype import Array, DType, of_numpy, string
from mo.core.storage import Storage

CHUNK = 1 << 18  # elements in one step of streaming
FEW_BYTES = 1024  # of a tensor that passes may look at again and again


def tensor_of(values: Array, dtype: DType) -> Tensor:
    """It takes over the array."""
    if dtype.is_native and dtype is not string and values.nbytes <= FEW_BYTES and values.dtype == dtype.numpy:
        return BytesTensor(dtype, values.shape, values.tobytes())
    # A view would keep all of a larger array in memory.
    return ArrayTensor(values if values.base is None else values.copy(), dtype)


class Tensor:
    """Immutable values of a fixed shape."""

    cost = 0  # recipes that run to give one value
    is_costly = False  # to read at all, so that no pass should look at its values
    block_size = 1  # elements that are computed together, however few are asked for

    def __init__(self, dtype: DType, shape: Sequence[int]) -> None:
        self.dtype = dtype
        self.shape = tuple(map(int, shape))
        self.size = math.prod(self.shape)
        self.nbytes = dtype.nbytes(self.size)

    def read(self, start: int, stop: int) -> Array:
        """A range of the flattened values. Do not write to it."""
        raise NotImplementedError

    def tile(self, rows: range, columns: range) -> Array:
        """A rectangle of the matrix whose rows run along the last axis. Do not write to it."""
        width = self.shape[-1]
        step = len(rows) if len(columns) == width else max(1, max(CHUNK, self.block_size) // width)
        bands = (rows[first : first + step] for first in range(0, len(rows), step))
        whole = (self.read(band.start * width, band.stop * width).reshape(-1, width) for band in bands)
        if len(columns) == width:
            return next(whole)
        return np.concatenate([band[:, columns.start : columns.stop].copy() for band in whole])

    def array(self) -> Array:
        """All the values at once: for small tensors only."""
        return self.read(0, self.size).reshape(self.shape)

    def first(self) -> Any:
        """The first value, as a Python number."""
        return self.read(0, 1).item()

    def numbers(self) -> list[Any]:
        """All the values as a flat list: for small tensors only."""
        values: list[Any] = self.read(0, self.size).tolist()
        return values

    def spans(self) -> Iterator[tuple[int, int]]:
        """Ranges that cover the tensor, each cheap to read and a whole number of bytes."""
        step = max(1, CHUNK // self.block_size) * self.block_size
        if self.dtype.is_packed:
            step = math.lcm(step, 8)
        return ((start, min(start + step, self.size)) for start in range(0, self.size, step))

    def stored(self, start: int, stop: int) -> memoryview:
        """The bytes of a range that starts on a byte."""
        return self.dtype.encode(self.read(start, stop))

    def tobytes(self) -> bytes:
        """All the stored bytes at once: for small tensors only."""
        return bytes(self.stored(0, self.size))

    def chunks(self) -> Iterator[memoryview]:
        return (self.stored(*span) for span in self.spans())

    def reshaped(self, shape: Sequence[int]) -> Tensor:
        view = object.__new__(type(self))
        vars(view).update(vars(self))
        view.shape = tuple(map(int, shape))
        assert math.prod(view.shape) == self.size
        return view


class ArrayTensor(Tensor):
    def __init__(self, values: Array, dtype: DType | None = None) -> None:
        self.dtype = dtype = dtype or of_numpy(values.dtype)
        self.shape, self.size, self.nbytes = values.shape, values.size, dtype.nbytes(values.size)
        self._values = np.asarray(values, dtype.numpy).ravel()
        self._values.setflags(write=False)

    def read(self, start: int, stop: int) -> Array:
        return self._values[start:stop]

    def array(self) -> Array:
        return self._values.reshape(self.shape)

    def first(self) -> Any:
        return self._values.item(0)

    def tobytes(self) -> bytes:
        return super().tobytes() if self.dtype.is_packed else self._values.tobytes()


class BytesTensor(Tensor):
    """A few values of a native type. Most are only compared and written, which takes no array."""

    def __init__(self, dtype: DType, shape: tuple[int, ...], data: bytes) -> None:
        self.dtype, self._data, self.nbytes = dtype, data, len(data)
        self.shape, self.size = _with_size(shape)

    def read(self, start: int, stop: int) -> Array:
        return np.frombuffer(self._data, self.dtype.numpy)[start:stop]

    def array(self) -> Array:
        return np.ndarray(self.shape, self.dtype.numpy, self._data)

    def first(self) -> Any:
        return struct.unpack_from(self.dtype.numpy.char, self._data)[0]

    def numbers(self) -> list[Any]:
        return list(struct.unpack(f"{self.size}{self.dtype.numpy.char}", self._data))

    def tobytes(self) -> bytes:
        return self._data


@lru_cache(maxsize=256)
def _with_size(shape: tuple[int, ...]) -> tuple[tuple[int, ...], int]:
    """Equal shapes come back as one tuple."""
    return shape, math.prod(shape)


class StoredTensor(Tensor):
    """Bytes that already have the layout of the .bin."""

    def __init__(self, dtype: DType, shape: Sequence[int], storage: Storage, offset: int = 0) -> None:
        super().__init__(dtype, shape)
        self.storage = storage
        self.offset = offset

    def stored(self, start: int, stop: int) -> memoryview:
        first = start * self.dtype.bits // 8
        return self.storage.read(self.offset + first, self.dtype.nbytes(stop) - first)

    def read(self, start: int, stop: int) -> Array:
        lead = start % 8 if self.dtype.is_packed else 0
        return self.dtype.decode(self.stored(start - lead, stop), stop - start + lead)[lead:]

    def tile(self, rows: range, columns: range) -> Array:
        if self.dtype.is_packed or len(columns) == self.shape[-1]:
            return super().tile(rows, columns)
        row, left, size = map(self.dtype.nbytes, (self.shape[-1], columns.start, len(columns)))
        starts = range(self.offset + rows.start * row + left, self.offset + rows.stop * row + left, row)
        return np.frombuffer(self.storage.read_strips(starts, size), self.dtype.numpy).reshape(len(rows), -1)


class LazyTensor(Tensor):
    """Values computed on demand: `compute(first, last)` gives that range of `rows` equal parts.

    With `compute_tile`, a few columns do not cost all of their rows.
    """

    def __init__(
        self,
        dtype: DType,
        shape: Sequence[int],
        operands: Sequence[Tensor],
        rows: int,
        compute: Callable[[int, int], Array],
        compute_tile: Callable[[range, range], Array] | None = None,
    ) -> None:
        super().__init__(dtype, shape)
        self._compute, self._compute_tile = compute, compute_tile
        self._tiled_axis = self.shape[-1:]  # a reshaped view may have another
        self._row = max(1, self.size // max(1, rows))
        self.cost = 1 + sum(operand.cost for operand in operands)
        self.block_size = -(-max(1, 1, *(operand.block_size for operand in operands)) // self._row) * self._row

    def read(self, start: int, stop: int) -> Array:
        first, last = start // self._row, -(-stop // self._row)
        with np.errstate(all="ignore"):
            values = np.asarray(self._compute(first, last), self.dtype.numpy).reshape(-1)
        return values[start - first * self._row : stop - first * self._row]

    def tile(self, rows: range, columns: range) -> Array:
        if self._compute_tile is None or self.shape[-1:] != self._tiled_axis:
            return super().tile(rows, columns)
        with np.errstate(all="ignore"):
            return np.asarray(self._compute_tile(rows, columns), self.dtype.numpy)


def map_rows(
    function: Callable[..., Array], operands: Sequence[Tensor], dtype: DType, shape: Sequence[int], axes: int
) -> LazyTensor:
    """A recipe for an elementwise `function`, computed for one position on the first `axes` axes at a time.

    An operand either has the whole shape, or is small and is broadcast to it.
    """
    lead = tuple(shape[:axes])
    rows = math.prod(lead)

    def block(operand: Tensor, first: int, last: int) -> Array:
        own = (1,) * (len(shape) - len(operand.shape)) + operand.shape
        if own[:axes] == lead:
            row = math.prod(own[axes:])
            return operand.read(first * row, last * row).reshape(last - first, *own[axes:])
        values = operand.array().reshape(own)
        if math.prod(own[:axes]) == 1:
            return values.reshape(1, *own[axes:])
        places = np.unravel_index(np.arange(first, last), lead)
        return np.broadcast_to(values, lead + own[axes:])[places]

    def compute(first: int, last: int) -> Array:
        return function(*(block(operand, first, last) for operand in operands))

    def tile(operand: Tensor, rows: range, columns: range) -> Array:
        if operand.size == math.prod(shape):
            return operand.tile(rows, columns)
        spread = np.broadcast_to(operand.array(), shape)[..., columns.start : columns.stop]
        return spread[np.unravel_index(np.arange(rows.start, rows.stop), shape[:-1])]

    def compute_tile(rows: range, columns: range) -> Array:
        return function(*(tile(operand, rows, columns) for operand in operands))

    return LazyTensor(dtype, shape, operands, rows, compute, compute_tile if len(shape) > 1 else None)


def stacked(tensors: Sequence[Tensor]) -> Tensor:
    """Joined along the first axis, without reading anything yet."""
    starts = [0, *accumulate(tensor.size for tensor in tensors)]

    def compute(first: int, last: int) -> Array:
        return np.concatenate([tensors[i].read(part.start, part.stop) for i, part in _overlaps(starts, first, last)])

    shape = (sum(tensor.shape[0] for tensor in tensors), *tensors[0].shape[1:])
    return LazyTensor(tensors[0].dtype, shape, tensors, starts[-1], compute)


def side_by_side(matrices: Sequence[Tensor]) -> Tensor:
    """Joined along the second of two axes, without reading anything yet."""
    starts = [0, *accumulate(matrix.shape[1] for matrix in matrices)]

    def compute_tile(rows: range, columns: range) -> Array:
        parts = _overlaps(starts, columns.start, columns.stop)
        return np.concatenate([matrices[i].tile(rows, part) for i, part in parts], 1)

    def compute(first: int, last: int) -> Array:
        return compute_tile(range(first, last), range(starts[-1]))

    height = matrices[0].shape[0]
    return LazyTensor(matrices[0].dtype, (height, starts[-1]), matrices, height, compute, compute_tile)


def transposed(matrix: Tensor) -> Tensor:
    """Its rows are columns of `matrix`, which are cheap to read only many at a time."""
    height, width = matrix.shape
    result = LazyTensor(
        matrix.dtype, (width, height), [matrix], width, lambda *ends: matrix.tile(range(height), range(*ends)).T
    )
    result.block_size = max(result.block_size, 4 * CHUNK // height * height)
    return result


def _overlaps(starts: Sequence[int], first: int, last: int) -> Iterator[tuple[int, range]]:
    """The parts, which begin at `starts`, that a range touches, and what it takes of each."""
    for i in range(bisect_right(starts, first) - 1, bisect_right(starts, last - 1)):
        yield i, range(max(first - starts[i], 0), min(last, starts[i + 1]) - starts[i])
