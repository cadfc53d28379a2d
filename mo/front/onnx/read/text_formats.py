"""Models that are written as text. Their weights are parsed, so this is for small ones."""

from __future__ import annotations

import itertools
import re

from google.protobuf import json_format, text_format

from mo.core.errors import InvalidModelError, UnsupportedError
from mo.core.storage import Storage
from mo.front.onnx.read.schema import pb
from mo.front.onnx.read.sniff_format import identify_other
from mo.front.onnx.read.wire import MAX_NESTING, too_deep

_MAX_BYTES = 64 << 20
_MAX_BRACKETS = 6 * MAX_NESTING  # JSON opens five for each body
_STEPS = dict.fromkeys("{[(", 1) | dict.fromkeys("}])", -1)


def parse_text(storage: Storage, form: str, label: str) -> pb.ModelProto:
    if storage.size > _MAX_BYTES:
        raise UnsupportedError(f"{label} is text of more than {_MAX_BYTES >> 20} MB", "Save the model as binary ONNX")
    try:
        text = str(storage.read(0, storage.size), "utf-8-sig")
        if _depth(text) > _MAX_BRACKETS:  # the parsers recurse
            raise too_deep()
        proto = _parse(text, form)
    except (ValueError, RuntimeError, text_format.Error, json_format.Error) as error:
        detail = " ".join(str(error).split())[:200]
        raise identify_other(storage, label) or InvalidModelError(
            f"{label} is not an ONNX model in {form}: {detail}", "Correct it, or give the binary .onnx file"
        ) from error
    if not proto.HasField("graph"):
        raise InvalidModelError(f"{label} is not an ONNX model: it has no graph")
    return proto


def _depth(text: str) -> int:
    tokens = re.finditer(r'"(?:[^"\\\n]|\\.)*+"?|[][(){}]', text)
    return max(itertools.accumulate(_STEPS.get(token[0], 0) for token in tokens), default=0)


def _parse(text: str, form: str) -> pb.ModelProto:
    if form == "JSON":
        return json_format.Parse(text, pb.ModelProto())
    if form == "protobuf text":
        return text_format.Parse(text, pb.ModelProto())
    from onnx import parser

    try:
        return parser.parse_model(text)
    except parser.ParseError as error:
        (detail,) = error.args
        raise ValueError(detail.decode(errors="replace") if isinstance(detail, bytes) else detail) from error
