"""Sequences of tensors, which IR lacks, as ordinary values. Each is held in the cheapest way that fits it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TypeAlias

from mo import ops
from mo.core import dim as dims
from mo.core.dtype import DType, i64
from mo.core.errors import InvalidModelError
from mo.core.shape import Shape, format_shape, normalize_axis, with_dim
from mo.front.onnx.values import Container
from mo.graph.builder import building, current_builder
from mo.graph.graph import Graph
from mo.graph.node import Value

Sizes: TypeAlias = tuple[int | None, ...]  # those that all tensors of a sequence share


class OutOfRange(InvalidModelError):
    """A position that `sequence` does not have."""

    sequence: TensorSequence | None = None


class TensorSequence(Container):
    """Immutable. A position is an i64 scalar, counted from the front."""

    @property
    def dtype(self) -> DType | None:
        raise NotImplementedError

    @property
    def sizes(self) -> Sizes:
        raise NotImplementedError

    def length(self) -> Value:
        raise NotImplementedError

    def at(self, position: Value) -> Value:
        raise NotImplementedError

    def part(self, start: Value, stop: Value) -> TensorSequence:
        return self.packed().part(start, stop)

    def joined(self, axis: int, new_axis: bool) -> Value:
        return self.packed().joined(axis, new_axis)

    def packed(self) -> Packed:
        raise NotImplementedError

    def dense(self) -> TensorSequence:
        """The same sequence in a fixed number of tensors, which any position can index."""
        return self

    @property
    def count(self) -> int | None:
        """The length, if it is known."""
        known = self.length().ints()
        return None if known is None else known[0]

    def position(self, given: Value, past_end: bool = False) -> Value:
        """The model's position, checked where that is possible."""
        if given.size not in (1, None) or not given.dtype.is_integer:
            raise InvalidModelError(f"The position is {given}, not one integer")
        # A packed sequence in a loop has its initial length only until the loop's types have settled.
        place, count = ops.cast(ops.as_scalar(given), i64), None if isinstance(self, Packed) else self.count
        known = place.elements()[0]
        if count == 0 and not past_end:
            raise self.out_of_range("The sequence is empty")
        if count is not None and isinstance(known, int) and not -count <= known < count + past_end:
            raise self.out_of_range(f"Position {known} is out of range for a sequence of {count} tensors")
        if dims.at_most(0, known):
            return place
        return place + self.length() if dims.at_most(known, -1) else ops.select(place < 0, place + self.length(), place)

    def out_of_range(self, message: str) -> OutOfRange:
        error = OutOfRange(message)
        error.sequence = self
        return error

    def extended(self, other: TensorSequence) -> TensorSequence:
        if self.dtype and other.dtype and self.dtype is not other.dtype:
            raise InvalidModelError(f"A sequence of {self.dtype} cannot hold a tensor of {other.dtype}")
        if isinstance(self, Listed) and isinstance(other, Listed):
            return Listed(self.items + other.items, self.dtype)
        for empty, rest in ((other, self), (self, other)):
            if isinstance(empty, Listed) and not empty.items:
                return rest
        a, b = self.dense(), other.dense()
        if isinstance(a, Stacked) and isinstance(b, Stacked) and a.shape == b.shape:
            return Stacked(ops.concat(a.data, ops.move_axis(b.data, b.axis, a.axis), axis=a.axis), a.axis)
        sizes, a, b = shared_sizes([a.sizes, b.sizes]), a.packed(), b.packed()
        return Packed(ops.concat(a.flat, b.flat, axis=0), ops.concat(a.table, b.table, axis=0), sizes)

    def __str__(self) -> str:
        return f"a sequence of {self.dtype or 'no tensors'}"


