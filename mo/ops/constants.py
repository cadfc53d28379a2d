"""Constants from Python data."""

from __future__ import annotations

from mo.core.dtype import DType
from mo.core.tensor import Tensor
from mo.graph.builder import current_builder
from mo.graph.node import Value
from mo.graph.op import Data


def const(data: Data | Tensor, dtype: DType | None = None) -> Value:
    builder = current_builder()
    return builder.constant(data) if isinstance(data, Tensor) else builder.literal(data, dtype)
