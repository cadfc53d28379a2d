"""Settles which inputs take camera frames, and how each frame becomes the model's image."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from mo.core import dtype as dtypes
from mo.core.errors import UsageError
from mo.front.interface import Frame, InputBinding
from mo.front.interface.preprocess.evidence import first_convolutions
from mo.front.interface.preprocess.pairing import is_float, paired
from mo.front.onnx.loader import SourceGraph
from mo.graph.context import Context
from mo.options.grammar.basic import quoted
from mo.options.grammar.frames import PerInput
from mo.options.grammar.preprocessing import Axes
from mo.options.grammar.shapes import Range, Sizes, format_frame, format_sizes

_GREY = 114.0  # what YOLO models are trained with
_UPRIGHT_VIDEO = {(640, 480), (1280, 720), (1920, 1080), (2560, 1440), (3840, 2160)}  # as people say them, width first
_MAX_RANK = 5


def with_frames(source: SourceGraph, inputs: Sequence[InputBinding], context: Context) -> list[InputBinding]:
    options, result = context.options, list(inputs)
    layouts = [_image_layout(source, binding) for binding in inputs]
    images = [n for n, layout in enumerate(layouts) if layout and _looks_like_an_image(inputs[n], layout)]
    sizes = _assigned("--frame_size", options.frame_size, inputs, images, layouts)
    formats = _assigned("--frame_format", options.frame_format, inputs, list(sizes) or images, layouts)
    resizes = _assigned("--resize", options.resize, inputs, list(sizes))
    padded = [place for place, resize in resizes.items() if resize == "letterbox"]
    pads = _assigned("--pad_value", [PerInput(*group) for group in options.pad_value], inputs, padded)
    for flag, places, fitting, needed in (
        ("--resize", resizes, sizes, "--frame_size"),
        ("--pad_value", pads, padded, "--resize letterbox"),
    ):
        if stray := [inputs[place].name for place in places if place not in fitting]:
            raise UsageError(f"{flag}: '{stray[0]}' has no {needed}", "Give it one, or leave it out here")
    typed = {spec.name for spec in options.input if spec.type not in (None, "u8")}
    for place in sorted({*sizes, *formats}):
        binding = _as_image(inputs[place], layouts[place])
        frame = Frame(sizes.get(place, binding.image_size))
        if place in sizes:
            frame = _with_resize(binding, frame, resizes.get(place), pads.get(place), context)
        if place in formats:
            frame = frame._replace(format=formats[place])
            binding = _decoding(binding, frame, binding.alias in typed)
        result[place] = binding._replace(frame=frame)
        is_in_pixels = binding.type[0] in "iu" or options.scale or options.scale_values or options.mean_values
        if frame.pad and place not in pads and not is_in_pixels:
            context.warn(
                f"'{binding.name}' is padded with {_GREY:g}, which suits pixels from 0 to 255. If the model takes 0 "
                f"to 1, feed such pixels and give --scale 255, or give --pad_value {_GREY / 255:.3f}"
            )
    return result


def _assigned(
    flag: str,
    items: Sequence[PerInput],
    inputs: Sequence[InputBinding],
    candidates: Sequence[int],
    layouts: Sequence[Axes | None] = (),
) -> dict[int, Any]:
    """Each setting, by the place of its input. With `layouts`, one item serves only images of one size."""
    if not items or items[0].name is not None:
        return dict(zip(paired(flag, [item.name for item in items], inputs), (item.value for item in items)))
    shapes = {tuple(inputs[n].shape[(layouts[n] or ()).index(side)] for side in "HW") for n in candidates if layouts}
    if len(items) == len(candidates) or (len(items) == 1 and candidates and len(shapes) < 2):
        return {place: items[n % len(items)].value for n, place in enumerate(candidates)}
    if not candidates:
        shown = quoted([f"{x.name}{format_sizes(x.shape)}" for x in inputs if x.value is None])
        raise UsageError(
            f"{flag}: none of the inputs ({shown}) shows that it is an image",
            "Label its axes with --layout, as in --layout 'NAME(nchw)'",
        )
    names = quoted([inputs[place].name for place in candidates])
    raise UsageError(
        f"{flag} has {len(items)} item{'s' * (len(items) > 1)} for the images {names}",
        "Give one for each, or put the input's name before each, as in 'NAME(...)'",
    )


def _image_layout(source: SourceGraph, binding: InputBinding) -> Axes | None:
    """The layout that is given, or else that the first convolution or a few channels show."""
    given, shape = binding.source_layout, binding.shape
    if binding.value is not None or (given and {"H", "W"} <= set(given)):
        return given
    if len(shape) not in (3, 4) or (given and any(label not in ("N", "C") and label[0] != "?" for label in given)):
        return None
    choices = {len(shape) - 3: tuple("NCHW")[-len(shape) :], len(shape) - 1: ("N", "H", "W", "C")[-len(shape) :]}
    for axes in (
        {given.index("C")} if given and "C" in given else set(),
        {axis for _, axis in first_convolutions(source, binding)} if len(shape) == 4 else set(),
        *({axis for axis in choices if shape[axis] == count} for count in (3, 1, 4)),
    ):
        if axes:
            return choices.get(axes.pop()) if len(axes) == 1 else None
    return None


def _looks_like_an_image(binding: InputBinding, layout: Axes) -> bool:
    has_colours = "C" in layout and binding.shape[layout.index("C")] == 3
    is_signal = is_float(binding) or binding.model_type == "u8"
    return binding.value is None and (has_colours or (is_signal and (len(layout) > 3 or bool(binding.source_layout))))


def _as_image(binding: InputBinding, layout: Axes | None) -> InputBinding:
    if layout is None:
        raise UsageError(
            f"It is not clear which axes of '{binding.name}' {format_sizes(binding.shape)} are its height and width",
            f"Label them with --layout, as in --layout '{binding.name}(nchw)'",
        )
    if "boolean" in (binding.model_type, binding.type) or len(layout) > _MAX_RANK:
        raise UsageError(f"'{binding.name}' cannot take frames: it must hold numbers, on at most {_MAX_RANK} axes")
    labels = dict(zip(binding.source_layout or (), layout))
    target = binding.target_layout and tuple(labels[label] for label in binding.target_layout)
    return binding._replace(source_layout=layout, target_layout=target)


def _with_resize(
    binding: InputBinding, frame: Frame, resize: str | None, pad: tuple[float, ...] | None, context: Context
) -> Frame:
    size, name = binding.image_size, binding.name
    if not all(isinstance(side, int) for side in size):
        raise UsageError(
            f"--frame_size: the model takes '{name}' at any size, {format_sizes(binding.shape)}, so none is set to "
            "resize frames to",
            "Give the size that the model is to run at with --input_shape or --dims",
        )
    if (context.target.static_shapes or context.target.bounded_shapes) and Range in map(type, frame.size):
        raise UsageError(
            f"--frame_size: {context.target} cannot resize frames of a size that varies",
            "Give the camera's size, as in --frame_size 720x1280, and convert once for each camera",
        )
    if frame.size in _UPRIGHT_VIDEO:
        context.warn(f"--frame_size has the height first, so frames of {format_frame(frame.size)} stand upright")
    if frame.size == size:
        return frame
    if resize is None and not _is_in_proportion(frame.size, size):
        raise UsageError(
            f"--frame_size: frames of {format_frame(frame.size)} are not in the proportions of '{name}', "
            f"{format_frame(size)}",
            "Say how they are to fit, as the model was trained: --resize letterbox, stretch or crop",
        )
    pad = pad or (_GREY,) if resize == "letterbox" else ()
    _check_pad(binding, pad)
    return frame._replace(resize=resize or "stretch", pad=pad)


def _is_in_proportion(a: Sizes, b: Sizes) -> bool:
    sides = [side for side in (*a, *b) if isinstance(side, int)]
    return len(sides) == 4 and sides[0] * sides[3] == sides[1] * sides[2]


def _check_pad(binding: InputBinding, pad: Sequence[float]) -> None:
    dtype = dtypes.BY_NAME[binding.model_type]
    if len(pad) > 1 and len(pad) != _channels(binding):
        raise UsageError(
            f"--pad_value has {len(pad)} numbers, but '{binding.name}' is {format_sizes(binding.shape)}",
            "Give one number for each channel, or one for all",
        )
    for number in pad:
        if not max(dtype.limits[0], dtypes.f32.limits[0]) <= number <= min(dtype.limits[1], dtypes.f32.limits[1]):
            raise UsageError(f"--pad_value: {number:g} does not fit '{binding.name}', whose type is {dtype}")


def _channels(binding: InputBinding) -> int | Range | None:
    layout = binding.source_layout or ()
    return binding.shape[layout.index("C")] if "C" in layout else None


def _decoding(binding: InputBinding, frame: Frame, has_other_type: bool) -> InputBinding:
    """The buffer is u8, with one channel, which by default is last."""
    layout, name, channels = binding.source_layout or (), binding.name, _channels(binding)
    if has_other_type:
        raise UsageError(
            f"--frame_format: a buffer in {frame.format} is u8", f"Leave the type of '{name}' out of --input"
        )
    if channels not in (1, 3) or len(layout) > 4 or binding.model_type == "i8":
        raise UsageError(
            f"--frame_format: '{name}' is {binding.model_type}{format_sizes(binding.shape)}, "
            "and not an image of 1 or 3 channels that holds pixels up to 255",
            "Fix the number of channels with --input, or label their axis C with --layout",
        )
    if any(isinstance(side, int) and side % 2 for side in frame.size):
        raise UsageError(
            f"--frame_format: a frame in {frame.format} has even sides, and not {format_frame(frame.size)}",
            "Give the size that the decoder delivers with --frame_size",
        )
    target = binding.target_layout or (*(label for label in layout if label not in ("H", "W", "C")), "H", "W", "C")
    if target.index("H") > target.index("W"):
        raise UsageError(f"--frame_format: a buffer has its rows first, but the target layout of '{name}' has not")
    return binding._replace(type="u8", target_layout=target)
