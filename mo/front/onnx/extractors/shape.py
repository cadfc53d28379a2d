"""Operators that read or change a tensor's shape."""

from __future__ import annotations

from typing import Literal

from mo import ops
from mo.core.dim import Sym, formula
from mo.core.dtype import i64
from mo.core.errors import InvalidModelError, UnsupportedError
from mo.front.onnx.handler import extractor
from mo.front.onnx.loader import SourceNode
from mo.front.onnx.read.types import declared_sizes
from mo.graph.builder import current_builder, warn
from mo.graph.node import Value
from mo.ops.composite.checks import checked

BlockOrder = Literal["DCR", "CRD"]
_BLOCK_MODES = {"DCR": "blocks_first", "CRD": "depth_first"}


def _declared_rank(node: SourceNode) -> int | None:
    sizes = declared_sizes(node.graph.declared.get(node.outputs[0]))
    return None if sizes is None else len(sizes)


def required_rank(node: SourceNode) -> int:
    if (rank := _declared_rank(node)) is None:
        raise UnsupportedError(
            "The result's rank depends on the size of an input",
            "Fix the model's input sizes with --input or --dims, or declare the result's shape in the model",
        )
    return rank


def with_declared_length(shape: Value, node: SourceNode) -> Value:
    """The result's shape, with a fixed length. If the model declares a wrong rank, the Reshape fails when it runs."""
    return ops.as_vector(shape) if shape.size is not None else ops.reshape(shape, [required_rank(node)])


@extractor("Shape")
def shape(x: Value, *, start: int = 0, end: int | None = None) -> Value:
    """Exporters measure the same sizes again and again. With one operand for all, their arithmetic is built once."""
    first = current_builder().first_of_shape.setdefault(tuple(map(formula, x.shape)), x)
    return ops.sizes_of(first, range(x.rank)[start:end])


@extractor("Size")
def size(x: Value) -> Value:
    return ops.count_of(x, range(x.rank))


@extractor("Reshape")
def reshape(x: Value, shape: Value | None = None, *, allowzero: int = 0, node: SourceNode) -> Value:
    if shape is None:
        raise InvalidModelError("Reshape lacks its shape")
    return ops.reshape(x, with_declared_length(shape, node), special_zero=not allowzero)


@extractor("Flatten")
def flatten(x: Value, *, axis: int = 1) -> Value:
    return ops.flatten(x, axis if axis == x.rank else x.axis(axis))


@extractor("Squeeze")
def squeeze(x: Value, axes: Value | None = None, *, node: SourceNode) -> Value:
    if axes is None or axes.size == 0:  # ONNX Runtime reads an empty list as none, and exporters rely on it
        return _squeeze_all(x, node)
    if (listed := axes.ints()) is not None:
        return ops.squeeze(x, listed)
    rank = required_rank(node) if axes.size is None else x.rank - axes.size
    return keep_axes(x, 1 - _marked(axes, x.rank), rank)


def _squeeze_all(x: Value, node: SourceNode) -> Value:
    ones = [axis for axis, size in enumerate(x.shape) if size == 1]
    if any(isinstance(size, Sym) for size in x.shape):
        if (rank := _declared_rank(node)) is not None and rank < x.rank - len(ones):
            return keep_axes(x, ops.cast(ops.not_equal(ops.shape_of(x), 1), i64), rank)
        message = "Squeeze names no axes, and a rank cannot vary"
        if current_builder().graph.context.options.allow_inexact:
            warn(f"{message}: a dynamic axis stays even when its size is 1")
        else:
            warn(f"{message}: inference stops with an error if a dynamic axis has the size 1")
            dynamic = [axis for axis, size in enumerate(x.shape) if isinstance(size, Sym)]
            x = checked(x, ops.not_equal(ops.sizes_of(x, dynamic), 1))
    return ops.squeeze(x, ones) if ones else x


def is_among(axes: Value, rank: int) -> Value:
    """For each axis of a tensor of this rank, whether it is one of `axes`."""
    matches = ops.equal(ops.unsqueeze(ops.arange(0, rank), [1]), ops.vector(ops.vector(axes) % rank, -1))
    return ops.reduce_any(matches, [1])


def _marked(axes: Value, rank: int) -> Value:
    return ops.cast(is_among(axes, rank), i64)


def keep_axes(x: Value, wanted: Value, rank: int) -> Value:
    """`x` with only the `rank` axes for which `wanted` is 1. The others have size 1."""
    if rank == 0:
        return ops.as_scalar(x)
    return ops.reshape(x, ops.gather(ops.shape_of(x), ops.reshape(ops.non_zero(wanted), [rank]), 0))


@extractor("Unsqueeze")
def unsqueeze(x: Value, axes: Value, *, node: SourceNode) -> Value:
    if (listed := axes.ints()) is not None:
        return ops.unsqueeze(x, listed)
    added = required_rank(node) - x.rank if axes.size is None else axes.size
    is_old = 1 - _marked(ops.reshape(axes, [added]), x.rank + added)
    places = ops.cum_sum(is_old, 0) * is_old
    return ops.reshape(x, ops.gather(ops.vector(1, ops.shape_of(x)), places, 0))


@extractor("Transpose")
def transpose(x: Value, *, perm: list[int] | None = None) -> Value:
    return ops.transpose(x, list(reversed(range(x.rank))) if perm is None else perm)


@extractor("Concat")
def concat(*parts: Value, axis: int = 1) -> Value:
    if not parts or any(part is None for part in parts):
        raise InvalidModelError("Concat lacks an input")
    return ops.concat(*parts, axis=parts[0].axis(axis))


@extractor("Expand", since=8)
def expand(x: Value, shape: Value, *, node: SourceNode) -> Value:
    if shape.size is None and required_rank(node) == x.rank:  # then the shape may be shorter
        shape = ops.vector(ops.filled(1, ops.maximum(x.rank - ops.shape_of(shape), 0), i64), shape)
    return ops.broadcast(x, with_declared_length(shape, node))


@extractor("Tile")
def tile_axis(x: Value, tiles: Value, axis: Value) -> Value:
    return ops.tile(x, _marked(axis, x.rank) * (ops.vector(tiles) - 1) + 1)


@extractor("Tile", since=6)
def tile(x: Value, repeats: Value) -> Value:
    return ops.tile(x, repeats if repeats.size is not None else ops.reshape(repeats, [x.rank]))


@extractor("DepthToSpace", "SpaceToDepth")
def move_blocks(x: Value, *, blocksize: int, mode: BlockOrder = "DCR", node: SourceNode) -> Value:
    if x.rank != 4:
        raise InvalidModelError(f"The input has rank {x.rank}, not 4")
    move = ops.depth_to_space if node.op == "DepthToSpace" else ops.space_to_depth
    return move(x, block_size=blocksize, mode=_BLOCK_MODES[mode])
