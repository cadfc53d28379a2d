"""The inputs that a user gives, and what the options make of them on their way to the ONNX model."""

from __future__ import annotations

import os
import zipfile
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from mo.core.dtype import BY_NAME, Array, string
from mo.core.errors import UsageError, did_you_mean
from mo.front.interface import InputBinding
from mo.options.grammar.preprocessing import Axes
from mo.options.grammar.shapes import Range, Sizes, format_sizes
from mo.verification.frames import image_of_frame

Inputs: TypeAlias = str | os.PathLike[str] | Mapping[str, Any]


def read_inputs(inputs: Inputs) -> dict[str, Array]:
    if isinstance(inputs, Mapping):
        return {name: np.asarray(value) for name, value in inputs.items()}
    try:
        with open(inputs, "rb") as file:
            return dict(np.lib.npyio.NpzFile(file))
    except (OSError, ValueError, EOFError, zipfile.BadZipFile) as error:
        raise UsageError(
            f"Cannot read the inputs '{inputs}': {getattr(error, 'strerror', None) or error}",
            "Save arrays of numbers under the inputs' names: numpy.savez('inputs.npz', **arrays)",
        ) from error


def checked(given: Mapping[str, Array], bindings: Sequence[InputBinding]) -> dict[str, Array]:
    """An array of the right type and shape for each of these inputs. Arrays for other names are left out."""
    feeds = {}
    for binding in bindings:
        name, shape = binding.name, ir_shape(binding)
        if (array := given.get(name, given.get(binding.alias))) is None:
            raise UsageError(
                f"The inputs to verify with lack '{name}'",
                did_you_mean(name, given) or f"They have: {', '.join(given) or 'nothing'}",
            )
        if array.ndim != len(shape) or not all(map(_admits, shape, array.shape)):
            raise UsageError(
                f"The array for '{name}' has the shape {list(array.shape)}, but the IR takes {format_sizes(shape)}",
                "Give the inputs as the IR takes them, after any change of size or layout",
            )
        dtype = BY_NAME[binding.type]
        if dtype is string and array.dtype.kind in "UO":
            feeds[name] = array.astype(object)
            continue
        if (
            dtype is string
            or array.dtype.kind not in "biufV"
            or not (dtype.is_float or np.array_equal(array.astype(dtype.numpy), array))
        ):
            raise UsageError(f"The values for '{name}' are {array.dtype}, and do not fit the IR's type {dtype}")
        feeds[name] = array.astype(dtype.numpy)
    return feeds


def ir_shape(binding: InputBinding) -> Sizes:
    order = axis_order(binding.source_layout, binding.target_layout)
    return tuple(binding.fed_shape[axis] for axis in order) if order else binding.fed_shape


def axis_order(old: Axes | None, new: Axes | None) -> list[int] | None:
    """The transposition between two layouts. Axes without a label keep their order."""
    if old is None or new is None:
        return None
    places: dict[str, list[int]] = {}
    for axis, label in enumerate(old):
        places.setdefault(label, []).append(axis)
    return [places[label].pop(0) for label in new]


def as_the_model_sees(binding: InputBinding, array: Array | None) -> Array:
    """An input that the IR lacks is frozen, or else is a state, which starts at zero."""
    dtype = BY_NAME[binding.model_type].numpy
    if array is None:
        sizes = [size.lower if isinstance(size, Range) else size for size in binding.shape]
        return np.zeros(sizes, dtype) if binding.value is None else np.array(binding.value, dtype).reshape(sizes)
    if order := axis_order(binding.target_layout, binding.source_layout):
        array = array.transpose(order)
    array = (image_of_frame(binding, binding.frame, array) if binding.frame else array).astype(dtype)
    if binding.reverses_channels:
        array = np.flip(array, binding.channel_axis)
    per_channel = [-1 if axis == binding.channel_axis else 1 for axis in range(array.ndim)]
    if binding.mean:
        array = array - np.reshape(binding.mean, per_channel)
    if binding.scale:
        array = array / np.reshape(binding.scale, per_channel)
    return np.array(array, dtype, order="C")


def _admits(size: int | Range, actual: int) -> bool:
    return size == actual if isinstance(size, int) else size.lower <= actual <= (size.upper or actual)
