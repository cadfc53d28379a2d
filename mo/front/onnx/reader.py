"""From whatever the user gave to a parsed model whose weights are still unread."""

from __future__ import annotations

import io
import os
from pathlib import Path
from typing import IO, NamedTuple, TypeAlias

from google.protobuf.message import DecodeError

from mo.core.errors import InvalidModelError, UsageError
from mo.core.storage import FileStorage, MemoryStorage, Storage
from mo.front.onnx.schema import pb
from mo.front.onnx.tensors import TensorReader
from mo.front.onnx.wire import damaged, too_deep, without_weights

ModelSource: TypeAlias = "str | os.PathLike[str] | bytes | bytearray | memoryview | IO[bytes] | pb.ModelProto"


class OnnxModel(NamedTuple):
    proto: pb.ModelProto
    tensors: TensorReader
    path: Path | None = None


def load_onnx_model(source: ModelSource) -> OnnxModel:
    if isinstance(source, pb.ModelProto):
        return _checked(OnnxModel(source, TensorReader(None)))
    storage = _open(source)
    if not storage.size:
        raise InvalidModelError("The model file is empty", "Download or export it again")
    proto = pb.ModelProto()
    try:
        proto.ParseFromString(without_weights(storage))
    except DecodeError as error:
        raise too_deep() if "depth" in str(error).lower() else damaged(str(error)) from error
    return _checked(OnnxModel(proto, TensorReader(storage), getattr(storage, "path", None)))


def _open(source: ModelSource) -> Storage:
    if isinstance(source, io.BufferedReader | io.FileIO) and isinstance(source.name, str):
        is_whole_file = os.path.isfile(source.name) and source.tell() == 0
        source = source.name if is_whole_file else source
    if isinstance(source, str | os.PathLike):
        try:
            return FileStorage(Path(source))
        except OSError as error:
            raise InvalidModelError(f"Cannot read the model '{source}': {error.strerror}") from error
    data = source.read() if hasattr(source, "read") else source
    if not isinstance(data, bytes | bytearray | memoryview):
        raise UsageError(
            f"Cannot convert a {type(source).__name__}",
            "Give a path, bytes, a binary file or an onnx.ModelProto",
        )
    return MemoryStorage(bytes(data))


def _checked(model: OnnxModel) -> OnnxModel:
    if not model.proto.HasField("graph"):
        raise damaged("it has no graph")
    return model