@dataclass(frozen=True, eq=False)
class Listed(TensorSequence):
    """Each tensor is a value of its own."""

    items: tuple[Value, ...]
    declared: DType | None = None
    home: Graph = field(default_factory=lambda: current_builder().graph)

    @property
    def dtype(self) -> DType | None:
        return self.items[0].dtype if self.items else self.declared

    @property
    def sizes(self) -> Sizes:
        return shared_sizes([fixed_sizes(item.shape) for item in self.items])

    def length(self) -> Value:
        return ops.const(len(self.items))

    def at(self, position: Value) -> Value:
        known = position.ints()
        return self.dense().at(position) if known is None else self.items[known[0]]

    def part(self, start: Value, stop: Value) -> TensorSequence:
        first, last = start.ints(), stop.ints()
        if first and last:
            return Listed(self.items[first[0] : last[0]], self.dtype)
        return self.dense().part(start, stop) if self.items else self

    def joined(self, axis: int, new_axis: bool) -> Value:
        if not self.items:
            raise self.out_of_range("The sequence is empty")
        parts = [ops.unsqueeze(item, [axis]) for item in self.items] if new_axis else self.items
        return ops.concat(*parts, axis=parts[0].axis(axis))

    def dense(self) -> TensorSequence:
        with building(self.home, current_builder().origin):  # not in each iteration of a loop that reads it
            if all(item.shape == self.items[0].shape for item in self.items):
                return Stacked(self.joined(0, new_axis=True))
            return self.packed()

    def packed(self) -> Packed:
        sizes = self.sizes
        rows = [ops.unsqueeze(ops.vector(ops.count_of(x, range(x.rank)), ops.shape_of(x)), [0]) for x in self.items]
        return Packed(ops.concat(*map(_flat, self.items), axis=0), ops.concat(*rows, axis=0), sizes)


@dataclass(frozen=True, eq=False)
class Stacked(TensorSequence):
    """Tensors of one shape, side by side along an axis of `data`."""

    data: Value
    axis: int = 0

    @property
    def dtype(self) -> DType:
        return self.data.dtype

    @property
    def shape(self) -> Shape:
        return self.data.shape[: self.axis] + self.data.shape[self.axis + 1 :]

    @property
    def sizes(self) -> Sizes:
        return fixed_sizes(self.shape)

    def length(self) -> Value:
        return ops.size_of(self.data, self.axis)

    def at(self, position: Value) -> Value:
        return ops.gather(self.data, position, self.axis)

    def part(self, start: Value, stop: Value) -> TensorSequence:
        return Stacked(ops.slice_axis(self.data, self.axis, start, stop), self.axis)

    def joined(self, axis: int, new_axis: bool) -> Value:
        axis = normalize_axis(axis, len(self.shape) + new_axis)
        x = ops.move_axis(self.data, self.axis, axis)
        if new_axis:
            return x
        before, after = ops.sizes_of(x, range(axis)), ops.sizes_of(x, range(axis + 2, x.rank))
        return ops.reshape(x, ops.vector(before, ops.count_of(x, [axis, axis + 1]), after))

    def packed(self) -> Packed:
        x = self.joined(0, new_axis=True)
        row = ops.vector(ops.count_of(x, range(1, x.rank)), ops.sizes_of(x, range(1, x.rank)))
        return Packed(_flat(x), ops.broadcast(row, ops.vector(self.length(), x.rank), mode="numpy"), self.sizes)


@dataclass(frozen=True, eq=False)
class Chunks(TensorSequence):
    """Consecutive slices that make up `data`, each with its start and its stop along an axis."""

    data: Value
    axis: int
    starts: Value
    stops: Value

    @property
    def dtype(self) -> DType:
        return self.data.dtype

    @property
    def sizes(self) -> Sizes:
        return fixed_sizes(with_dim(self.data.shape, self.axis, dims.unknown()))

    def length(self) -> Value:
        return ops.size_of(self.starts, 0)

    def at(self, position: Value) -> Value:
        start, stop = ops.gather(self.starts, position, 0), ops.gather(self.stops, position, 0)
        return ops.slice_axis(self.data, self.axis, start, stop)

    def joined(self, axis: int, new_axis: bool) -> Value:
        return self.data if not new_axis and self.data.axis(axis) == self.axis else super().joined(axis, new_axis)

    def packed(self) -> Packed:
        x, lengths = self.data, self.stops - self.starts
        counts = lengths * ops.count_of(x, (axis for axis in range(x.rank) if axis != self.axis))
        sizes = [ops.filled(ops.size_of(x, axis), ops.shape_of(lengths), i64) for axis in range(x.rank)]
        sizes[self.axis] = lengths
        table = ops.concat(*(ops.unsqueeze(column, [1]) for column in (counts, *sizes)), axis=1)
        flat = _flat(x)
        if self.axis:
            flat = ops.scatter_elements(flat, _places(counts, ops.count_of(x, range(self.axis))), flat, 0)
        return Packed(flat, table, self.sizes)


