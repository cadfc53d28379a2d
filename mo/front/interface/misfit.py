"""Explains a failure that the user's sizes have caused, in a model that is valid at its own."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from mo.core import dim as dims
from mo.core.errors import ConversionError, InvalidModelError, UsageError
from mo.front.interface import InputBinding
from mo.front.interface.probing import Prober, as_clause, restated
from mo.front.onnx.extractor import Extractor
from mo.options.grammar.shapes import format_frame, format_sizes

_STRIDES = (8, 16, 32, 64, 128)  # by which networks shrink an image, before they enlarge it again
_SOURCE_LAYOUT = "Shapes go in the source layout, which is the model's own"


def blame_changed_sizes(
    error: InvalidModelError, prober: Prober, inputs: Sequence[InputBinding], extractors: Mapping[str, Extractor]
) -> ConversionError:
    changed = [x for x in inputs if x.own_shape is not None and x.own_shape != x.shape]
    own = {
        (x.name, axis): size if isinstance(size, int) else dims.unknown()
        for x in changed
        for axis, size in enumerate(x.own_shape or ())
    }
    if not changed or prober.failure(own, extractors):
        return error
    given = " and ".join(f"'{x.name}' as {format_sizes(x.shape)}" for x in changed)
    message = f"The model does not take {given}: {as_clause(error.problems[0])}"
    return restated(error.problems[0], UsageError(message, _remedy(changed[0], prober, extractors)))


def _remedy(binding: InputBinding, prober: Prober, extractors: Mapping[str, Extractor]) -> str:
    own, shape = binding.own_shape or (), binding.shape
    made_for = f"It was exported for {format_sizes(own)}"
    if len(shape) > 2 and shape[-1] == 3 != own[-1] and shape[-3] != 3:
        return f"{made_for}. {_SOURCE_LAYOUT}; --layout 'nchw->nhwc' gives the IR another"
    if len(shape) > 2 and shape[-3] == 3 != own[-3] and shape[-1] != 3:
        return f"{made_for}. {_SOURCE_LAYOUT}; --layout 'nhwc->nchw' gives the IR another"
    if list(binding.changed) == [0] and binding.batch_axis is None:
        return f"{made_for}. Export it for the new size. If that is a batch, --batch tells what pins it"
    sides = _sides(binding)
    frame = f"--frame_size {format_frame(tuple(shape[axis] for axis in sides))} --resize letterbox"
    if any(axis in binding.changed for axis in sides):
        return f"{made_for}. Export it for the new size, or keep its own and resize in the IR: {frame}"
    for stride in _STRIDES if sides else ():
        sizes = {axis: -(-size // stride) * stride for axis in sides if isinstance(size := shape[axis], int)}
        if not prober.failure({(binding.name, axis): size for axis, size in sizes.items()}, extractors):
            rounded = format_sizes(tuple(sizes.get(axis, size) for axis, size in enumerate(shape)))
            return f"It takes {rounded}, whose sides are multiples of {stride}. To feed your own size, add {frame}"
    return f"{made_for}. Give sizes that it takes, or export it for these"


def _sides(binding: InputBinding) -> list[int]:
    """The axes of an image's height and width."""
    shape, rank = binding.shape, len(binding.shape)
    if rank not in (3, 4) or (rank == 3 and 3 not in shape):
        return []
    return [rank - 2, rank - 1] if shape[-3] in (1, 3) else [rank - 3, rank - 2] if shape[-1] in (1, 3) else []
