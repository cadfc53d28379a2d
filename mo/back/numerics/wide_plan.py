"""What is decided for the whole model before its wide integers are computed, such as which bodies pass two words."""

from __future__ import annotations

from typing import cast

from mo import ops
from mo.back.legalize.quirks.arithmetic import INTEGERS_IN_F32
from mo.back.numerics.channels import Channel, Use, integer_channels
from mo.back.numerics.demand import SATURATED, Demand
from mo.back.numerics.proven_ranges import prove_ranges
from mo.back.numerics.repair import in_full_precision, is_folded, repair
from mo.back.numerics.widths import WIDE_TYPES, is_wide
from mo.back.numerics.words import Words, as_float, as_word, unstacked
from mo.core.dtype import i32
from mo.core.interval import Interval
from mo.graph.builder import building
from mo.graph.graph import Graph
from mo.graph.node import Node, Value
from mo.graph.op import PARAMETER, RESULT
from mo.ops.composite.checks import checked
from mo.ops.ranges import value_range
from mo.targets.quirks.integers import SATURATED_CAST, SATURATED_INPUT, WIDE_INTEGERS

_BRANCHING = (ops.if_, ops.loop_)


class WidePlan:
    def __init__(self, model: Graph) -> None:
        target = model.context.target
        self.can_widen = WIDE_INTEGERS.affects(target) and not INTEGERS_IN_F32.affects(target)
        self.nodes = {graph: _wide_nodes(graph) for graph in model.graphs()}
        self.paired: set[Use] = set()  # operands that are to become a stack of two words
        self.feeds: set[Use] = set()  # operands that pass a wide value into a body or out of it, in some form
        self.words: dict[Value, Words] = {}  # of the values that come in pairs
        self.sources: dict[Value, list[Value]] = {}  # what a passed value was before, in the first iteration
        self.only_estimated: set[Value] = set()  # inputs, and casts of floats
        self.overflowing: set[Value] = set()  # results of Scatter whose high word shows
        self.usual: dict[Value, Interval] = {}  # bounds for ordinary data, noted as the graphs are visited
        self.raised: set[Value] = set()  # by a wide constant or a large factor, likewise
        if WIDE_INTEGERS.affects(target):
            self._narrow_casts(model)
        if self.can_widen and SATURATED_INPUT.affects(target):
            self._narrow_inputs(model)
        if self.can_widen:
            self._look_ahead()

    def _wide_channels(self) -> list[Channel]:
        branching = [node for nodes in self.nodes.values() for node in nodes if node.op in _BRANCHING]
        return [c for node in branching for c in integer_channels(node) if any(map(is_wide, c.ends))]

    def _narrow_casts(self, model: Graph) -> None:
        """Most floats that become integers do not need two words."""
        demand = Demand(self._wide_channels())
        casts = [node for nodes in self.nodes.values() for node in nodes if _casts_floats(node)]
        repairs = {node: saturate_before_cast for node in casts if demand.may_saturate(node.output)}
        repairs |= {node: check_before_cast for node in casts if demand.costs_only_indices(node.output)}
        if repairs:
            for node, function in repairs.items():
                repair(cast(Graph, node.graph), [node], function)
            prove_ranges(model)
            self.nodes = {graph: _wide_nodes(graph) for graph in self.nodes}

    def _narrow_inputs(self, model: Graph) -> None:
        demand, outside_bodies = Demand(self._wide_channels()), Demand(())
        inputs = [node.output for node in model.parameters if node.output.dtype.bits == 64 and is_wide(node.output)]
        if not SATURATED_CAST.affects(model.context.target):
            inputs = [x for x in inputs if not outside_bodies.is_only_estimated(x)]
        if inputs := [x for x in inputs if demand.shows_high_word([x])]:
            for x in inputs:
                _check_input(model, x)
            prove_ranges(model)
            self.nodes = {graph: _wide_nodes(graph) for graph in self.nodes}

    def _look_ahead(self) -> None:
        channels = self._wide_channels()
        demand = Demand(channels)
        for graph, nodes in self.nodes.items():
            if rare := [node for node in nodes if _needs_simpler_form(node, demand)]:
                repair(graph, rare, by_simpler_operations)
                self.nodes[graph] = _wide_nodes(graph)
        for y in (node.output for nodes in self.nodes.values() for node in nodes if node.outputs):
            if (y.op is PARAMETER or _casts_floats(y.node)) and demand.is_only_estimated(y):
                self.only_estimated.add(y)
            if "reduction" in y.attrs and is_wide(y) and demand.shows_high_word([y]):
                self.overflowing.add(y)
        pairs = [c for c in channels if c.ends[0].dtype.bits == 64 and demand.shows_high_word(c.ends)]
        joined = {end: self._join(end) for channel in pairs for end in channel.ends}
        self.paired.update(feed for channel in pairs for feed in channel.feeds)
        for channel in channels:
            self.feeds.update(channel.feeds)
            for end in channel.ends:
                feeds = channel.feeds[:1] if end.op is PARAMETER else [(result, 0) for result in channel.results]
                self.sources[joined.get(end, end)] = [node.inputs[place] for node, place in feeds]
        if pairs:
            self.nodes = {graph: _wide_nodes(graph) for graph in self.nodes}

    def _join(self, end: Value) -> Value:
        """Makes a parameter or an output a stack of two words. Its uses get a value that stands for both."""
        graph, uses, dtype, known = cast(Graph, end.node.graph), list(end.uses()), end.dtype, value_range(end)
        end.retype(i32, (*end.shape, 2))
        with building(graph, end.node.origin or next((user.origin for user, _ in uses), None)):
            words = unstacked(end)
            x = ops.unfoldable_convert(words.low, destination_type=dtype)
        x.range, x.names, end.names, self.words[x] = known, end.names, [], words
        for user, place in uses:
            graph.set_input(user, place, x)
        return x


