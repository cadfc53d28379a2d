"""Layers that read one input, such as the query, key and value projections, become one wider layer."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from mo import ops
from mo.core import dim as dims
from mo.core.shape import with_dim
from mo.core.tensor import side_by_side, stacked
from mo.graph.builder import current_builder
from mo.graph.node import Node, Value
from mo.middle.linear.siblings.splits import Parts, count_rewrite, sole_consumer
from mo.middle.simplify.views import VIEWS

_MAX_LAYERS = 128  # in one
_MAX_STEPS = 5  # between stored weights and a layer
_DECOMPRESSING = (ops.unfoldable_convert, ops.convert, ops.subtract, ops.multiply)


def merge_layers(families: Iterable[Sequence[Node]]) -> list[Parts]:
    """A family has one operation and one input. Returns the merged layers, with the old ones as their parts."""
    if current_builder().graph.context.options.quantize:
        return []  # a split would keep the runtime from running the next FakeQuantize within the layer
    groups = [group for family in families if len(family) > 1 for group in _groups(family)]
    repeats = Counter(map(_weights, groups))
    joined: dict[tuple[Value, ...], Value | None] = {}
    merged = []
    for group in groups:
        first, weights = group[0], _weights(group)
        current_builder().origin = first.origin
        if weights not in joined:
            # Weights that are also used elsewhere would be stored twice.
            is_free = all(next(islice(w.uses(), repeats[weights], None), None) is None for w in weights)
            joined[weights] = _joined(weights, _weight_axis(first), _MAX_STEPS) if is_free else None
        if (wide := joined[weights]) is not None:
            whole = first.with_inputs(first.inputs[0], wide)
            axis = whole.rank - 1 if first.op is ops.matmul else 1
            merged.append(Parts(whole, axis, [node.output for node in group]))
            count_rewrite("merge_layers")
    return merged


def _weights(group: Sequence[Node]) -> tuple[Value, ...]:
    return tuple(node.inputs[1] for node in group)


def _weight_axis(layer: Node) -> int:
    """The one that runs over output channels."""
    return int(layer.op is ops.matmul and not layer.attrs["transpose_b"])


def _groups(family: Sequence[Node]) -> Iterator[list[Node]]:
    alike = defaultdict(list)
    for node in family:
        w = node.inputs[1]
        is_layer = node.op is ops.convolution or (node.op is ops.matmul and w.rank == 2)
        if is_layer and w.size and all(map(dims.is_plain, w.shape)) and _is_reshaped_next(node.output):
            alike[repr(node.attrs), with_dim(w.shape, _weight_axis(node), 0)].append(node)
    for nodes in alike.values():
        groups = (nodes[start : start + _MAX_LAYERS] for start in range(0, len(nodes), _MAX_LAYERS))
        yield from (group for group in groups if len(group) > 1)


def _is_reshaped_next(y: Value) -> bool:
    """A split would keep the runtime from running an activation within the layer; before a view there is none."""
    use = sole_consumer(y)
    if use and use.op is ops.add and use.inputs[1].is_constant:
        use = sole_consumer(use.output)
    return use is not None and use.op in VIEWS


def _joined(parts: Sequence[Value], axis: int, steps: int) -> Value | None:
    """Weights side by side. Compressed ones stay compressed: the operands of each step are joined instead."""
    first = parts[0]
    form = (first.op, first.attrs, first.dtype, with_dim(first.shape, axis, 0))
    if any((part.op, part.attrs, part.dtype, with_dim(part.shape, axis, 0)) != form for part in parts):
        return None
    if first.is_constant:
        return ops.const((side_by_side if axis else stacked)([part.tensor for part in parts if part.tensor]))
    if not steps or not (first.op is ops.reshape or first.op in _DECOMPRESSING):
        return None
    operands = []
    for place in range(1 if first.op is ops.reshape else len(first.inputs)):
        if (operand := _joined_operand(parts, place, axis, steps - 1)) is None:
            return None
        operands.append(operand)
    if first.op is ops.reshape:
        return ops.reshape(operands[0], with_dim(first.shape, axis, operands[0].shape[axis]))
    return first.node.with_inputs(*operands)


def _joined_operand(parts: Sequence[Value], place: int, axis: int, steps: int) -> Value | None:
    operands = [part.inputs[place] for part in parts]
    if parts[0].op is ops.reshape:
        keeps_rows = axis == 0 and all(x.shape[:1] == part.shape[:1] for x, part in zip(operands, parts))
        return _joined(operands, axis, steps) if keeps_rows else None
    if all(x is operands[0] and x.size == 1 for x in operands):
        return operands[0]
    if any(x.rank != part.rank or x.shape[axis] != part.shape[axis] for x, part in zip(operands, parts)):
        return None
    return _joined(operands, axis, steps)
