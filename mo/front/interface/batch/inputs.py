"""Finds the batch axis of each input, and sets its size."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from mo.core.errors import UsageError
from mo.front.interface import InputBinding
from mo.options.grammar.basic import quoted
from mo.options.grammar.shapes import Size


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


def with_opened_batch(inputs: Sequence[InputBinding], named_batches: Collection[str]) -> list[InputBinding]:
    """Marks the batch axes that a shape has opened, and with them those that the model has open under that name."""
    opened = {x.name: x.opened.get(axis) for x in inputs if (axis := _batch_axis(x)) is not None and _may_be_batch(x)}
    if (original := next(filter(None, opened.values()), None)) is None:
        return list(inputs)
    return [
        x._replace(batch_axis=axis, original_batch=opened.get(x.name))
        if (axis := _batch_axis(x)) is not None
        and (opened.get(x.name) == original or (x.name in named_batches and not isinstance(x.shape[axis], int)))
        else x
        for x in inputs
    ]


def _may_be_batch(binding: InputBinding) -> bool:
    return len(binding.shape) > 1 or bool(binding.source_layout) or binding.opened.get(0) == 1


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
