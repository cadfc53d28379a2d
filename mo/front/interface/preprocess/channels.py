"""Settles each input's mean, scale and channel order, and the axis that they run along."""

from __future__ import annotations

from collections.abc import Collection, Sequence

import numpy as np

from mo.core import dtype as dtypes
from mo.core.errors import UsageError
from mo.front.interface import InputBinding
from mo.front.interface.preprocess.pairing import is_float, paired
from mo.graph.context import Context
from mo.options.grammar.basic import quoted
from mo.options.grammar.shapes import Range, format_sizes

_COLOURS = 3


def with_channels(inputs: Sequence[InputBinding], convolved: Collection[str], context: Context) -> list[InputBinding]:
    """`convolved` names the inputs that go straight into a convolution, and so have their channels on axis 1."""
    options, result = context.options, list(inputs)
    for flag, groups in (("--mean_values", options.mean_values), ("--scale_values", options.scale_values)):
        for place, (_, values) in zip(paired(flag, [group.name for group in groups], result), groups):
            _check_numbers(flag, binding := result[place], values)
            if len(values) > 1:
                binding = _with_channel_axis(flag, binding, len(values), binding.name in convolved)
            result[place] = binding._replace(mean=values) if "mean" in flag else binding._replace(scale=values)
    if options.scale is not None:
        result = _scaled(result, options.scale, context)
    if options.reverse_input_channels:
        result = _reversed(result, convolved)
    return result


def _scaled(inputs: Sequence[InputBinding], scale: float, context: Context) -> list[InputBinding]:
    chosen = [binding for binding in inputs if _is_original(binding) and is_float(binding)]
    if not chosen:
        context.warn("--scale has no effect: none of the model's own float inputs is left. Use --scale_values at a cut")
    elif abs(scale) < 1:
        context.warn(f"--scale divides, so {scale:g} enlarges the input. To multiply by it, give {1 / scale:g}")
    for binding in chosen:
        _check_numbers("--scale", binding, [scale])
    return [binding._replace(scale=(scale,)) if binding in chosen else binding for binding in inputs]


def _reversed(inputs: Sequence[InputBinding], convolved: Collection[str]) -> list[InputBinding]:
    flag, result = "--reverse_input_channels", list(inputs)
    for place, binding in enumerate(inputs):
        axes = _channel_axes(binding, _COLOURS, binding.name in convolved)
        if _is_image(binding) and any(binding.shape[axis] == _COLOURS for axis in axes):
            binding = _with_channel_axis(flag, binding, _COLOURS, binding.name in convolved)
            result[place] = binding._replace(reverses_channels=True)
    if result == list(inputs):
        shapes = quoted([f"{binding.name}{format_sizes(binding.shape)}" for binding in inputs if _is_original(binding)])
        raise UsageError(
            f"{flag}: none of the model's own inputs ({shapes}) is an image with 3 channels",
            "Fix the number of channels with --input, or label their axis C with --layout",
        )
    return result


def _is_original(binding: InputBinding) -> bool:
    return not binding.is_cut and binding.value is None


def _is_image(binding: InputBinding) -> bool:
    if binding.source_layout:
        return _is_original(binding) and "C" in binding.source_layout
    return _is_original(binding) and len(binding.shape) >= 3 and (is_float(binding) or binding.model_type == "u8")


def _channel_axes(binding: InputBinding, count: int, is_convolved: bool) -> list[int]:
    """The axes that may be meant by `count` channels."""
    layout, shape = binding.source_layout, binding.shape
    if layout and "C" in layout:
        return [layout.index("C")]
    if binding.channel_axis is not None or is_convolved:
        return [1 if binding.channel_axis is None else binding.channel_axis]
    axes = [axis for axis, size in enumerate(shape) if size == count and axis != binding.batch_axis]
    if layout:
        return [axis for axis in axes if layout[axis][0] == "?"]
    return [axis for axis in axes if axis > 0 or len(shape) in (1, 3)]  # only CHW has no batch axis in front


def _with_channel_axis(flag: str, binding: InputBinding, count: int, is_convolved: bool) -> InputBinding:
    """A number of channels that was open is now fixed."""
    axes, shape = _channel_axes(binding, count, is_convolved), binding.shape
    described = f"'{binding.name}' {format_sizes(shape)}"
    if len(axes) != 1:
        raise UsageError(
            f"{flag}: {'several axes' if axes else 'no axis'} of {described} can be its {count} channels",
            "Give one number for each channel, and label their axis C with --layout, as in --layout nchw",
        )
    (axis,) = axes
    if not (size.admits(count) if isinstance(size := shape[axis], Range) else size == count):
        raise UsageError(
            f"{flag} has {count} numbers, but {described} has {format_sizes((size,))[1:-1]} channels, on axis {axis}",
            "Give one number for each channel, or one for all",
        )
    return binding._replace(channel_axis=axis, shape=(*shape[:axis], count, *shape[axis + 1 :]))


def _check_numbers(flag: str, binding: InputBinding, values: Sequence[float]) -> None:
    dtype = dtypes.BY_NAME[binding.model_type]
    if not dtype.is_float:
        raise UsageError(
            f"{flag}: the model takes '{binding.name}' as {dtype}, and not as floats",
            "Cut the model behind its own conversion to floats with --input",
        )
    for number in values:
        if abs(number) > dtype.limits[1] or (flag != "--mean_values" and np.array(number, dtype.numpy) == 0):
            raise UsageError(f"{flag}: {number:g} does not fit '{binding.name}', whose type is {dtype}")
