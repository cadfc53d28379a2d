"""Finds the batch axis of each input, and sets its size."""

from __future__ import annotations

from collections.abc import Sequence

from mo.core.errors import UsageError
from mo.front.interface import InputBinding
from mo.options.grammar.basic import quoted


def with_batch(inputs: Sequence[InputBinding], batch: int) -> list[InputBinding]:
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


def _resized(binding: InputBinding, batch: int) -> InputBinding:
    layout = binding.source_layout
    if binding.value is not None or not binding.shape or (layout and "N" not in layout):
        return binding
    axis = layout.index("N") if layout else 0
    original = binding.shape[axis]
    return binding._replace(
        shape=(*binding.shape[:axis], batch, *binding.shape[axis + 1 :]),
        batch_axis=axis,
        original_batch=original if isinstance(original, int) else None,
    )
