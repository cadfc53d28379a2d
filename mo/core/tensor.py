"""Constant data that is never held whole: a range of a file, or a recipe over other tensors."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from mo.core.dtype import Array, DType, of_numpy
from mo.core.storage import Storage

CHUNK = 1 << 18  # elements in one step of streaming


class Tensor:
    """Immutable values of a fixed shape."""

    cost = 0  # recipes that run to give one value
    block_size = 1  # elements that are computed together, however few are asked for

    def __init__(self, dtype: DType, shape: Sequence[int]) -> None:
        self.dtype = dtype
        self.shape = tuple(map(int, shape))
        self.size = math.prod(self.shape)
        self.nbytes = dtype.nbytes(self.size)

    def read(self, start: int, stop: int) -> Array:
        """A range of the flattened values. Do not write to it."""
        raise NotImplementedError

    def array(self) -> Array:
        """All the values at once: for small tensors only."""
        return self.read(0, self.size).reshape(self.shape)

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
        super().__init__(dtype or of_numpy(values.dtype), values.shape)
        self._values = np.asarray(values, self.dtype.numpy).ravel()
        self._values.setflags(write=False)

    def read(self, start: int, stop: int) -> Array:
        return self._values[start:stop]

    def array(self) -> Array:
        return self._values.reshape(self.shape)

    def tobytes(self) -> bytes:
        return super().tobytes() if self.dtype.is_packed else self._values.tobytes()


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


class LazyTensor(Tensor):
    """Values computed on demand: `compute(first, last)` gives that range of `rows` equal parts."""

    def __init__(
        self,
        dtype: DType,
        shape: Sequence[int],
        operands: Sequence[Tensor],
        rows: int,
        compute: Callable[[int, int], Array],
    ) -> None:
        super().__init__(dtype, shape)
        self._compute = compute
        self._row = max(1, self.size // max(1, rows))
        self.cost = 1 + sum(operand.cost for operand in operands)
        self.block_size = -(-max(1, 1, *(operand.block_size for operand in operands)) // self._row) * self._row

    def read(self, start: int, stop: int) -> Array:
        first, last = start // self._row, -(-stop // self._row)
        with np.errstate(all="ignore"):
            values = np.asarray(self._compute(first, last), self.dtype.numpy).reshape(-1)
        return values[start - first * self._row : stop - first * self._row]


def map_rows(
    function: Callable[..., Array], operands: Sequence[Tensor], dtype: DType, shape: Sequence[int], axes: int
) -> LazyTensor:
    """A recipe for a `function` that treats each position on the first `axes` axes by itself.

    An operand either has those axes in full, or has them broadcast from 1.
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

    return LazyTensor(dtype, shape, operands, rows, compute)
