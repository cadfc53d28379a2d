"""Illegal operations that no input's data reaches, computed now."""

from __future__ import annotations

from collections.abc import Sequence

from mo import ops
from mo.back.legalize.stages import early_rule
from mo.core.dtype import Array
from mo.core.shape import static
from mo.graph.builder import current_builder
from mo.graph.folding import evaluate
from mo.graph.node import Node, Value
from mo.graph.order import postorder

_MAX_NODES = 256
# Their other forms cost nothing, and as constants they could take much room.
_FREE = (ops.convert, ops.unfoldable_convert, ops.slice_, ops.gather, ops.pad, ops.concat, ops.reshape, ops.select)


@early_rule()
def fold_whatever_its_size(node: Node) -> Sequence[Value] | None:
    """The builder folds only what does not enlarge the weights, and so nothing behind a large Broadcast."""
    if node.op in _FREE or not (cone := _computable_cone(node)):
        return None
    values: dict[Value, Array] = {}
    for each in cone:
        operands = [values[x] if x in values else x.require("operand") for x in each.inputs]
        op = ops.convert if each.op is ops.unfoldable_convert else each.op
        if (results := evaluate(op, operands, each.attrs, [y.type for y in each.outputs])) is None:
            return None
        values.update(zip(each.outputs, results))
    return [ops.const(values[y], y.dtype) for y in node.outputs]


def _computable_cone(node: Node) -> list[Node]:
    """The node and all that it needs, in order, if they can all be computed."""
    found = [node]
    for each in found:
        if len(found) > _MAX_NODES or not _is_computable(each):
            return []
        found += [source for source in dict.fromkeys(_sources(each)) if source not in found]
    return postorder([node], _sources)


def _is_computable(node: Node) -> bool:
    """Packed weights stay packed, and a size that follows the inputs' sizes is frozen only if those are."""
    if node.op is ops.unfoldable_convert:
        return node.inputs[0].dtype.bits > 8
    is_frozen = current_builder().graph.context.static_shapes or all(x.contents is None for x in node.inputs)
    return bool(node.op.fold) and is_frozen and all(static(y.shape) is not None for y in node.outputs)


def _sources(node: Node) -> list[Node]:
    return [x.node for x in node.inputs if not x.is_constant and x.known() is None]
