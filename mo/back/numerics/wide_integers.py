"""The runtime holds every integer in 32 signed bits. Wider ones are computed where they show, or refused.

It keeps the low word of a sum or a product, which is all that an index or an output of 32 bits needs. It saturates
a wide constant, which is right for a sentinel that only ever bounds something.
"""

from __future__ import annotations

from mo import ops
from mo.back.numerics import words
from mo.back.numerics.demand import BOUNDS
from mo.back.numerics.repair import building_for, in_full_precision, is_folded, mark_precise, substitute
from mo.back.numerics.wide_plan import WidePlan
from mo.back.numerics.wide_values import WideValues, has_words
from mo.back.numerics.widths import LARGE_FACTOR, is_modular, is_small, is_wide
from mo.back.workarounds.neighbours import COMPARING
from mo.core.dtype import boolean, i32, u32
from mo.core.interval import Interval, hull
from mo.graph.builder import Builder, building
from mo.graph.graph import Graph, bodies
from mo.graph.node import Node, Value
from mo.graph.op import PARAMETER, RESULT
from mo.graph.order import postorder
from mo.ops.composite.checks import checked
from mo.ops.ranges import bounds, data_operands, is_data, is_from_sizes, is_move, may_be_long, propagate, unviewed

_ORDINARY = 2**15  # what data is taken to keep to, when asking if the model itself takes it past 32 bits
_UNIQUE_SLICES_FROM = "2023.3"
_CHOOSING = (ops.minimum, ops.maximum)
_PICKING = (ops.reduce_min, ops.reduce_max, ops.gather_elements, ops.select)
_PASSING_LOW_WORDS = (RESULT, ops.if_, ops.loop_, ops.range_)


def compute_wide_integers(model: Graph) -> None:
    _widen(model, WidePlan(model))


def _widen(graph: Graph, plan: WidePlan) -> None:
    if nodes := plan.nodes[graph]:
        with building(graph) as builder:
            _Widening(builder, plan).run(nodes)


