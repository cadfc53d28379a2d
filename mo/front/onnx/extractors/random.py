"""Operators that draw random numbers. They keep their distribution, but no two runtimes draw the same numbers."""

from __future__ import annotations

from mo import ops
from mo.core.dtype import DType, boolean, f32, i32
from mo.front.onnx.handler import extractor
from mo.front.onnx.read.types import dtype_of
from mo.graph.node import Value


@extractor("RandomUniform")
def uniform(
    *, shape: list[int], dtype: int = 1, low: float = 0.0, high: float = 1.0, seed: float | None = None
) -> Value:
    return ops.cast(ops.uniform_noise(ops.vector(shape), seed) * (high - low) + low, dtype_of(dtype))


@extractor("RandomUniformLike")
def uniform_like(
    x: Value, *, dtype: int | None = None, low: float = 0.0, high: float = 1.0, seed: float | None = None
) -> Value:
    return ops.cast(ops.uniform_noise(ops.shape_of(x), seed) * (high - low) + low, _result_type(x, dtype))


@extractor("RandomNormal")
def normal(
    *, shape: list[int], dtype: int = 1, mean: float = 0.0, scale: float = 1.0, seed: float | None = None
) -> Value:
    return ops.cast(ops.normal_noise(ops.vector(shape), seed) * scale + mean, dtype_of(dtype))


@extractor("RandomNormalLike")
def normal_like(
    x: Value, *, dtype: int | None = None, mean: float = 0.0, scale: float = 1.0, seed: float | None = None
) -> Value:
    return ops.cast(ops.normal_noise(ops.shape_of(x), seed) * scale + mean, _result_type(x, dtype))


@extractor("Bernoulli", since=15)
def bernoulli(chance: Value, *, dtype: int | None = None, seed: float | None = None) -> Value:
    hits = ops.uniform_noise(ops.shape_of(chance), seed) < ops.cast(chance, f32)
    return ops.cast(hits, _result_type(chance, dtype))


@extractor("Multinomial", since=7)
def multinomial(logits: Value, *, dtype: int = 6, sample_size: int = 1, seed: float | None = None) -> Value:
    """A sample is the number of classes whose cumulative weight a uniform draw has reached."""
    logits = ops.cast(logits, f32)
    cumulative = ops.cum_sum(ops.exp(logits - ops.reduce_max(logits, [1], keep_dims=True)), 1)
    total = ops.slice_axis(cumulative, 1, -1)
    draws = ops.uniform_noise(ops.vector(ops.size_of(logits, 0), sample_size), seed) * total
    passed = ops.unsqueeze(ops.slice_axis(cumulative, 1, 0, -1), [1]) <= ops.unsqueeze(draws, [2])
    return ops.cast(ops.reduce_sum(ops.cast(passed, i32), [2]), dtype_of(dtype))


@extractor("Dropout")
def dropout_1(x: Value, *, is_test: int = 0, ratio: float = 0.5) -> tuple[Value, Value]:
    y, mask = dropout(x, ops.const(ratio), ops.const(not is_test))
    return y, ops.cast(mask, x.dtype)


@extractor("Dropout", since=7)
def dropout_7(x: Value, *, ratio: float = 0.5) -> tuple[Value, Value]:
    """Until opset 12, only a training runtime applies the ratio."""
    return x, ops.filled(1, ops.shape_of(x), x.dtype)


@extractor("Dropout", since=10)
def dropout(
    x: Value, ratio: Value | None = None, training_mode: Value | None = None, *, seed: int | None = None
) -> tuple[Value, Value]:
    rate = ops.const(0.0)
    if training_mode is not None:
        rate = ops.select(
            ops.as_scalar(training_mode), 0.5 if ratio is None else ops.cast(ops.as_scalar(ratio), f32), rate
        )
    if rate.scalar() == 0:
        return x, ops.filled(True, ops.shape_of(x), boolean)
    kept = ops.uniform_noise(ops.shape_of(x), seed) >= rate
    return x * ops.cast(ops.cast(kept, f32) / (1 - rate), x.dtype), kept


def _result_type(x: Value, dtype: int | None) -> DType:
    return x.dtype if dtype is None else dtype_of(dtype)