def _wide_nodes(graph: Graph) -> list[Node]:
    """With all that lead into bodies and out of them."""
    ways = (*_BRANCHING, RESULT) if graph.parent else _BRANCHING
    if not graph.may_have(WIDE_TYPES):
        return graph.nodes_of(*ways)
    nodes = graph.nodes()
    wide = {x for node in nodes for x in node.outputs if is_wide(x)}
    return [n for n in nodes if n.op in ways or not (wide.isdisjoint(n.inputs) and wide.isdisjoint(n.outputs))]


def _casts_floats(node: Node) -> bool:
    return node.op is ops.convert and node.inputs[0].dtype.is_float and is_wide(node.output)


def saturate_before_cast(node: Node) -> Value:
    """A float past 32 bits would become the least integer, which is on the wrong side of a bound."""
    return node.with_inputs(ops.clamp(ops.widened(node.inputs[0]), min=-SATURATED, max=SATURATED))


def check_before_cast(node: Node) -> Value:
    """Only numbers that cancel could give a valid index from past 32 bits."""
    x = ops.widened(node.inputs[0])
    x = ops.clamp(checked(x, ~(ops.absolute(x) > SATURATED)), min=-SATURATED, max=SATURATED)
    return ops.unfoldable_convert(x, **node.attrs)


def _check_input(model: Graph, x: Value) -> None:
    uses = list(x.uses())
    with building(model, uses[0][0].origin) as builder, in_full_precision(builder):
        estimate = as_float(x)
        uses_as_float = list(estimate.uses())  # where the model casts it too
        word = checked(as_word(x), ops.absolute(estimate) < 2**31)
        low = ops.cast(word, x.dtype)
        for user, place in uses_as_float:
            model.set_input(user, place, as_float(word))
    for user, place in uses:
        if user is not estimate.node:
            model.set_input(user, place, low)


def _needs_simpler_form(node: Node, demand: Demand) -> bool:
    if node.op not in (ops.top_k, ops.range_) or not is_wide(y := node.output) or is_folded(y):
        return False
    if node.op is ops.top_k:
        return True
    start, _, step = node.inputs
    return start.dtype is y.dtype and (step.scalar() not in (1, -1) or demand.shows_high_word([y]))


def by_simpler_operations(node: Node) -> Value:
    """So that a TopK only has to rank wide integers, and a Range only to count."""
    if node.op is ops.top_k:
        return ops.gather_elements(node.inputs[0], node.outputs[1], axis=node.attrs["axis"])
    start, stop, step = node.inputs
    length = (stop - start) * step if step.scalar() in (1, -1) else -((start - stop) // step)
    return start + ops.arange(0, length) * step
