"""Starts the range analysis afresh, with what only the whole model tells: the limits of its sizes, and the ranges that
enter and leave its bodies."""

from __future__ import annotations

import math

from mo import ops
from mo.back.numerics.channels import Channel, integer_channels
from mo.core.dim import Sym
from mo.core.dtype import i32
from mo.core.interval import Interval, ValueRange, hull
from mo.core.size_limits import MAX_COUNT, SizeLimits
from mo.graph.graph import Graph, bodies
from mo.graph.node import Node, Value
from mo.ops.ranges import bounds, is_from_sizes, value_range

_MAX_TOKENS = 2**22  # of a stateful decoder, whose masks must keep the form that the runtime fuses
_MAX_COUNTING_STEP = 2**4  # a value that grows by no more in each iteration counts, and stays below 2**31


def prove_ranges(graph: Graph) -> None:
    nodes, limits = graph.nodes(), graph.context.size_limits
    outputs = [y for node in nodes if node.inputs or node in graph.parameters for y in node.outputs]
    if graph not in limits:
        shapes = {id(y.shape): y.shape for y in outputs}.values()
        dynamic = dict.fromkeys(shape for shape in shapes if Sym in map(type, shape))
        longest = _MAX_TOKENS if graph.context.options.stateful else MAX_COUNT
        limits[graph] = SizeLimits(dynamic, limits.get(graph.parent), longest)
    for y in outputs:
        if y.inputs or graph.parent is None:
            y.range = None
    for node in graph.nodes_of(ops.if_, ops.loop_):
        _prove_through(node)


def _prove_through(node: Node) -> None:
    channels = integer_channels(node)
    for channel in channels:
        if channel.entry:
            _assume(channel, value_range(_initial(channel)))
    if node.op is ops.loop_:
        _settle(node, [channel for channel in channels if channel.entry and channel.results])
    else:
        _prove_bodies(node)
    for channel in channels:
        for y in channel.outputs:
            y.range = value_range(channel.parameters[0]) if channel.entry else _union(*_given(channel))


def _prove_bodies(node: Node) -> None:
    for body in bodies(node).values():
        prove_ranges(body.graph)


def _settle(loop: Node, carried: list[Channel]) -> None:
    """Finds ranges that no iteration leaves. A value fits 32 bits if it stays within them, or only counts."""
    trips = bounds(loop.inputs[0])
    is_limited = trips.low >= 0 or (is_from_sizes(loop.inputs[0]) and trips.high > 0)
    most = min(trips.high, MAX_COUNT) if is_limited else MAX_COUNT
    counter = next(link.inner.output for link in loop.attrs["body"].inputs if link.outer < 0)
    counter.range = ValueRange(Interval(0, most), True, MAX_COUNT)

    def given_after(assumed: dict[Channel, Interval]) -> dict[Channel, Interval]:
        for channel, interval in assumed.items():
            _assume(channel, ValueRange(interval, True))
        _prove_bodies(loop)
        return {channel: _union(*_given(channel)).bounds for channel in carried}

    first = {channel: bounds(_initial(channel)) for channel in carried}
    second = given_after(first) if carried else {}
    limits = {channel: Interval(*channel.ends[0].dtype.limits) for channel in carried}
    jumps = {c: _growth(first[c], second[c]) for c in carried}
    assumed = {
        c: hull(limits[c].clipped(*i32.limits), first[c], second[c] if jumps[c] > _MAX_COUNTING_STEP else first[c])
        for c in carried
    }
    while True:
        last = given_after(assumed)
        steps = {c: _growth(assumed[c], last[c]) for c in carried}
        counting = {c for c in carried if 0 < steps[c] <= _MAX_COUNTING_STEP and _is_count(c, assumed[c])}
        reach = {c: first[c].magnitude + max(steps[c], jumps[c]) * most for c in carried}
        if not (escaping := [c for c in carried if steps[c] and c not in counting and reach[c] > MAX_COUNT]):
            break
        assumed |= {channel: limits[channel] for channel in escaping}
    # A bound or a remainder gives less than was assumed to go in.
    settled = {
        c: ValueRange(hull(first[c], last[c]).clipped(*assumed[c]), True, MAX_COUNT if c in counting else math.inf)
        for c in carried
    }
    for channel, known in settled.items():
        _assume(channel, known)
    if any(known != ValueRange(assumed[channel], True) for channel, known in settled.items()):
        _prove_bodies(loop)


def _growth(before: Interval, after: Interval) -> float:
    return max(before.low - after.low, after.high - before.high, 0)


def _is_count(channel: Channel, assumed: Interval) -> bool:
    return assumed.is_within(*i32.limits) and value_range(_initial(channel)).cap <= MAX_COUNT


def _initial(channel: Channel) -> Value:
    assert channel.entry
    node, place = channel.entry
    return node.inputs[place]


def _given(channel: Channel) -> list[ValueRange]:
    return [value_range(result.inputs[0]) for result in channel.results]


def _assume(channel: Channel, known: ValueRange) -> None:
    for parameter in channel.parameters:
        parameter.range = known


def _union(*ranges: ValueRange) -> ValueRange:
    return ValueRange(hull(*(known.bounds for known in ranges)), True, max(known.cap for known in ranges))
