"""The runtime holds every integer in 32 signed bits. Wider ones are computed where they show, or refused.

It keeps the low word of a sum or a product, which is all that an index or an output of 32 bits needs. It saturates
a wide constant, which is right for a sentinel that only ever bounds something.
"""

from __future__ import annotations

from collections import defaultdict

from mo import ops
from mo.back.legalize.quirks.arithmetic import INTEGERS_IN_F32
from mo.back.numerics import words
from mo.back.numerics.repair import building_for, in_full_precision, is_folded, mark_precise, repair, substitute
from mo.back.numerics.wide_values import LARGE_FACTOR, MODULAR, WideValues, has_words, is_small, is_wide
from mo.back.numerics.words import Words
from mo.back.workarounds.neighbours import COMPARING
from mo.core.dtype import boolean, i32
from mo.core.interval import Interval
from mo.graph.builder import Builder, building
from mo.graph.graph import Graph, bodies
from mo.graph.node import Node, Value
from mo.graph.op import PARAMETER, RESULT
from mo.graph.order import postorder
from mo.ops.ranges import bounds, data_operands, is_data, is_from_sizes, is_move, propagate, value_range
from mo.targets.quirks.integers import WIDE_INTEGERS

_ORDINARY = 2**15  # what data is taken to keep to, when asking if the model itself takes it past 32 bits
_PAST_ANY_SIZE = 2.0**30
_BOUNDS = {ops.slice_: (1, 2, 3), ops.loop_: (0,), ops.non_max_suppression: (2,)}  # by operand
_CHOOSING = (ops.minimum, ops.maximum)


def compute_wide_integers(model: Graph) -> None:
    passed: dict[Graph, dict[Value, Words]] = defaultdict(dict)
    for graph in reversed(list(model.graphs())):  # a body after the graph that passes it words
        if nodes := _wide_nodes(graph):
            if sorts := [node for node in nodes if node.op is ops.top_k and is_wide(node.inputs[0])]:
                repair(graph, sorts, values_by_indices)
            with building(graph) as builder:
                _Widening(builder, passed).run(_wide_nodes(graph) if sorts else nodes)


def _wide_nodes(graph: Graph) -> list[Node]:
    nodes = graph.nodes()
    wide = {x for node in nodes for x in node.outputs if is_wide(x)}
    return [node for node in nodes if not (wide.isdisjoint(node.inputs) and wide.isdisjoint(node.outputs))]


def values_by_indices(node: Node) -> Value:
    """So that a TopK only has to rank wide integers."""
    return ops.gather_elements(node.inputs[0], node.outputs[1], axis=node.attrs["axis"])


