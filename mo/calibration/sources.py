"""Tells the kinds of calibration data apart."""

from __future__ import annotations

from importlib.util import find_spec
from pathlib import Path

from mo.calibration.data import ArrayFiles, Samples, StackedArrays
from mo.calibration.images import Images
from mo.calibration.text import Text
from mo.core.errors import UsageError
from mo.front.interface import InputBinding
from mo.options.conversion import Options
from mo.options.grammar.compression import data_files

_IMAGES = (".jpg", ".jpeg", ".png", ".bmp", ".webp", ".tif", ".tiff", ".gif", ".ppm", ".pgm")
_KINDS = "Give an .npz file, a folder of .npz files, a folder of images, or for a language model a text file"


def open_samples(options: Options, inputs: list[InputBinding], model_folder: Path | None) -> Samples:
    """Only the names of files are looked at."""
    place = Path(options.calibration or "").absolute()
    if not place.exists():
        raise UsageError(f"--calibration: '{place}' does not exist", _KINDS)
    if not inputs:
        raise UsageError("--calibration: the model has no inputs to feed")
    if not place.is_dir():
        if place.suffix.lower() == ".npz":
            return StackedArrays(place, inputs)
        if place.suffix.lower() in (*_IMAGES, ".npy"):
            raise UsageError(f"--calibration: '{place}' is a single image or array", _KINDS)
        require_packages("Calibrating on text", "tokenizers")
        folder = Path(options.tokenizer) if options.tokenizer else model_folder
        return Text(place, inputs, folder / "tokenizer.json" if folder else None)
    files = data_files(place)
    arrays, images = ([file for file in files if file.suffix.lower() in kind] for kind in ((".npz",), _IMAGES))
    if bool(arrays) == bool(images):
        held = "both .npz files and images" if arrays else "no .npz files and no images"
        raise UsageError(f"--calibration: the folder '{place}' has {held}", _KINDS)
    if arrays:
        return ArrayFiles(place, inputs, arrays)
    require_packages("Calibrating on images", "PIL")
    return Images(place, inputs, images, bool(options.scale or options.scale_values or options.mean_values))


def require_packages(purpose: str, *modules: str) -> None:
    if missing := [{"PIL": "pillow"}.get(module, module) for module in modules if find_spec(module) is None]:
        raise UsageError(
            f"{purpose} needs {' and '.join(missing)}",
            f"Install the extra 'quantize', or run: pip install {' '.join(missing)}",
        )
