"""Follows a new batch size through a model that was exported for a fixed one.

The model is lowered at its own size to learn which hard-coded sizes hold the batch, and at the new size to
check that the samples stay apart. Both graphs are thrown away.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from mo import ops
from mo.core import dim as dims
from mo.core.dim import Dim
from mo.core.errors import ConversionError, InvalidModelError, Origin, UnsupportedError, combined
from mo.front.interface import InputBinding
from mo.front.interface.batch.inputs import surely_has_a_batch
from mo.front.interface.batch.tracer import BatchAxis, BatchTracer, outer_part, rounds
from mo.front.interface.probing import Prober, as_clause, restated
from mo.front.onnx.extractor import Extractor, intercept
from mo.graph.builder import current_builder
from mo.graph.context import Context
from mo.graph.graph import Graph
from mo.graph.node import Value
from mo.options.grammar.shapes import Range, other_sizes

_PICKS = (ops.gather, ops.gather_nd, ops.slice_, ops.split, ops.split_evenly, ops.squeeze)


class _Edit(NamedTuple):
    """The size at `entry` of a target shape is that of the operand's `axis`, times a fraction."""

    entry: int
    axis: int
    numerator: int
    denominator: int


def follow_batch(
    prober: Prober, inputs: Sequence[InputBinding], extractors: Mapping[str, Extractor], context: Context
) -> Mapping[str, Extractor] | None:
    """The extractors with which the model takes the new batch size.

    None if a shape has changed the axis and the model is to be taken at its word: the axis is no batch, or the new
    size is fixed, which is how users overrule this check.
    """
    by_flag = bool(context.options.batch)
    batched = {(x.name, x.batch_axis): x for x in inputs if x.batch_axis is not None}
    sizes = next(((x.original_batch, x.shape[axis]) for (_, axis), x in batched.items() if x.original_batch), None)
    if sizes is None or sizes[0] == sizes[1]:
        return extractors
    original, wanted = sizes
    is_batch = by_flag or any(map(surely_has_a_batch, batched.values()))

    def faults(tracer: BatchTracer, editor: _Editor) -> list[ConversionError]:
        nonlocal is_batch
        graph = prober.lower(dict.fromkeys(batched, tracer.batch), editor.around(extractors))
        nodes = dict(tracer.faults(graph))
        found = [UnsupportedError(why).locate(node.origin, node.inputs) for node, why in nodes.items()]
        merged = [] if found else _merged_outputs(graph, tracer, editor)
        # With one sample, a model that hard-codes the size or picks from the axis has no other use for it.
        is_batch |= original == 1 and bool(editor.edits or merged or any(node.op in _PICKS for node in nodes))
        return found or merged

    # In a target such as [1, -1, 8], the batch may belong where the -1 takes it, or at the 1.
    editor = _Editor(learner := BatchTracer(original), trusts_minus_one=True)
    if found := faults(learner, editor):
        editor = _Editor(learner := BatchTracer(original), trusts_minus_one=False)
        found = found if faults(learner, editor) else []
    editor.learner = None
    try:
        size = other_sizes(original, wanted)[0] if isinstance(wanted, Range) else wanted
        found = found or faults(BatchTracer(size), editor)
    except InvalidModelError as error:  # the model is valid at its own size, so the new one is the cause
        found = list(error.problems)
    if found and is_batch and (by_flag or isinstance(wanted, Range)):
        raise combined([restated(problem, _refusal(as_clause(problem), by_flag)) for problem in found])
    if found and is_batch:
        context.warn(f"The samples of the new batch do not stay apart: {as_clause(found[0])}", found[0].origin)
    return None if found else editor.around(extractors)


def _merged_outputs(graph: Graph, tracer: BatchTracer, editor: _Editor) -> list[ConversionError]:
    """The samples of an output may only lie one after the other, and only where the model itself puts them so."""
    places = filter(None, (tracer.place(result.inputs[0]) for result in graph.results))
    return [
        UnsupportedError("it merges the batch axis with another, up to an output").locate(place.merged_at)
        for place in places
        if place.merged_at and (place.merged_at in editor.edits or (place.axis, place.outer) != (0, 1))
    ]


def _refusal(why: str, by_flag: bool) -> UnsupportedError:
    remedy = (
        "Export the model with that batch size or a dynamic one, or cut post-processing off (--inspect shows where)"
    )
    if by_flag:
        return UnsupportedError(f"--batch cannot be followed through a node: {why}", remedy)
    return UnsupportedError(
        f"The opened batch cannot be followed through a node: {why}",
        f"{remedy}. If the axis is no batch, say so with a --layout that has no n there",
    )


