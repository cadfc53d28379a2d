"""Sizes that the user opens or changes, but that the graph has built in."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from itertools import accumulate, pairwise
from operator import mul
from typing import Any

from mo.core import dim as dims
from mo.core.errors import ConversionError, Origin, UnsupportedError
from mo.core.shape import Shape, format_shape
from mo.front.interface import InputBinding
from mo.front.interface.probing import Axis, Prober, as_clause, restated
from mo.front.onnx.extractor import Extractor, intercept
from mo.graph.builder import current_builder
from mo.graph.node import Value
from mo.options.grammar.shapes import Range, Size, other_size_sets

Extractors = Mapping[str, Extractor]
_DYNAMIC_EXPORT = "Export the model with a dynamic size there (dynamic_shapes in PyTorch, dynamic=True in Ultralytics)"
_IMAGE_RANK = 4


def refuse_pinned_sizes(prober: Prober, inputs: Sequence[InputBinding], extractors: Extractors) -> None:
    """An opened axis, other than a batch that is followed, must take some size besides the one that it had.

    A new fixed size that the graph does not take fails by itself. But an image's must not be swallowed either.
    """
    own = {(x.name, axis): size for x in inputs for axis, size in x.changed.items()}
    wanted: dict[Axis, Size] = {
        (x.name, axis): x.shape[axis]
        for x in inputs
        for axis in x.changed
        if axis != x.batch_axis and (axis in x.opened or (axis and len(x.shape) >= _IMAGE_RANK))
    }
    own |= {(x.name, x.batch_axis): x.original_batch for x in inputs if x.batch_axis is not None and x.original_batch}
    before = _HardCoded()
    if not wanted or prober.failure(own, before.around(extractors)):
        return
    fixed = {
        (x.name, n): size
        for x in inputs
        for n in x.changed
        if n != x.batch_axis and isinstance(size := x.shape[n], int)
    }

    def fault(axes: Sequence[Axis]) -> ConversionError | None:
        """What is wrong with the first other sizes, unless any will do."""
        ranges = {axis: (own[axis], size) for axis in axes if isinstance(size := wanted[axis], Range)}
        first = None
        for sizes in other_size_sets(ranges) or [{}]:
            tried, after = {axis: (fixed | sizes)[axis] for axis in axes}, _HardCoded()
            failure = prober.failure(own | fixed | sizes, after.around(extractors))
            if failure and fixed and prober.failure(own | fixed, extractors):
                return None
            if not (found := failure or after.swallowed(before, {own[axis] for axis in axes})):
                return None
            first = first or _pinned(inputs, own, tried, found)
        return first

    if error := fault(list(wanted)):
        alone = (fault([axis]) for axis in wanted if len(wanted) > 1 and not fixed)
        raise next((found for found in alone if found and found.origin == error.origin), error)


def _pinned(
    inputs: Sequence[InputBinding], own: Mapping[Axis, int], tried: Mapping[Axis, int], problem: ConversionError
) -> ConversionError:
    axes = " and ".join(f"axis {axis} of '{name}' to {own[name, axis]}" for name, axis in tried)
    remedies = [_DYNAMIC_EXPORT]
    if any(len(x.shape) >= _IMAGE_RANK and x.name == name and axis for x in inputs for name, axis in tried):
        remedies.append("Or keep the size, and resize images in the IR with --frame_size")
    if any(x.value is None and not x.changed and own[axis] in x.shape for x in inputs for axis in tried):
        remedies.append("If another input has that size too, change it there as well")
    message = f"The model pins {axes}: at {' and '.join(map(str, tried.values()))}, {as_clause(problem)}"
    return restated(problem, UnsupportedError(message, ". ".join(remedies)))


class _HardCoded:
    """Notes the shapes that go in and out of each Reshape with a constant target, and each Resize to given sizes."""

    def __init__(self) -> None:
        self._reshapes: dict[Origin | None, tuple[Shape, Shape]] = {}
        self._resizes: dict[Origin | None, tuple[Shape, Shape]] = {}

    def around(self, extractors: Extractors) -> Extractors:
        return intercept(extractors, {"Reshape": self._reshape, "Resize": self._resize})

    def swallowed(self, before: _HardCoded, old_sizes: Collection[int]) -> ConversionError | None:
        """Where a change of size fails nothing, but gives the wrong shape."""
        # A -1 takes up any change. In `view(-1, 400)`, it turns a larger image into more samples.
        for origin, (operand, result) in self._reshapes.items():
            was, gave = before._reshapes.get(origin, (operand, result))
            taken = _changed_spans(gave, result)
            if taken and not all(any(_overlap(a, b) for b in taken) for a in _changed_spans(was, operand)):
                message = f"The -1 of a Reshape takes up the change on another axis, giving {format_shape(result)}"
                return UnsupportedError(message).locate(origin, [format_shape(operand)])
        # A mask or a depth map is enlarged to the size of the input.
        for origin, (operand, result) in self._resizes.items():
            was, gave = before._resizes.get(origin, (operand, result))
            stuck = [(old, out) for old, new, out, now in zip(was, operand, gave, result) if old != new and out == now]
            if any(out in old_sizes and dims.at_most(old + 1, out) for old, out in stuck):
                message = f"A Resize still enlarges to the old size, giving {format_shape(result)}"
                return UnsupportedError(message).locate(origin, [format_shape(operand)])
        return None

    def _reshape(self, extract: Callable[..., Value], x: Value, shape: Value | None = None, **attributes: Any) -> Value:
        result = extract(x, shape, **attributes)
        if shape is not None and shape.is_constant:
            self._reshapes[current_builder().origin] = x.shape, result.shape
        return result

    def _resize(self, extract: Callable[..., Value], x: Value, *others: Any, **attributes: Any) -> Value:
        result = extract(x, *others, **attributes)
        if len(others) > 2 and others[2] is not None and others[2].size:
            self._resizes[current_builder().origin] = x.shape, result.shape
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
