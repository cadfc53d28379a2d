"""Finds the batch axis of each input, and sets its size."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from mo.core.errors import UsageError
from mo.front.interface import InputBinding
from mo.options.grammar.basic import quoted
from mo.options.grammar.shapes import Range, Size

_IMAGE_RANK = 4


def with_batch(inputs: Sequence[InputBinding], batch: Size) -> list[InputBinding]:
    result = [_resized(binding, batch) for binding in inputs]
    if all(binding.batch_axis is None for binding in result):
        raise UsageError("--batch: no input has a batch axis", "Label one N with --layout, or use --input_shape")
    fixed = {binding.original_batch: binding.name for binding in result if binding.original_batch is not None}
    if len(fixed) > 1:
        raise UsageError(
            f"--batch: the inputs {quoted(list(fixed.values()))} have batch axes of different sizes, {list(fixed)}",
            "Say where each has its batch with --layout, as in 'image(nchw),state(?n?),sizes(?)'",
        )
    return result


def with_changed_batch(inputs: Sequence[InputBinding], named_batches: Collection[str]) -> list[InputBinding]:
    """Marks the batch axes that shapes have changed alike, and those that the model has open under that name."""
    axes = {x.name: axis for x in inputs if (axis := _batch_axis(x)) is not None}
    changes = {
        x.name: (x.changed[axis], x.shape[axis] if axis not in x.opened else None)
        for x in inputs
        if (axis := axes.get(x.name, -1)) in x.changed and _may_be_batch(x, axis)
    }
    if not changes:
        return list(inputs)
    original, new = first = next(iter(changes.values()))

    def marked(x: InputBinding) -> InputBinding:
        if changes.get(x.name) == first:
            return x._replace(batch_axis=axes[x.name], original_batch=original)
        size = x.shape[axes[x.name]] if x.name in axes and x.name in named_batches and x.name not in changes else 0
        is_alike = size == new or (new is None and isinstance(size, Range))
        return x._replace(batch_axis=axes[x.name]) if is_alike else x

    return list(map(marked, inputs))


def surely_has_a_batch(binding: InputBinding) -> bool:
    """Where the first axis is one, or the layout says which."""
    return bool(binding.source_layout) or len(binding.shape) >= _IMAGE_RANK


def _may_be_batch(binding: InputBinding, axis: int) -> bool:
    is_opened = axis in binding.opened and len(binding.shape) > 1
    return is_opened or surely_has_a_batch(binding) or binding.changed[axis] == 1


def _batch_axis(binding: InputBinding) -> int | None:
    layout = binding.source_layout
    if binding.value is not None or not binding.shape or (layout and "N" not in layout):
        return None
    return layout.index("N") if layout else 0


def _resized(binding: InputBinding, batch: Size) -> InputBinding:
    if (axis := _batch_axis(binding)) is None:
        return binding
    original = binding.shape[axis]
    return binding._replace(
        shape=(*binding.shape[:axis], batch, *binding.shape[axis + 1 :]),
        batch_axis=axis,
        original_batch=original if isinstance(original, int) else None,
    )