class _Editor:
    """Stands around the extractors that may hard-code the batch. While it has a `learner`, it notes what to edit."""

    def __init__(self, learner: BatchTracer, trusts_minus_one: bool) -> None:
        self.learner: BatchTracer | None = learner
        self.edits: dict[Origin | None, _Edit] = {}
        self._trusts_minus_one = trusts_minus_one
        self._batched_parts: dict[Origin | None, tuple[list[int], int]] = {}  # of a Concat, and their batch axis

    def around(self, extractors: Mapping[str, Extractor]) -> Mapping[str, Extractor]:
        return intercept(extractors, {"Reshape": self.reshape, "Resize": self.resize, "Concat": self.concat})

    def concat(self, extract: Callable[..., Value], *parts: Value, **attributes: Any) -> Value:
        """A part that does not depend on the one sample, such as a class token, is repeated for each."""
        origin = current_builder().origin
        if self.learner and self.learner.size == 1 and None not in parts:
            places = {n: place for n, part in enumerate(parts) if (place := self.learner.place(part))}
            if 0 < len(places) < len(parts) and (first := next(iter(places.values()))).share == 1:
                self._batched_parts[origin] = list(places), first.axis
        batched, axis = self._batched_parts.get(origin, ([], 0))
        if batched and axis != (x := parts[batched[0]]).axis(attributes.get("axis", 1)):
            times = ops.vector(ops.size_of(x, axis), [1] * (x.rank - axis - 1))
            parts = tuple(part if n in batched else ops.broadcast(part, times) for n, part in enumerate(parts))
        return extract(*parts, **attributes)

    def reshape(self, extract: Callable[..., Value], x: Value, shape: Value, **attributes: Any) -> Value:
        if self.learner and (place := self.learner.place(x)) and self._is_hard_coded(shape):
            result = extract(x, shape, **attributes)
            if (entry := _batch_entry(self.learner, x, place, result, self._trusts_minus_one)) is not None:
                self._note(x, place, entry, result.shape[entry])
        return extract(x, self._edited(x, shape), **attributes)

    def resize(self, extract: Callable[..., Value], x: Value, *others: Any, **attributes: Any) -> Value:
        if len(others) < 3 or (sizes := others[2]) is None:
            return extract(x, *others, **attributes)
        axes = [x.axis(axis) for axis in attributes.get("axes") or range(x.rank)]
        place = self.learner.place(x) if self.learner and sizes.size == len(axes) else None
        if place and place.axis in axes and sizes.elements()[axes.index(place.axis)] == x.shape[place.axis]:
            self._note(x, place, axes.index(place.axis), x.shape[place.axis])
        return extract(x, *others[:2], self._edited(x, sizes), **attributes)

    def _is_hard_coded(self, shape: Value) -> bool:
        assert self.learner
        return shape.rank == 1 and bool(shape.size) and not any(map(self.learner.varies, shape.elements()))

    def _note(self, x: Value, place: BatchAxis, entry: int, size: Dim) -> None:
        if isinstance(size, int) and isinstance(own := x.shape[place.axis], int) and own:
            common = math.gcd(size, own)
            self.edits[current_builder().origin] = _Edit(entry, place.axis, int(size) // common, int(own) // common)

    def _edited(self, x: Value, shape: Value) -> Value:
        if (edit := self.edits.get(current_builder().origin)) is None:
            return shape
        entries = [ops.gather(shape, entry, 0) for entry in range(shape.size or 0)]
        entries[edit.entry] = ops.size_of(x, edit.axis) * edit.numerator // edit.denominator
        return ops.vector(*entries)


def _batch_entry(tracer: BatchTracer, x: Value, place: BatchAxis, result: Value, trusts_minus_one: bool) -> int | None:
    """The axis of a Reshape's result that is to hold the batch; None if the right one has it already, or none can."""
    sizes = [_at_own_size(tracer, size) for size in result.shape]
    count = rounds(x, place)

    def unfitness(axis: int) -> tuple[int, ...]:
        """Best is an axis that is the batch alone. Else it leads the next axis, as in [batch * heads], unless that
        is the last, which holds features."""
        is_merged, has_it = sizes[axis] != tracer.size, tracer.varies(result.shape[axis])
        if is_merged:
            return 1, not has_it, axis == result.rank - 1, -axis
        return 0, trusts_minus_one and not has_it, axis != place.axis, axis

    def can_hold(axis: int) -> bool:
        share = sizes[axis] // tracer.size
        return dims.same(share * tracer.size, sizes[axis]) and outer_part(count, sizes[:axis], share) is not None

    best = min(filter(can_hold, range(result.rank)), key=unfitness, default=None)
    return None if best is None or tracer.varies(result.shape[best]) else best


def _at_own_size(tracer: BatchTracer, size: Dim) -> Dim:
    """A size as the unchanged model has it, with no trace of the batch in its formula."""
    if isinstance(size, int):
        return int(size)
    return size if (share := tracer.share(size)) is None else share * tracer.size
