"""Marks the layers that must stay in f32 where the runtime computes in bf16 or f16.

Activations bear such rounding. Positions, sizes, indices and the sums of integer operators do not: bf16 holds whole
numbers only up to 256. So whatever leads to an index, a decision or a sinusoid is marked, back to the last layer that
weighs or normalizes activations.
"""

from __future__ import annotations

import numpy as np

from mo import ops
from mo.back.legalize.facts import needs_only_sizes
from mo.back.workarounds.precise_marks import MARKS_LOST, SAMPLING, is_precise, mark, protect_marks
from mo.core.dtype import f32, f64
from mo.core.shape import count
from mo.graph.folding import SMALL
from mo.graph.graph import Graph, bodies
from mo.graph.node import Node, Value
from mo.targets.quirk import Quirk

LOW_PRECISION = Quirk(
    "bf16-by-default",
    "by default computes in bf16, which rounds positions, sizes and the sums of integer operators",
    ("2025.4", "2026.5"),
    isa="with bf16",
)
NARROW_TABLES = Quirk(
    "narrow-table-overruns",
    "writes f32 into the bf16 result of a Gather of short rows from a constant, and past its end",
    ("2025.2", "2026.2"),
    isa="with bf16",
    cpu_only=True,
)

_PRODUCTS = (
    *(ops.matmul, ops.convolution, ops.group_convolution),
    *(ops.transposed_convolution, ops.transposed_group_convolution),
)
_LAYERS = (
    *(ops.attention, ops.deformable_convolution, ops.lstm_sequence, ops.gru_sequence, ops.rnn_sequence),
    *(ops.fake_quantize, ops.read_value, ops.mvn, ops.group_norm, ops.softmax),
)
_ROUNDING = (ops.floor, ops.ceiling, ops.round_to_even)
_SENSITIVE = (*_ROUNDING, ops.sin, ops.cos, ops.tan, ops.floor_mod, ops.truncated_mod, ops.range_)
_MOVING = (
    *(ops.reshape, ops.squeeze, ops.unsqueeze, ops.transpose, ops.broadcast, ops.tile, ops.concat, ops.slice_),
    *(ops.split, ops.split_evenly, ops.gather, ops.gather_elements, ops.gather_nd, ops.pad, ops.select),
    *(ops.convert, ops.unfoldable_convert),
)
_KEEPING_WHOLE = (*_MOVING, ops.add, ops.subtract, ops.multiply, ops.negative, ops.minimum, ops.maximum, ops.clamp)
_MAX_COORDINATES = 4  # a product over so few terms is geometry, not a layer
_MAX_SHORT_ROW = 16  # elements in an AVX-512 register


def keep_exact_in_f32(model: Graph) -> None:
    is_marked, guards_tables = False, NARROW_TABLES.affects(model.context.target)
    for graph in model.graphs():
        nodes = graph.nodes()
        if needs := [(node, operands) for node in nodes if node.inputs and (operands := _exact_operands(node))]:
            for node in filter(_is_markable, _Origins(nodes).behind(needs)):
                mark(node)
        for node in nodes:
            if node.op is ops.gather and guards_tables and _reads_short_rows(node):
                mark(node)
            is_marked = is_marked or bool(node.inputs and is_precise(node))
    if is_marked and MARKS_LOST.affects(model.context.target):
        from mo.back.workarounds.tethers import tether_fragile_layers
        from mo.back.workarounds.unmarked_products import MARKS_IGNORED, replace_marked_products

        protect_marks(model)
        if MARKS_IGNORED.affects(model.context.target):
            replace_marked_products(model)
        for graph in model.graphs():
            tether_fragile_layers(graph)


def _reads_short_rows(gather: Node) -> bool:
    table, _, axis = gather.inputs
    if not table.dtype.is_float or (along := axis.scalar()) is None:
        return False
    row = count(table.shape[table.axis(int(along)) + 1 :])
    return isinstance(row, int) and row <= _MAX_SHORT_ROW and needs_only_sizes(table)


