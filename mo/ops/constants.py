"""Constants from Python data."""

from __future__ import annotations

from mo.core.dtype import DType
from mo.core.tensor import Tensor
from mo.graph.builder import current_builder
from mo.graph.node import Value, loose_constant
from mo.graph.op import Data


def const(data: Data | Tensor, dtype: DType | None = None) -> Value:
    builder = current_builder()
    return builder.constant(data) if isinstance(data, Tensor) else builder.literal(data, dtype)


def exact_const(data: Data) -> Value:
    """A constant that is never stored in fewer bits or merged with others, such as a table of thresholds."""
    value = const(data)
    return loose_constant(value.tensor, ("precise",)) if value.tensor and value.dtype.is_float else value


def is_exact_const(x: Value) -> bool:
    return x.is_constant and "precise" in x.node.rt_info