class _Widening:
    def __init__(self, builder: Builder, passed: dict[Graph, dict[Value, Words]]) -> None:
        self.builder, self.graph, self.passed = builder, builder.graph, passed
        target = self.graph.context.target
        self.can_widen = WIDE_INTEGERS.affects(target) and not INTEGERS_IN_F32.affects(target)
        self.wide = WideValues()
        self.wrapped: set[Value] = set()  # wide values whose low word the runtime gets right by itself
        self.saturated: set[Value] = set()  # wide constants, perhaps moved or mixed with narrow values
        self.usual: dict[Value, Interval] = {}  # bounds for ordinary data
        self.raised: set[Value] = set()  # by a wide constant or a large factor
        self.replacements: dict[Value, Value] = {}
        self.operands: list[tuple[Node, int, Value]] = []

    def run(self, nodes: list[Node]) -> None:
        """All is built from the graph as it was, and put in its place at the end."""
        with in_full_precision(self.builder):
            for x, given in self.passed[self.graph].items():
                self.wide.provide(x, given)
        for node in nodes:
            self._classify(node)
            with building_for(self.builder, node):
                if node.op is ops.convert and node.output.dtype.is_float:  # as exact as the floats around it
                    self._visit_cast(node)
                else:
                    with in_full_precision(self.builder):
                        self._visit(node)
        for node, place, value in self.operands:
            self.graph.set_input(node, place, value)
        for old, new in self.replacements.items():
            if new is not old:
                substitute(self.graph, old, new, list(old.uses()))
                self.graph.context.applied_rules["compute_wide_integers"] += 1
        self.graph.erase_dead()

    def _classify(self, node: Node) -> None:
        operands = data_operands(node)
        wide = [x for x in operands if is_wide(x)]
        for y in filter(is_wide, node.outputs):
            if y.is_constant or (is_move(node) and self.saturated.issuperset(wide)):
                self.saturated.add(y)
            elif not has_words(node) or (_is_modular(node) and self.wrapped.issuperset(wide)):
                self.wrapped.add(y)
            if y.is_constant or not self.raised.isdisjoint(wide) or _has_large_factor(node):
                self.raised.add(y)
            is_computed = has_words(node) and not operands[0].dtype.is_float
            self.usual[y] = propagate(node, map(self._usual, operands)) if is_computed else self._usual(y)

    def _usual(self, x: Value) -> Interval:
        return self.usual.get(x) or (bounds(x) if x.is_constant else bounds(x).clipped(-_ORDINARY, _ORDINARY))

    def _visit_cast(self, node: Node) -> None:
        (x,) = node.inputs
        if not self._needs_work(node):
            return
        if x.op is not PARAMETER:
            first = len(self.builder.created)
            self.replacements[node.output] = ops.cast(self.wide.estimate(x), node.output.dtype)
            if any(new.op.type == "Convert" and new.output.dtype is i32 for new in self.builder.created[first:]):
                mark_precise(self.builder.created[first:])

    def _needs_work(self, node: Node) -> bool:
        """For a node that looks at more than the low words of its operands."""
        wide = [x for x in data_operands(node) if is_wide(x)]
        if is_folded(node.output) or not (wide or is_wide(node.output)):
            return False
        if not self.can_widen:
            for x in wide:
                self._refuse_if_raised(node, x, "here")
        return self.can_widen

    def _visit(self, node: Node) -> None:
        y = node.outputs[0] if node.outputs else None
        takes_data = has_words(node) or node.op in COMPARING or node.op is ops.convert
        for place, x in enumerate(node.inputs):
            if is_wide(x) and node.op is not ops.measure and not (takes_data and is_data(node, place)):
                self._hand_over(node, place, x)
        if y is None or not takes_data or is_wide(y) or self._bounds_by_sentinel(node):
            return
        wide = [x for x in data_operands(node) if is_wide(x)]
        if has_words(node) and _is_modular(node) and self.wrapped.issuperset(wide):
            return
        if wide and self._needs_work(node):
            self.replacements[y] = self._compared(node) if y.dtype is boolean else self.wide.narrowed(y)

    def _compared(self, node: Node) -> Value:
        if node.op is ops.convert:
            return ops.not_equal(self.wide.estimate(node.inputs[0]), 0)
        a, b = node.inputs
        if is_small(a) or is_small(b):
            return node.with_inputs(self.wide.estimate(a), self.wide.estimate(b))
        return node.with_inputs(self.wide.difference(a, b), 0)

    def _bounds_by_sentinel(self, node: Node) -> bool:
        if node.op not in (*COMPARING, *_CHOOSING):
            return False
        others = [x for x in node.inputs if x not in self.saturated]
        if len(others) != 1:
            return False
        return not self.can_widen or is_from_sizes(others[0]) or bounds(others[0]).magnitude < i32.limits[1]

    def _hand_over(self, node: Node, place: int, x: Value) -> None:
        """`x` goes where only 32 bits can."""
        if place in _BOUNDS.get(node.op, ()):
            if x not in self.saturated and self.can_widen and not is_folded(x):
                bound = ops.clamp(self.wide.estimate(x), min=-_PAST_ANY_SIZE, max=_PAST_ANY_SIZE)
                self.operands.append((node, place, ops.cast(bound, x.dtype)))
            return
        if self.can_widen and is_data(node, place) and not is_folded(x) and self._serves(node, place, x):
            return
        if is_data(node, place) and not (node.op is RESULT and x.dtype.bits == 32):
            is_output = node.op is RESULT and self.graph.parent is None
            self._refuse_if_raised(x.node if node.op is RESULT else node, x, "in this output" if is_output else "here")
        if x not in self.wrapped and not is_folded(x) and self.can_widen:
            is_past_saving = x in self.saturated and x.dtype.bits == 64
            self.replacements[x] = x if is_past_saving else self.wide.narrowed(x)

    def _serves(self, node: Node, place: int, x: Value) -> bool:
        """Gives the node another form of `x`, if it can take one."""
        if node.op is ops.non_zero:
            self.operands.append((node, place, self.wide.estimate(x)))
        elif node.op is ops.top_k:
            self.replacements[node.outputs[1]] = words.ranking(self.wide.words(x), x.dtype, node)
        elif x not in self.raised and any(map(_shows_high_word, inner := _captures(node, place))):
            halves = (ops.unsqueeze(word, [0]) for word in self.wide.full(x))
            self.operands.append((node, place, ops.concat(*halves, axis=0)))
            for parameter in inner:
                self._take_words(parameter, x)
        else:
            return False
        return True

    def _take_words(self, parameter: Value, outer: Value) -> None:
        """Makes a body's parameter a stack of two words."""
        body, uses, shape = parameter.node.graph, list(parameter.uses()), parameter.shape
        assert body is not None
        parameter.retype(i32, (2, *shape))
        with building(body, self.builder.origin):
            given = Words(ops.gather(parameter, 0, 0), ops.gather(parameter, 1, 0))
            x = ops.unfoldable_convert(given.low, destination_type=outer.dtype)
        x.range = value_range(outer)
        for user, place in uses:
            body.set_input(user, place, x)
        self.passed[body][x] = given
        for value in (y for node in body.nodes() for y in node.outputs if y not in self.passed[body]):
            value.range = None  # it was derived from a narrow parameter

    def _refuse_if_raised(self, node: Node, x: Value, where: str) -> None:
        known = None if x.is_constant else x.ints()
        usual = self._usual(x) if known is None else Interval(min(known, default=0), max(known, default=0))
        if x in self.raised and not usual.is_within(*i32.limits):
            self.graph.context.refuse_inexact(
                f"The runtime holds integers in 32 signed bits, and the model's constants take them past that {where}",
                node.origin,
                "Cut the model before this node with --output",
            )