def _is_markable(node: Node) -> bool:
    """A large table needs no mark on the CPU, and one would keep it from being stored in f16."""
    y = node.output
    return y.dtype in (f32, f64) and (y.size or 0) <= SMALL if y.is_constant else bool(node.inputs)


def _exact_operands(node: Node) -> list[Value]:
    """The floats whose least digits matter to the node."""
    if node.op in SAMPLING:
        return _floats(node)[1:]
    if node.op in _SENSITIVE:
        return _floats(node)
    if not node.op.pure:
        inner = (part for body in bodies(node).values() for part in body.graph.nodes())
        return _floats(node) if any(map(is_precise, inner)) else []
    return _floats(node) if not node.outputs[-1].dtype.is_float and node.op is not ops.measure else []


def _floats(node: Node) -> list[Value]:
    return [x for x in node.inputs if x.dtype.is_float]


class _Origins:
    """Where the floats of a graph come from."""

    def __init__(self, nodes: list[Node]) -> None:
        self.weights: set[Value] = set()  # computed from constants alone
        self.rough: set[Value] = set()  # activations, which are rounded anyway
        self.whole: set[Value] = set()
        self.codes: set[Value] = set()  # whole numbers, perhaps scaled
        self.placed: set[Value] = set()  # a position or a running sum went into them
        for node in nodes:
            if node.inputs and node.outputs and node.output.dtype.is_float:
                self._follow(node)

    def behind(self, needs: list[tuple[Node, list[Value]]]) -> set[Node]:
        """The nodes that compute these operands, and the nodes that need them."""
        pending, done = list[Node](), set[Node]()
        for node, operands in needs:
            if sources := [x.node for x in operands if self._is_worth_keeping(x)]:
                pending += sources
                if node.op not in SAMPLING:
                    done.add(node)
                    pending += [x.node for x in operands if x.is_constant]
        while pending:
            if (node := pending.pop()) not in done:
                done.add(node)
                pending += [x.node for x in _floats(node) if x.is_constant or self._is_worth_keeping(x)]
        return done

    def _is_worth_keeping(self, x: Value) -> bool:
        return not (x.is_constant or x in self.weights) and (x not in self.rough or x in self.placed)

    def _follow(self, node: Node) -> None:
        op, floats, outputs = node.op, _floats(node), node.outputs
        if op.pure and all(x.is_constant or x in self.weights for x in node.inputs):
            self.weights.update(outputs)
        if op in _ROUNDING or (op in _KEEPING_WHOLE and all(map(self._is_whole, floats))):
            self.whole.update(outputs)
        elif self._is_layer(node) or not self.rough.isdisjoint(floats):
            self.rough.update(outputs)
        elif (op is ops.multiply and any(map(self._is_coded, floats))) or (
            op in _MOVING and all(map(self._is_coded, floats))
        ):
            self.codes.update(outputs)
        counts = op in (ops.range_, ops.cum_sum) or (not floats and node.inputs[0].dtype.bits > 8)
        if counts or ((op.elementwise or op in _MOVING) and not self.placed.isdisjoint(floats)):
            self.placed.update(outputs)

    def _is_layer(self, node: Node) -> bool:
        if node.op in _PRODUCTS:
            a, b = node.inputs
            terms = a.shape[ops.inner_axes(a, b, **node.attrs)[0]] if node.op is ops.matmul else None
            is_short = isinstance(terms, int) and terms <= _MAX_COORDINATES
            return not (is_short or _gives_integers(node) or (self._is_coded(a) and self._is_coded(b)))
        inner = (part.op for body in bodies(node).values() for part in body.graph.nodes())
        return node.op in _LAYERS or any(op in _PRODUCTS or op in _LAYERS for op in inner)

    def _is_whole(self, x: Value) -> bool:
        if x.tensor is None or x.tensor.size > SMALL:
            return x in self.whole
        return bool((np.rint(numbers := x.tensor.array().astype(np.float64)) == numbers).all())

    def _is_coded(self, x: Value) -> bool:
        return x in self.codes or x in self.whole


def _gives_integers(product: Node) -> bool:
    return any(use.op.type == "Convert" and use.output.dtype.is_integer for use, _ in product.output.uses())
