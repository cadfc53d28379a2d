"""A folder of images as samples. They are fed as a camera's frames would be, and the IR preprocesses them."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from mo.calibration.data import Samples, fitting_size
from mo.core.dtype import Array
from mo.core.errors import UsageError
from mo.front.interface import InputBinding
from mo.options.grammar.basic import quoted
from mo.options.grammar.shapes import format_sizes
from mo.verification.feeds import ir_shape

_MODES = {1: "L", 3: "RGB", 4: "RGBA"}
_YUV_OF_RGB = np.array([[0.257, 0.504, 0.098], [-0.148, -0.291, 0.439], [0.439, -0.368, -0.071]])  # BT.601
_YUV_OF_BLACK = np.array([16, 128, 128])


class Images(Samples):
    def __init__(self, place: Path, inputs: Sequence[InputBinding], files: Sequence[Path], is_scaled: bool) -> None:
        """`is_scaled` says that the options tell how pixels become the model's numbers."""
        super().__init__(place, inputs)
        if len(inputs) != 1:
            raise UsageError(
                f"--calibration '{place}' has images, but the model has the inputs {quoted([x.name for x in inputs])}",
                "Give .npz data, or freeze all but the image with --freeze_placeholder_with_value",
            )
        self._input, self._files = (binding := inputs[0]), files
        self._labels = _labels(binding)
        if "f" in binding.type and not is_scaled:
            raise UsageError(
                f"--calibration '{place}' has images, but nothing says what numbers '{binding.name}' takes for pixels",
                "Give the model's --mean_values and --scale_values, or --scale 255, or --scale 1 if it takes 0 to 255",
            )
        self._sizes = dict(zip(self._labels, ir_shape(binding)))
        self._batch = fitting_size(self._sizes.get("N", 1), 1)

    def __len__(self) -> int:
        return -(-len(self._files) // self._batch)

    def __getitem__(self, number: int) -> dict[str, Array]:
        files = [self._files[(number * self._batch + place) % len(self._files)] for place in range(self._batch)]
        first = self._pixels(files[0])
        batch = np.stack([first, *(self._pixels(file, first.shape[:2]) for file in files[1:])])
        if frame_format := self._input.frame and self._input.frame.format:
            batch = np.stack([_as_yuv(pixels, frame_format) for pixels in batch])
        elif self._input.reverses_channels:
            batch = batch[..., ::-1]
        unused = tuple(axis for axis, label in enumerate("NHWC") if label not in self._labels)
        order = [label for label in "NHWC" if label in self._labels]
        return self._checked(
            {self._input.name: batch.squeeze(unused).transpose([*map(order.index, self._labels)])}, files[0]
        )

    def _pixels(self, file: Path, size: Sequence[int] = ()) -> Array:
        """[height, width, channels], stretched to a size that the IR takes."""
        from PIL import Image, ImageOps

        frame = self._input.frame
        is_yuv = bool(frame and frame.format)
        try:
            with Image.open(file) as stored:
                image = ImageOps.exif_transpose(stored).convert(
                    _MODES[3 if is_yuv else fitting_size(self._sizes.get("C", 1), 3)]
                )
        except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
            raise UsageError(
                f"--calibration: cannot read the image '{file}': {error}", "Replace or remove it"
            ) from None
        sides = frame.size if frame else (self._sizes["H"], self._sizes["W"])
        height, width = size or map(fitting_size, sides, (image.height, image.width))
        if is_yuv:
            height, width = height + height % 2, width + width % 2
        return np.asarray(image.resize((width, height), Image.Resampling.BILINEAR)).reshape(height, width, -1)


def _labels(binding: InputBinding) -> str:
    """Of the IR's axes: those that a layout gives, or else that the few channels show."""
    shape, given = ir_shape(binding), binding.target_layout or binding.source_layout or ()
    if {"H", "W"} <= set(given) <= set("NHWC"):
        choices = ["".join(given)]
    else:
        choices = [labels for labels in ("NCHW", "NHWC", "CHW", "HWC", "HW") if len(labels) == len(shape)]
    fitting = [labels for labels in choices if "C" not in labels or fitting_size(shape[labels.index("C")], 3) in _MODES]
    fixed = [labels for labels in fitting if "C" not in labels or isinstance(shape[labels.index("C")], int)]
    if len(found := fixed or fitting) != 1 or (len(shape) == 2 and not given):
        raise UsageError(
            f"--calibration has images, but '{binding.name}' {format_sizes(shape)} does not show how it takes one",
            "Label its axes with --layout, as in --layout nchw, or give .npz data",
        )
    return found[0]


def _as_yuv(pixels: Array, frame_format: str) -> Array:
    """[height * 3 / 2, width, 1], as a video decoder gives it."""
    height, width, _ = pixels.shape
    yuv = pixels @ _YUV_OF_RGB.T + _YUV_OF_BLACK
    chroma = yuv[..., 1:].reshape(height // 2, 2, width // 2, 2, 2).mean(axis=(1, 3))
    planes = chroma if frame_format == "nv12" else chroma.transpose(2, 0, 1)
    return np.asarray(np.rint(np.concatenate([yuv[..., 0].ravel(), planes.ravel()])), np.uint8).reshape(-1, width, 1)