def _captures(node: Node, place: int) -> list[Value]:
    """The parameters of its bodies that hold a node's operand as it is, throughout."""
    links = [(link, body) for body in bodies(node).values() for link in body.inputs if link.outer == place]
    is_plain = all(not link.attrs and link.inner not in dict(body.back_edges).values() for link, body in links)
    return [link.inner.output for link, _ in links] if is_plain else []


def _shows_high_word(x: Value) -> bool:
    """Whether anything looks at more than the low word of `x`, or of what is computed from it."""

    def users(y: Value) -> list[Node]:
        return [user for user, place in y.uses() if is_data(user, place) and user.op not in (RESULT, ops.measure)]

    def keeps_low_word(node: Node) -> bool:
        return has_words(node) and _is_modular(node)

    reached = postorder([x], lambda y: (z for user in users(y) if keeps_low_word(user) for z in user.outputs))
    return not all(keeps_low_word(user) for y in reached for user in users(y))


def _is_modular(node: Node) -> bool:
    is_short_shift = node.op is ops.shift_left and bounds(node.inputs[1]).high < 32
    return is_move(node) or node.op in MODULAR or is_short_shift


def _has_large_factor(node: Node) -> bool:
    if node.op is ops.shift_left:
        return node.inputs[1].is_constant and 2 ** min(bounds(node.inputs[1]).high, 64) >= LARGE_FACTOR
    is_product = node.op in (ops.multiply, ops.matmul)
    return is_product and any(x.is_constant and bounds(x).magnitude >= LARGE_FACTOR for x in node.inputs)