@dataclass(frozen=True, eq=False)
class Packed(TensorSequence):
    """Any tensors of one rank. `flat` has their elements, and `table` a row for each: its size, then its shape."""

    flat: Value
    table: Value
    shared: Sizes

    @classmethod
    def empty(cls, dtype: DType, sizes: Sizes) -> Packed:
        return cls(ops.filled(0, [0], dtype), ops.filled(0, [0, 1 + len(sizes)], i64), sizes)

    @property
    def dtype(self) -> DType:
        return self.flat.dtype

    @property
    def sizes(self) -> Sizes:
        return self.shared

    def length(self) -> Value:
        return ops.size_of(self.table, 0)

    def at(self, position: Value) -> Value:
        return _shaped(self._elements(position, position + 1), self._shape_at(position), self.shared)

    def part(self, start: Value, stop: Value) -> TensorSequence:
        return replace(self, flat=self._elements(start, stop), table=ops.slice_axis(self.table, 0, start, stop))

    def joined(self, axis: int, new_axis: bool) -> Value:
        shape = self._shape_at(ops.const(0))
        if new_axis:
            stack = _shaped(self.flat, [self.length(), *shape], (self.count, *self.shared))
            return ops.move_axis(stack, 0, axis)
        axis = normalize_axis(axis, len(shape))
        shape[axis] = ops.gather(_offsets(ops.gather(self.table, 1 + axis, 1)), -1, 0)
        flat = self.flat
        if axis:
            rows = ops.const(1)
            for size in shape[:axis]:
                rows = rows * size
            flat = ops.gather(flat, _places(ops.gather(self.table, 0, 1), rows), 0)
        return _shaped(flat, shape, (*self.shared[:axis], None, *self.shared[axis + 1 :]))

    def packed(self) -> Packed:
        return self

    def _shape_at(self, position: Value) -> list[Value]:
        row = ops.gather(self.table, position, 0)
        return [ops.gather(row, 1 + axis, 0) for axis in range(len(self.shared))]

    def _elements(self, start: Value, stop: Value) -> Value:
        offsets = _offsets(ops.gather(self.table, 0, 1))
        return ops.slice_axis(self.flat, 0, ops.gather(offsets, start, 0), ops.gather(offsets, stop, 0))


def fixed_sizes(shape: Shape) -> Sizes:
    return tuple(size if isinstance(size, int) else None for size in shape)


def shared_sizes(each: Sequence[Sizes]) -> Sizes:
    if other := [sizes for sizes in each if len(sizes) != len(each[0])]:
        first, second = (
            format_shape([dims.unknown() if n is None else n for n in sizes]) for sizes in (each[0], other[0])
        )
        raise ops.RankConflict(
            f"A sequence that is built or indexed at run time needs one rank, but holds {first} and {second}",
            "Keep the tensors of each rank in a sequence of their own, or freeze the positions with --input",
        )
    return tuple(sizes[0] if len(set(sizes)) == 1 else None for sizes in zip(*each))


def _flat(x: Value) -> Value:
    return ops.reshape(x, ops.vector(ops.count_of(x, range(x.rank))))


def _shaped(flat: Value, shape: Sequence[Value], known: Sizes) -> Value:
    """A size that follows from an input's is still read from the table, so that the IR can be reshaped."""
    target = [read if size is None or not dims.is_plain(size) else size for read, size in zip(shape, known)]
    result = ops.reshape(flat, ops.vector(*target))
    result.shape = tuple(found if size is None else size for found, size in zip(result.shape, known))
    return result


def _offsets(counts: Value) -> Value:
    """Where each of some consecutive runs starts, and lastly where they end."""
    return ops.cum_sum(ops.vector(0, counts), 0)


def _places(counts: Value, rows: Value) -> Value:
    """For each element of matrices joined side by side, its place if they lay end to end.

    The matrices have these numbers of elements, and all the same number of rows.
    """
    widths = counts // ops.maximum(rows, 1)
    edges = _offsets(widths)
    width = ops.gather(edges, -1, 0)
    ones = ops.filled(1, ops.shape_of(edges), i64)
    begun = ops.scatter_elements(ops.filled(0, ops.vector(width + 1), i64), edges, ones, 0, reduction="sum")
    owner = ops.slice_axis(ops.cum_sum(begun, 0), 0, 0, width) - 1
    first_row = ops.gather(edges, owner, 0) * (rows - 1) + ops.arange(0, width)
    return _flat(first_row + ops.unsqueeze(ops.arange(0, rows), [1]) * ops.gather(widths, owner, 0))
