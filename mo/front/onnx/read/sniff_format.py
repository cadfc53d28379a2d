"""Says what a file is, once it has turned out to be no ONNX model."""

from __future__ import annotations

import re

from mo.core.errors import InvalidModelError
from mo.core.storage import Storage

_SAMPLE = 4096
_FROM_TORCH = "Load it in PyTorch, and export it with torch.onnx.export"
_EXPORT = "Export the model to ONNX from the framework that made it"
_FROM_TENSORFLOW = "Convert it to ONNX first, with tf2onnx"
_DOWNLOAD = "Download the model again, from a link to the file itself"
_UNPACK = "Unpack it, and give the .onnx file inside"
_LEAD = rb"(?:\xef\xbb\xbf)?\s*"

# How a file starts, what it then is, and what to do. The first that matches holds.
_KINDS = (
    (_LEAD + rb"version https://(git-lfs|hawser)", "a Git LFS pointer", "Fetch the model itself with 'git lfs pull'"),
    (rb"[./]*(git/)?annex/objects/", "a git-annex pointer", "Fetch the model itself with 'git annex get'"),
    (_LEAD + rb"(?i:(<[?!][^>]*>\s*)*<(!doctype html|html|head|body))", "a web page (HTML)", _DOWNLOAD),
    (_LEAD + rb"(<[?!][^>]*>\s*)*<net\s", "OpenVINO IR already", "Give the ONNX model that it was made from"),
    (_LEAD + rb"<([?!]|[A-Za-z]+[ >])", "an XML or HTML document, such as a server's error page", _DOWNLOAD),
    (rb"PK\x03\x04.*(data\.pkl|/byteorder|/\.format_version)", "a PyTorch checkpoint (zip)", _FROM_TORCH),
    (rb"PK\x03\x04.*(metadata\.json|\.weights\.h5)", "a Keras checkpoint (zip)", _FROM_TENSORFLOW),
    (rb"PK\x03\x04", "a zip archive", _UNPACK),
    (rb"\x1f\x8b|BZh[1-9]|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!|.{257}ustar", "an archive", _UNPACK),
    (rb".{8}\{.*\"(dtype|__metadata__)\"", "a safetensors checkpoint, with weights but no graph", _EXPORT),
    (rb"\x80\x02\x8a\x0a\x6c\xfc\x9c", "a PyTorch checkpoint (pickle)", _FROM_TORCH),
    (rb"\x80[\x02-\x05]", "a Python pickle, such as a checkpoint", _EXPORT),
    (rb"\x89HDF", "an HDF5 file, such as a Keras checkpoint", _FROM_TENSORFLOW),
    (rb"GGUF", "a GGUF model", _EXPORT),
    (rb".{4}TFL3", "a TensorFlow Lite model", _FROM_TENSORFLOW),
    (rb".{4}ORTM", "a model in onnxruntime's own format", "Give the .onnx file that it was made from"),
    (rb"(\x0a|\x08\x01\x12).*\x12.(Placeholder|Const|VarHandleOp)", "a TensorFlow model", _FROM_TENSORFLOW),
    (rb"\x93NUMPY", "a NumPy array", ""),
    (rb"\x89PNG|\xff\xd8\xff", "an image", ""),
    (rb"\x00+\Z", "filled with zeros, as after an incomplete download", "Download or export it again"),
)
_TEXT_FORMATS = (
    (_LEAD + rb"<\s*(ir_version|opset_import)\s*:", ".onnxtxt"),
    (_LEAD + rb"(#[^\n]*\s*)?ir_version\s*:", ".textproto"),
    (_LEAD + rb"\{\s*\"(ir_version|irVersion)\"", ".json"),
)


def sniff_format(storage: Storage, label: str) -> InvalidModelError | None:
    """For a file that was read as binary ONNX. `label` is what the message calls it."""
    head = _head(storage)
    for start, suffix in _TEXT_FORMATS:
        if re.match(start, head):
            return InvalidModelError(
                f"{label} holds ONNX as text, where the binary form is expected", f"Give a file ending in {suffix}"
            )
    if (error := identify_other(storage, label)) or not re.fullmatch(rb"[\t\n\r -~]+", head):
        return error
    opening = " ".join(head[:80].decode().split())
    return InvalidModelError(f"{label} is text, not an ONNX model: it starts with '{opening}'", _DOWNLOAD)


def identify_other(storage: Storage, label: str) -> InvalidModelError | None:
    """The kinds of file that are not ONNX in any form."""
    head = _head(storage)
    for start, kind, remedy in _KINDS:
        if re.match(start, head, re.DOTALL):
            return InvalidModelError(f"{label} is {kind}, not an ONNX model", remedy)
    return None


def _head(storage: Storage) -> bytes:
    return bytes(storage.read(0, min(storage.size, _SAMPLE)))
