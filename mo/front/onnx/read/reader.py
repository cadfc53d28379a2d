"""From whatever the user gave to a parsed model whose weights are still unread."""

from __future__ import annotations

import io
import os
from pathlib import Path
from typing import IO, NamedTuple, TypeAlias

from google.protobuf.message import DecodeError

from mo.core.errors import InvalidModelError, UsageError, did_you_mean
from mo.core.storage import FileStorage, MemoryStorage, Storage
from mo.front.onnx.read.schema import pb
from mo.front.onnx.read.tensors import TensorReader
from mo.front.onnx.read.wire import damaged, too_deep, without_weights
from mo.options.grammar.basic import quoted

ModelSource: TypeAlias = "str | os.PathLike[str] | bytes | bytearray | memoryview | IO[bytes] | pb.ModelProto"

_TEXT_SUFFIXES = {
    **dict.fromkeys((".onnxtxt", ".onnxtext"), "ONNX's text syntax"),
    **dict.fromkeys((".textproto", ".prototxt", ".pbtxt", ".txtpb"), "protobuf text"),
    **dict.fromkeys((".json", ".onnxjson"), "JSON"),
}


class OnnxModel(NamedTuple):
    proto: pb.ModelProto
    tensors: TensorReader
    path: Path | None = None


def load_onnx_model(source: ModelSource | OnnxModel) -> OnnxModel:
    if isinstance(source, OnnxModel):
        return source
    if isinstance(source, pb.ModelProto):
        if not source.HasField("graph"):
            raise InvalidModelError("The ModelProto has no graph")
        return OnnxModel(source, TensorReader(None))
    storage = _open(source)
    try:
        return _read(storage)
    except InvalidModelError:
        TensorReader(storage).release()
        raise


def _read(storage: Storage) -> OnnxModel:
    path = storage.path if isinstance(storage, FileStorage) else None
    label = f"'{path.name}'" if path else "The data given"
    if not storage.size:
        raise InvalidModelError(f"{label} is empty", "Download or export the model again")
    if path and path.suffix.lower() in _TEXT_SUFFIXES:
        from mo.front.onnx.read.text_formats import parse_text

        return OnnxModel(parse_text(storage, _TEXT_SUFFIXES[path.suffix.lower()], label), TensorReader(storage), path)
    try:
        return OnnxModel(_parse(storage), TensorReader(storage), path)
    except InvalidModelError as error:
        from mo.front.onnx.read.sniff_format import sniff_format

        raise sniff_format(storage, label) or error from None


def _parse(storage: Storage) -> pb.ModelProto:
    proto = pb.ModelProto()
    try:
        proto.ParseFromString(without_weights(storage))
    except DecodeError as error:
        raise too_deep() if "depth" in str(error).lower() else damaged(str(error)) from error
    if not proto.HasField("graph"):
        raise damaged("it has no graph")
    return proto


def _open(source: ModelSource) -> Storage:
    if isinstance(source, str | os.PathLike):
        return _open_path(os.fsdecode(source))
    if isinstance(source, io.TextIOBase):
        raise UsageError("The model's file is open as text", "Open it with the mode 'rb', or give its path")
    try:
        if isinstance(source, io.BufferedReader | io.FileIO) and _is_whole_file(source):
            return _open_path(source.name)
        data = source.read() if hasattr(source, "read") else source
    except (OSError, ValueError) as error:
        raise UsageError(f"Cannot read the model's file: {error}", "Give one that is open for reading") from error
    if not isinstance(data, bytes | bytearray | memoryview):
        raise UsageError(
            f"Cannot convert a {type(source).__name__}", "Give a path, bytes, a binary file or an onnx.ModelProto"
        )
    return MemoryStorage(bytes(data))


def _is_whole_file(file: io.BufferedReader | io.FileIO) -> bool:
    """Then its weights can stay on disk, and its external data can be found."""
    if not isinstance(file.name, str) or not os.path.isfile(file.name):
        return False
    return os.path.samestat(os.fstat(file.fileno()), os.stat(file.name)) and file.tell() == 0


def _open_path(location: str) -> Storage:
    path = Path(location)
    try:
        return MemoryStorage(path.read_bytes()) if path.is_fifo() else FileStorage(path)
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", error)
        raise InvalidModelError(f"Cannot read the model '{location}': {reason}", _path_remedy(location)) from error


def _path_remedy(location: str) -> str:
    if "://" in location:
        return "Download it first: mo reads only local files"
    is_folder = os.path.isdir(location)
    folder = location if is_folder else os.path.dirname(location)
    try:
        models = sorted(name for name in os.listdir(folder or ".") if name.lower().endswith(".onnx"))
    except (OSError, ValueError):
        return ""
    if is_folder:
        return f"Give one of the models in it: {quoted(models)}" if models else "Give an .onnx file"
    return "" if os.path.exists(location) else did_you_mean(os.path.basename(location), models)
