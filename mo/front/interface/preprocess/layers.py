"""The operations that a binding stands for. The linear pass later folds them into weights where that is exact."""

from __future__ import annotations

from collections.abc import Sequence

from mo import ops
from mo.core import dtype as dtypes
from mo.core.dim import Dim
from mo.core.errors import Origin
from mo.core.shape import TensorType
from mo.front.interface import InputBinding, OutputBinding
from mo.front.interface.preprocess.layouts import format_layout, order
from mo.graph.builder import current_builder
from mo.graph.node import Value


def adapted_input(binding: InputBinding, shape: Sequence[Dim]) -> Value:
    """Adds the IR's input, and gives it as the model takes it. `shape` is in the model's layout."""
    builder = current_builder()
    source = binding.source_layout or ()
    target = binding.target_layout or source
    if binding.frame:
        from mo.front.interface.preprocess.frame_layers import frame_as_image, frame_shape

        shape = frame_shape(binding, shape)
    outer_shape = [shape[axis] for axis in order(source, target)] if source else shape
    x = builder.parameter(TensorType(dtypes.BY_NAME[binding.type], tuple(outer_shape)), binding.name)
    if target:
        x.node.attrs = {**x.node.attrs, "layout": format_layout(target)}
    caller, builder.origin = builder.origin, Origin(f"{binding.name}/preprocessing", "Preprocessing")
    x = frame_as_image(x, binding, binding.frame) if binding.frame else ops.cast(x, dtypes.BY_NAME[binding.model_type])
    if source != target and not binding.frame:
        x = ops.transpose(x, order(target, source))
    if binding.reverses_channels:
        x = ops.gather(x, [2, 1, 0], binding.channel_axis)
    if any(binding.mean):
        x = x - _per_channel(binding.mean, x, binding.channel_axis)
    if any(divisor != 1 for divisor in binding.scale):
        x = x / _per_channel(binding.scale, x, binding.channel_axis)
    builder.origin = caller
    return x


def add_adapted_output(binding: OutputBinding, value: Value) -> None:
    builder = current_builder()
    source, target = binding.source_layout, binding.target_layout
    if source and target:
        caller, builder.origin = builder.origin, Origin(f"{binding.name}/layout", "Postprocessing")
        value = ops.transpose(value, order(source, target))
        builder.origin = caller
    result = builder.result(value, binding.name)
    if layout := target or source:
        result.attrs = {**result.attrs, "layout": format_layout(layout)}


def _per_channel(numbers: Sequence[float], x: Value, axis: int | None) -> Value:
    if axis is None or len(numbers) == 1:
        return ops.const(numbers[0], x.dtype)
    return ops.along_axis(ops.const(list(numbers), x.dtype), axis, x.rank)
