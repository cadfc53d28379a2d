"""Attention over an encoder's keys and values, which are large: the queries go to them, and they are never copied."""

from __future__ import annotations

from mo import ops
from mo.core.dtype import i64
from mo.graph.builder import building
from mo.graph.graph import Graph
from mo.graph.node import Node, Value


def leave_encoder_caches_in_place(graph: Graph) -> None:
    for node in graph.nodes():
        if node.op is ops.attention and not node.attrs["causal"] and all(map(_is_reordered, node.inputs[1:3])):
            query, key, value = node.inputs[:3]
            if query.rank == 4 and key.inputs[1] is value.inputs[1]:
                with building(graph, node.origin):
                    _measure_in_place(graph, key)
                    _measure_in_place(graph, value)
                    graph.replace(node.output, _attended_in_place(node))


def _is_reordered(x: Value) -> bool:
    if x.op is not ops.gather or x.rank != 4 or x.inputs[1].rank != 1 or x.inputs[2].scalar() != 0:
        return False
    kept = x.inputs[0]
    return (kept.inputs[0] if kept.op is ops.reshape else kept).op is ops.read_value


def _measure_in_place(graph: Graph, x: Value) -> None:
    kept, rows, _ = x.inputs
    for node in [node for node, _ in x.uses() if node.op is ops.measure]:
        graph.replace(node.output, ops.vector(ops.size_of(rows, 0), ops.sizes_of(kept, range(1, 4))))


def _attended_in_place(node: Node) -> Value:
    """attention(q, k[rows], v[rows]): the sequences of one row are further queries to it, as many as it has beams."""
    query, key, value, *rest = node.inputs
    keys, values, rows = key.inputs[0], value.inputs[0], ops.cast(key.inputs[1], i64)
    own, count, length = ops.positions(rows, 0), ops.size_of(keys, 0), ops.size_of(query, 2)
    is_earlier_beam = ops.equal(ops.unsqueeze(rows, [1]), rows) & (own < ops.unsqueeze(own, [1]))
    slots = ops.reduce_sum(ops.cast(is_earlier_beam, i64), [1])
    beams = ops.reduce_max(slots, [0]) + 1
    places = rows * beams + slots
    sources = ops.scatter(ops.filled(0, ops.vector(count * beams), i64), places, own, 0)
    sources = ops.reshape(sources, ops.vector(count, beams))

    def grouped(x: Value) -> Value:
        """From [batch, heads, length, width] to [rows, heads, beams * length, width]."""
        spread = ops.transpose(ops.gather(x, sources, 0), [0, 2, 1, 3, 4])
        return ops.reshape(spread, ops.vector(0, 0, -1, ops.size_of(x, 3)), special_zero=True)

    if rest and rest[0].rank:
        rest[0] = grouped(ops.broadcast(rest[0], ops.vector(ops.size_of(rows, 0), 1, length, 1)))
    y = node.with_inputs(grouped(query), keys, values, *rest)
    width = ops.size_of(values, 3)
    apart = ops.transpose(ops.reshape(y, ops.vector(0, 0, beams, length, width), special_zero=True), [0, 2, 1, 3, 4])
    return ops.gather(ops.reshape(apart, ops.vector(-1, ops.size_of(query, 1), length, width)), places, 0)
