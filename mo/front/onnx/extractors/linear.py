"""Matrix products."""

from __future__ import annotations

from mo import ops
from mo.front.onnx.handler import extractor
from mo.graph.node import Value


@extractor("MatMul")
def matmul(a: Value, b: Value) -> Value:
    return a @ b


@extractor("Gemm", since=7)
def gemm(
    a: Value,
    b: Value,
    c: Value | None = None,
    *,
    alpha: float = 1.0,
    beta: float = 1.0,
    transA: int = 0,
    transB: int = 0,
) -> Value:
    product = ops.matmul(a, b, transpose_a=bool(transA), transpose_b=bool(transB)) * alpha
    return product if c is None else product + c * beta
