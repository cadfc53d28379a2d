"""Decides which weights are compressed, and to how many bits."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from mo import ops
from mo.core.dtype import DType, bf16, f16, f32, u4, u8
from mo.core.errors import UsageError, did_you_mean
from mo.graph.graph import Graph, bodies
from mo.graph.node import Node, Value
from mo.rewrite.by_name import is_named, names_of

GROUP_SIZES = (128, 64, 32)
CALIBRATED_GROUP_SIZES = GROUP_SIZES[1:]  # whoever spends minutes on less error gains it here for 3% more room
SMALL, EXCLUDED, QUANTIZED = "small", "excluded", "already quantized"
UNFIT, UNGROUPED = "of an unfit shape or type", "that no group fits"

_LEAST_SIZE = 4096  # elements
_LEAST_ROW = 16  # inputs; a scale and a zero point for fewer would eat the gain
_MAX_STEPS = 6
_CONVERTS = (ops.convert, ops.unfoldable_convert)
_MOVES = (*_CONVERTS, ops.reshape, ops.squeeze, ops.unsqueeze, ops.transpose, ops.concat, ops.gather, ops.slice_)

# The operands that are weights, and how many of their first axes run over channels.
_FILTERS = {
    ops.convolution: ((1,), 1),
    ops.transposed_convolution: ((1,), 1),
    ops.group_convolution: ((1,), 2),
    ops.transposed_group_convolution: ((1,), 2),
    ops.lstm_sequence: ((4, 5), 2),
    ops.gru_sequence: ((3, 4), 2),
    ops.rnn_sequence: ((3, 4), 2),
}


class Use(NamedTuple):
    """An operand of a layer that is a weight. Its first `row_axes` run over channels, once it is not `transposed`."""

    layer: Node
    port: int
    row_axes: int
    transposed: bool = False

    @property
    def operand(self) -> Value:
        return self.layer.inputs[self.port]

    @property
    def constant(self) -> Value:
        """A weight of 16 bits may be widened first."""
        return self.operand.inputs[0] if self.operand.op in _CONVERTS else self.operand

    @property
    def shape(self) -> tuple[int, ...]:
        """With the inputs last."""
        shape = tuple(map(int, self.operand.shape))  # type: ignore[arg-type]
        return shape[:-2] + shape[-2:][::-1] if self.transposed else shape

    @property
    def inputs(self) -> int:
        return math.prod(self.shape[self.row_axes :])


class Selection:
    def __init__(self, model: Graph) -> None:
        self._options = model.context.options
        self.codes: dict[Use, DType] = {}  # of each use that is compressed
        self.factor_tables: list[Value] = []
        self.kept: Counter[str] = Counter()  # weights that stay as they are, by reason
        self.ungrouped: list[Use] = []
        uses = [use for graph in model.graphs() for node in graph.nodes() for use in _uses(node)]
        self._excluded = _excluded_layers([use.layer for use in uses], self._options.compress_exclude)
        self._heads = _heads(model)
        by_constant: dict[Value, list[Use]] = {}
        for use in uses:
            by_constant.setdefault(use.constant, []).append(use)
        for constant, own in by_constant.items():
            if reason := self._choose(constant, own):
                self.kept[reason] += 1

    def group_size(self, use: Use) -> int | None:
        """For four bits."""
        wanted = self._options.group_size
        usual = CALIBRATED_GROUP_SIZES if self._options.calibration else GROUP_SIZES
        sizes = usual if wanted is None else (use.inputs if wanted < 0 else wanted,)
        return next((size for size in sizes if use.inputs % size == 0 and size % _LEAST_ROW == 0), None)

    def _choose(self, constant: Value, uses: Sequence[Use]) -> str:
        """Returns why it stays as it is, if it does."""
        if not constant.tensor or constant.dtype.bits <= 8:
            return QUANTIZED
        if any(use.layer in self._excluded for use in uses):
            return EXCLUDED
        if constant.tensor.size < _LEAST_SIZE:
            return SMALL
        if constant.dtype not in (f32, f16, bf16) or any(use.inputs < _LEAST_ROW for use in uses):
            return UNFIT
        if len(list(final_uses(constant))) > len(uses):
            return "also used otherwise"
        if all(use.layer.op.type == "Gather" for use in uses) and any(_is_factor(use.layer.output) for use in uses):
            self.factor_tables.append(constant)
            return ""
        if "precise" in constant.node.rt_info or any(_is_compared(use.layer.outputs[0]) for use in uses):
            return "needed exactly"
        is_inner = all(use.layer.op is ops.matmul and use.layer not in self._heads for use in uses)
        codes = u4 if is_inner and self._options.compress_weights == "int4" else u8
        if codes is u4 and (ungrouped := [use for use in uses if self.group_size(use) is None]):
            self.ungrouped += ungrouped
            return UNGROUPED
        self.codes |= dict.fromkeys(uses, codes)
        return ""


def _uses(node: Node) -> Iterator[Use]:
    candidates: list[Use] = []
    if node.op is ops.matmul:
        transposed = (node.attrs["transpose_a"], not node.attrs["transpose_b"])
        candidates = [Use(node, port, x.rank - 1, transposed[port]) for port, x in enumerate(node.inputs) if x.rank > 1]
    elif node.op.type == "Gather":
        table, _, axis = node.inputs
        if table.rank == 2 and axis.scalar() in (0, -2) and not node.attrs.get("batch_dims"):
            candidates = [Use(node, 0, 1)]
    elif node.op in _FILTERS:
        ports, row_axes = _FILTERS[node.op]
        candidates = [Use(node, port, row_axes) for port in ports]
    for use in candidates:
        if use.operand.dtype.is_float and (use.constant.is_constant or _is_quantized(use.operand)):
            yield use


def _is_quantized(weight: Value) -> bool:
    is_rounded = False
    for _ in range(_MAX_STEPS):
        if not weight.inputs:
            break
        is_rounded |= weight.op is ops.fake_quantize
        weight = weight.inputs[0]
    return weight.is_constant and (is_rounded or weight.dtype.bits <= 8)


def final_uses(constant: Value) -> Iterator[tuple[Node, int]]:
    for node, port in constant.uses():
        yield from node.output.uses() if node.op in _CONVERTS else [(node, port)]


def _is_factor(rows: Value, steps: int = _MAX_STEPS) -> bool:
    """Whether the rows of a table multiply activations, as rotary sines do. Such a table is no embedding."""
    for node, port in rows.uses():
        if node.op is ops.multiply and not (other := node.inputs[1 - port]).is_constant:
            if other.rank and other.shape[-1] != 1:  # a mask has one number for a whole row
                return True
        elif steps and node.op in (*_MOVES, ops.multiply) and _is_factor(node.output, steps - 1):
            return True
    return False


def _is_compared(result: Value, steps: int = _MAX_STEPS) -> bool:
    """Whether a layer only picks or counts, as in a decision tree, so that the least error may change the outcome."""
    if not result.sole_use:
        return False
    ((node, _),) = result.uses()
    if node.op not in _MOVES:
        return node.op.discontinuous and node.op.elementwise
    return not node.output.dtype.is_float or (steps > 0 and _is_compared(node.output, steps - 1))


def _heads(graph: Graph, is_followed: bool = False) -> set[Node]:
    """The last products: nothing with weights follows them to even out their errors."""
    heads: set[Node] = set()
    followed: set[Node] = set()
    for node in reversed(graph.nodes()):
        is_last = not is_followed and node not in followed
        inner = [body.graph for body in bodies(node).values()] if not node.op.pure else []
        for body in inner:
            heads |= _heads(body, not is_last)
        if is_last and node.op is ops.matmul:
            heads.add(node)
        layers = [node, *(other for body in inner for part in body.graphs() for other in part.nodes())]
        if not is_last or any(layer.op.type != "Gather" and any(_uses(layer)) for layer in layers):
            followed.update(value.node for value in node.inputs)
    return heads


def _excluded_layers(layers: Sequence[Node], patterns: Sequence[str]) -> set[Node]:
    excluded: set[Node] = set()
    for pattern in patterns:
        if not (named := [layer for layer in layers if is_named(layer, pattern)]):
            names = [name for layer in layers for name in names_of(layer)]
            parts = {part for name in names for part in (name, *re.split("[/.]", name))}
            raise UsageError(
                f"--compress_exclude: '{pattern}' is in the name of no layer with weights, and of no weight",
                did_you_mean(pattern, parts) or (f"The names look like '{names[0]}'" if names else ""),
            )
        excluded.update(named)
    return excluded