class _Widening:
    def __init__(self, builder: Builder, plan: WidePlan) -> None:
        self.builder, self.graph, self.plan = builder, builder.graph, plan
        self.can_widen, self.usual, self.raised = plan.can_widen, plan.usual, plan.raised
        self.wide = WideValues(plan.only_estimated)
        self.wrapped: set[Value] = set()  # wide values whose low word the runtime gets right by itself
        self.saturated: set[Value] = set()  # wide constants, perhaps moved or mixed with narrow values
        self.replacements: dict[Value, Value] = {}
        self.operands: list[tuple[Node, int, Value]] = []

    def run(self, nodes: list[Node]) -> None:
        """All is built from the graph as it was, and put in its place at the end."""
        for node in nodes:
            for body in bodies(node).values():
                _widen(body.graph, self.plan)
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
            elif not has_words(node) or (is_modular(node) and self.wrapped.issuperset(wide) and self._wraps(y)):
                self.wrapped.add(y)
            if y in self.plan.sources:
                wide = self.plan.sources[y]
                self.usual[y] = hull(*map(self._usual, wide))
            else:
                is_computed = (has_words(node) or node.op is ops.unique) and not operands[0].dtype.is_float
                self.usual[y] = propagate(node, map(self._usual, operands)) if is_computed else self._usual(y)
            if y.is_constant or not self.raised.isdisjoint(wide) or _has_large_factor(node):
                self.raised.add(y)

    def _wraps(self, y: Value) -> bool:
        """A float past 32 bits becomes the least integer, which will do where its low word cannot show."""
        return not y.inputs[0].dtype.is_float or y in self.plan.only_estimated

    def _usual(self, x: Value) -> Interval:
        if x in self.usual:
            return self.usual[x]
        return _at_given_sizes(x) or (bounds(x) if x.dtype is u32 else bounds(x).clipped(-_ORDINARY, _ORDINARY))

    def _visit_cast(self, node: Node) -> None:
        (x,) = node.inputs
        if not self._needs_work(node):
            return
        if x.op is not PARAMETER or self.graph.parent:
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
        if y is not None and y in self.plan.words:
            return self.wide.provide(y, self.plan.words[y])
        if node.op is ops.unique and self._sorts_words(node):
            return self._visit_unique(node)
        takes_data = has_words(node) or node.op in COMPARING or node.op is ops.convert
        for place, x in enumerate(node.inputs):
            if (node, place) in self.plan.paired:
                self.operands.append((node, place, words.stacked(self.wide.words(x))))
            elif (node, place) in self.plan.feeds:
                if is_wide(x) and x not in self.wrapped:
                    self.operands.append((node, place, self.wide.narrowed(x)))
            elif is_wide(x) and node.op is not ops.measure and not (takes_data and is_data(node, place)):
                self._hand_over(node, place, x)
        if y is not None and _accumulates(node):
            return self._visit_accumulation(node)
        if y is None or not takes_data or is_wide(y) or self._bounds_by_sentinel(node):
            return None
        wide = [x for x in data_operands(node) if is_wide(x)]
        if is_modular(node) and self.wrapped.issuperset(wide):
            return None
        if wide and self._needs_work(node):
            self.replacements[y] = self._compared(node) if y.dtype is boolean else self.wide.narrowed(y)
        return None

    def _sorts_words(self, unique: Node) -> bool:
        has_slices = self.graph.context.target.runtime >= _UNIQUE_SLICES_FROM
        return self.can_widen and has_slices and unique.attrs["sorted"] and not is_folded(unique.inputs[0])

    def _visit_unique(self, node: Node) -> None:
        x, *axis = node.inputs
        if is_wide(x):
            given = self.wide.full(x) if axis else words.Words(*map(ops.as_vector, self.wide.full(x)))
            values, *places = words.distinct(given, x.dtype, x.axis(axis[0].scalar()) if axis else 0)
            self.wide.provide(node.output, values)
            self.replacements.update(zip(node.outputs, (ops.cast(values.low, x.dtype), *places)))

    def _visit_accumulation(self, node: Node) -> None:
        """A Scatter that adds or multiplies has no high word. Where that would show, it must not need one."""
        if self.can_widen and node.output.dtype.bits == 64 and node.output in self.plan.overflowing:
            estimates = (self.wide.estimate(x) if is_data(node, place) else x for place, x in enumerate(node.inputs))
            self.operands.append((node, 1, checked(node.inputs[1], _fits(node.with_inputs(*estimates)))))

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
        return (
            not self.can_widen
            or (is_from_sizes(others[0]) and not is_wide(others[0]))
            or bounds(others[0]).magnitude < i32.limits[1]
        )

    def _hand_over(self, node: Node, place: int, x: Value) -> None:
        """`x` goes where only 32 bits can."""
        can_work = self.can_widen and not is_folded(x)
        if place in BOUNDS.get(node.op, ()):
            if x not in self.saturated and can_work:
                is_long = node.op is ops.loop_ or (node.op is ops.slice_ and may_be_long(node.inputs[0]))
                self.operands.append((node, place, self.wide.saturated(x, exactly=is_long)))
            return
        if can_work and is_data(node, place) and self._serves(node, place, x):
            return
        is_checked = is_data(node, place) and node.op not in _PASSING_LOW_WORDS and not _accumulates(node)
        if is_data(node, place) and not (node.op is RESULT and x.dtype.bits == 32):
            is_output = node.op is RESULT and self.graph.parent is None
            if is_output and can_work and self._only_data_tells(x):
                is_checked = True
            else:
                where = "in this output" if is_output else "here"
                self._refuse_if_raised(x.node if node.op is RESULT else node, x, where)
        if x not in self.wrapped and can_work:
            is_past_saving = x in self.saturated and x.dtype.bits == 64
            self.replacements[x] = x if is_past_saving else self.wide.narrowed(x)
        if can_work and is_checked:
            excess = self.wide.estimate(x) - words.as_float(self.wide.words(x).low)
            self.operands.append((node, place, checked(x, _fits(excess))))

    def _only_data_tells(self, x: Value) -> bool:
        """Whether ordinary data may take `x` past 32 bits, though no constant has to."""
        is_forced = x in self.raised and not self._may_drop_sentinels(x)
        return not (is_forced or self.graph.context.options.allow_inexact or self._usual(x).is_within(*i32.limits))

    def _may_drop_sentinels(self, x: Value) -> bool:
        """Whether wide constants were only mixed into the data, among which `x` then picks."""
        raised = postorder([x := unviewed(x)], lambda y: filter(self.raised.__contains__, data_operands(y.node)))
        is_plain_mix = is_move(x.node) and any(y.is_constant for y in raised if y in x.inputs)
        return (
            x.op in _PICKING
            and not is_plain_mix
            and all(y.is_constant or is_move(y.node) or y.op in _PICKING for y in raised)
        )

    def _serves(self, node: Node, place: int, x: Value) -> bool:
        """Gives the node another form of `x`, if it can take one."""
        if node.op is ops.non_zero:
            self.operands.append((node, place, self.wide.estimate(x)))
        elif node.op is ops.top_k:
            self.replacements[node.outputs[1]] = words.ranking(self.wide.words(x), x.dtype, node)
        return node.op in (ops.non_zero, ops.top_k)

    def _refuse_if_raised(self, node: Node, x: Value, where: str) -> None:
        if x in self.raised and not (_at_given_sizes(x) or self._usual(x)).is_within(*i32.limits):
            self.graph.context.refuse_inexact(
                f"The runtime holds integers in 32 signed bits, and the model's constants take them past that {where}",
                node.origin,
                "Cut the model before this node with --output",
            )


def _at_given_sizes(x: Value) -> Interval | None:
    """The bounds of constants, sizes and positions, unless the IR is reshaped."""
    if (x := unviewed(x)).is_constant:
        return bounds(x)
    if x.op is ops.top_k and x.port and isinstance(size := x.inputs[0].shape[x.attrs["axis"]], int):
        return Interval(0, int(size))
    return None if (known := x.ints()) is None else Interval(min(known, default=0), max(known, default=0))


def _fits(estimate: Value) -> Value:
    return ops.absolute(estimate) < 2**31


def _accumulates(node: Node) -> bool:
    return node.attrs.get("reduction") in ("sum", "sub", "prod")


def _has_large_factor(node: Node) -> bool:
    if node.op is ops.shift_left:
        return node.inputs[1].is_constant and 2 ** min(bounds(node.inputs[1]).high, 64) >= LARGE_FACTOR
    is_product = node.op in (ops.multiply, ops.matmul)
    return is_product and any(x.is_constant and bounds(x).magnitude >= LARGE_FACTOR for x in node.inputs)
