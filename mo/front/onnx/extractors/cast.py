"""Changes of the element type."""

from __future__ import annotations

from mo import ops
from mo.core.errors import UnsupportedError
from mo.front.onnx.handler import extractor
from mo.front.onnx.types import CODE_OF_DTYPE, dtype_of
from mo.graph.node import Value


@extractor("Cast")
def cast(x: Value, *, to: int | str, saturate: int = 1, round_mode: str = "up") -> Value:
    if (dtype := dtype_of(to)).is_float and dtype.bits <= 8:
        raise UnsupportedError(f"A cast to {dtype} is not implemented")
    return ops.cast(x, dtype)


@extractor("CastLike", since=15)
def cast_like(x: Value, like: Value, *, saturate: int = 1, round_mode: str = "up") -> Value:
    return cast(x, to=CODE_OF_DTYPE[like.dtype], saturate=saturate, round_mode=round_mode)
