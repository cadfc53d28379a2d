"""What the frame options make of a camera frame, in NumPy: the reference for the layers that do it in the IR."""

from __future__ import annotations

from fractions import Fraction

import numpy as np

from mo.core.dtype import BY_NAME, Array
from mo.core.errors import UsageError
from mo.front.interface import Frame, InputBinding


def image_of_frame(binding: InputBinding, frame: Frame, array: Array) -> Array:
    """Both are in the model's layout."""
    layout = binding.source_layout or ()
    axes = [layout.index(label) for label in "HWC" if label in layout]
    image = np.moveaxis(array.astype(np.float64), axes, range(len(axes)))
    if frame.format:
        image = _decoded(binding, frame.format, image[:, :, 0])
    if frame.resize:
        height, width = (side for side in binding.image_size if isinstance(side, int))
        image = _fitted(image, height, width, frame.resize, frame.pad[:: -1 if binding.reverses_channels else 1])
    image = np.moveaxis(image, range(len(axes)), axes)
    return image if BY_NAME[binding.model_type].is_float else np.floor(image + 0.5)


def _decoded(binding: InputBinding, format: str, buffer: Array) -> Array:
    """From [rows, width, ...] to [height, width, channels, ...]."""
    (rows, width), rest = buffer.shape[:2], buffer.shape[2:]
    if rows % 3 or width % 2:
        raise UsageError(
            f"The array for '{binding.name}' has {rows} rows of {width}, and so is no frame in {format}",
            "Give a buffer of height * 3 / 2 rows, for an even height and width",
        )
    height = rows // 3 * 2
    luma, chroma = buffer[:height], buffer[height:]
    if binding.shape[(binding.source_layout or ()).index("C")] == 1:
        return luma[:, :, None]
    if format == "nv12":
        planes = np.moveaxis(chroma.reshape(height // 2, width // 2, 2, *rest), 2, 0)
    else:
        planes = chroma.reshape(2, height // 2, width // 2, *rest)
    y, (u, v) = 1.164 * np.maximum(luma - 16, 0), planes.repeat(2, 1).repeat(2, 2) - 128
    return np.stack([y + 1.596 * v, y - 0.391 * u - 0.813 * v, y + 2.018 * u], 2).clip(0, 255)


def _fitted(image: Array, height: int, width: int, resize: str, pad: tuple[float, ...]) -> Array:
    if resize == "stretch":
        return _resized(image, height, width)
    ratio = (min if resize == "letterbox" else max)(Fraction(height, image.shape[0]), Fraction(width, image.shape[1]))
    rows, columns = (max(round(side * ratio), 1) for side in image.shape[:2])
    image, top, left = _resized(image, rows, columns), abs(height - rows) // 2, abs(width - columns) // 2
    if resize == "crop":
        return image[top : top + height, left : left + width]
    colour = np.reshape(pad, (-1, *[1] * (image.ndim - 3)))
    canvas: Array = np.full((height, width, *image.shape[2:]), colour)
    canvas[top : top + rows, left : left + columns] = image
    return canvas


def _resized(image: Array, *sides: int) -> Array:
    """Bilinear between the pixels' centres."""
    for side in sides:
        places = ((np.arange(side) + 0.5) * len(image) / side - 0.5).clip(0, len(image) - 1)
        below = places.astype(np.int64)
        share = (places - below).reshape(-1, *[1] * (image.ndim - 1))
        image = (image[below] * (1 - share) + image[np.minimum(below + 1, len(image) - 1)] * share).swapaxes(0, 1)
    return image
