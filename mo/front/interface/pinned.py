"""Sizes that the user opens or changes, but that the graph has built in."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from itertools import accumulate, pairwise
from operator import mul
from typing import Any

from mo.core.errors import ConversionError, InvalidModelError, Origin, UnsupportedError, UsageError
from mo.core.shape import Shape, format_shape
from mo.front.interface import InputBinding
from mo.front.interface.probing import Axis, Prober, as_clause, restated
from mo.front.onnx.extractor import Extractor, intercept
from mo.graph.builder import current_builder
from mo.graph.node import Value
from mo.options.grammar.shapes import Range, format_frame, format_sizes, other_sizes

Extractors = Mapping[str, Extractor]
_DYNAMIC_EXPORT = "Export the model with a dynamic size there (dynamic_shapes in PyTorch, dynamic=True in Ultralytics)"


def refuse_pinned_sizes(prober: Prober, inputs: Sequence[InputBinding], extractors: Extractors) -> None:
    """An opened axis, other than a batch that is followed, must take some size besides the one that it had."""
    own = {(x.name, axis): size for x in inputs for axis, size in x.opened.items()}
    choices = {
        (x.name, axis): other_sizes(x.opened[axis], size)
        for x in inputs
        for axis, size in enumerate(x.shape)
        if isinstance(size, Range) and axis in x.opened and axis != x.batch_axis
    }
    batches = {(x.name, x.batch_axis): x.original_batch for x in inputs if x.batch_axis is not None}
    own |= {axis: size for axis, size in batches.items() if size}
    before = _Reshapes()
    if not choices or prober.failure(own, before.around(extractors)):
        return

    def fault(axes: Sequence[Axis]) -> ConversionError | None:
        """What is wrong with the first other sizes, unless any will do. The axes move together, as some must agree."""
        first = None
        for turn in range(max(len(choices[axis]) for axis in axes)):
            sizes, after = {axis: choices[axis][turn % len(choices[axis])] for axis in axes}, _Reshapes()
            if not (found := prober.failure(own | sizes, after.around(extractors)) or after.misplaced(before)):
                return None
            first = first or _pinned(inputs, own, sizes, found)
        return first

    if error := fault(list(choices)):
        alone = (fault([axis]) for axis in choices if len(choices) > 1)
        raise next((found for found in alone if found and found.origin == error.origin), error)


def blame_changed_sizes(
    error: InvalidModelError, prober: Prober, inputs: Sequence[InputBinding], extractors: Extractors
) -> ConversionError:
    """Blames the sizes that the user gave, if the model is valid at its own."""
    changed = [x for x in inputs if x.own_shape is not None and x.own_shape != x.shape]
    own = {(x.name, n): size for x in changed for n, size in enumerate(x.own_shape or ()) if isinstance(size, int)}
    if not changed:
        return error
    if prober.failure(own, extractors):
        if any(x.target_layout not in (None, x.source_layout) for x in changed):
            problem = error.problems[0]
            return restated(
                problem, InvalidModelError(problem.message, problem.remedy or "Shapes go in the source layout")
            )
        return error
    given = " and ".join(f"'{x.name}' as {format_sizes(x.shape)}" for x in changed)
    message = f"The model does not take {given}: {as_clause(error.problems[0])}"
    return restated(error.problems[0], UsageError(message, _remedy(changed[0])))


def _remedy(binding: InputBinding) -> str:
    own, shape = binding.own_shape or (), binding.shape
    axes = [axis for axis, size in enumerate(own) if isinstance(size, int) and shape[axis] != size]
    made_for = f"It was exported for {format_sizes(own)}"
    if len(own) > 2 and 3 in own and 3 in shape and own.index(3) != shape.index(3):
        return f"{made_for}. Shapes go in the source layout, which is the model's own; --layout gives the IR another"
    if axes == [0]:
        return f"{made_for}. Give --batch {format_sizes(shape[:1])[1:-1]} in place of a shape, which follows a batch"
    sides = (shape[-2:] if own[-3] in (1, 3) else shape[-3:-1] if own[-1] in (1, 3) else ()) if len(own) > 2 else ()
    if axes and sides:
        frame = format_frame(sides)
        return f"{made_for}. Export it for the new size, or resize in the IR: --frame_size {frame} --resize letterbox"
    return f"{made_for}. Export it for the new size, or with a dynamic one"


def _pinned(
    inputs: Sequence[InputBinding], own: Mapping[Axis, int], tried: Mapping[Axis, int], problem: ConversionError
) -> ConversionError:
    axes = " and ".join(f"axis {axis} of '{name}' to {own[name, axis]}" for name, axis in tried)
    is_image = any(len(x.shape) > 2 and x.name == name and axis for x in inputs for name, axis in tried)
    error = UnsupportedError(
        f"The model pins {axes}: at {' and '.join(map(str, tried.values()))}, {as_clause(problem)}",
        _DYNAMIC_EXPORT + ". Or keep the size, and resize images in the IR with --frame_size '?x?'" * is_image,
    )
    return restated(problem, error)


class _Reshapes:
    """Notes what goes in and out of each Reshape with a hard-coded target."""

    def __init__(self) -> None:
        self._shapes: dict[Origin | None, tuple[Shape, Shape]] = {}

    def around(self, extractors: Extractors) -> Extractors:
        return intercept(extractors, {"Reshape": self._note})

    def misplaced(self, before: _Reshapes) -> ConversionError | None:
        """A -1 takes up any change. In `view(-1, 400)`, it turns a larger image into more samples."""
        for origin, (operand, result) in self._shapes.items():
            was, gave = before._shapes.get(origin, (operand, result))
            taken = _changed_spans(gave, result)
            if taken and not all(
                any(_overlap(span, other) for other in taken) for span in _changed_spans(was, operand)
            ):
                message = f"The -1 of a Reshape takes up the change on another axis, giving {format_shape(result)}"
                return UnsupportedError(message).locate(origin, [format_shape(operand)])
        return None

    def _note(self, extract: Callable[..., Value], x: Value, shape: Value | None = None, **attributes: Any) -> Value:
        result = extract(x, shape, **attributes)
        if shape is not None and shape.is_constant:
            self._shapes[current_builder().origin] = x.shape, result.shape
        return result


def _changed_spans(old: Shape, new: Shape) -> list[tuple[int, int]]:
    """Each axis that changed, as the products of the old sizes up to it and through it. Open sizes count as 1."""
    sizes, others = ([size if isinstance(size, int) else 1 for size in shape] for shape in (old, new))
    spans = pairwise(accumulate(sizes, mul, initial=1))
    return [span for span, size, other in zip(spans, sizes, others) if size != other]


def _overlap(a: tuple[int, int], b: tuple[int, int]) -> bool:
    """An axis of size 1 lies on a point, where touching is enough."""
    start, end = max(a[0], b[0]), min(a[1], b[1])
    return start < end or (start == end and a[0] == a[1])
