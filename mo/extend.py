"""All that an extension imports: extractors, IR operations and rewrites are written with these."""

from mo import ops
from mo.core import dim as dims
from mo.core import dtype as dtypes
from mo.core import shape as shapes
from mo.core.dtype import Array, DType
from mo.core.errors import InvalidModelError, UnsupportedError
from mo.core.shape import TensorType
from mo.core.tensor import Tensor
from mo.front.onnx.extractor import standard_op
from mo.front.onnx.handler import extractor
from mo.front.onnx.loader import SourceNode
from mo.graph.builder import current_builder, warn
from mo.graph.builder import refuse_inexact as warn_inexact
from mo.graph.node import Ints, Mask, Node, Value
from mo.graph.op import op
from mo.rewrite.rule import rule
from mo.targets.target import Target

__all__ = [
    "Array",
    "DType",
    "Ints",
    "InvalidModelError",
    "Mask",
    "Node",
    "SourceNode",
    "Tensor",
    "TensorType",
    "UnsupportedError",
    "Value",
    "dims",
    "dtypes",
    "extractor",
    "op",
    "ops",
    "rule",
    "shapes",
    "standard_op",
    "target",
    "warn",
    "warn_inexact",
]


def target() -> Target:
    """The runtime and device of the current conversion. A fusion asks `target().has(op)` before it builds `op`."""
    return current_builder().graph.context.target
