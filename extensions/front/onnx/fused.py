"""What onnxruntime's optimizer makes of activations, and of the products before them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal

from mo.extend import InvalidModelError, UnsupportedError, Value, extractor, ops, standard_op

_DOMAIN = "com.microsoft"

AutoPad = Literal["NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"]

_PLAIN = {
    "Relu": ops.relu, "Sigmoid": ops.sigmoid, "Tanh": ops.tanh, "Softplus": ops.softplus, "Softsign": ops.softsign,
    "HardSwish": ops.hswish,
}  # fmt: skip
# Each activation, with the names of the numbers that it takes.
_ACTIVATIONS: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(_PLAIN, ()),
    **dict.fromkeys(("Elu", "LeakyRelu", "ThresholdedRelu"), ("alpha",)),
    "HardSigmoid": ("alpha", "beta"),
    "Selu": ("alpha", "gamma"),
    "Clip": ("min", "max"),
}


@extractor("Gelu", "BiasGelu", domain=_DOMAIN)
def gelu(x: Value, bias: Value | None = None) -> Value:
    return ops.gelu(x if bias is None else x + bias)


@extractor("FastGelu", domain=_DOMAIN)
def fast_gelu(x: Value, bias: Value | None = None) -> Value:
    return ops.gelu(x if bias is None else x + bias, approximation_mode="TANH")


@extractor("QuickGelu", domain=_DOMAIN)
def quick_gelu(x: Value, *, alpha: float = 1.702) -> Value:
    return ops.swish(x, None if alpha == 1 else alpha)


@extractor("FusedConv", domain=_DOMAIN)
def fused_conv(
    x: Value,
    w: Value,
    bias: Value | None = None,
    addend: Value | None = None,
    *,
    activation: str = "",
    activation_params: Sequence[float] = (),
    auto_pad: AutoPad = "NOTSET",
    dilations: list[int] | None = None,
    group: int = 1,
    kernel_shape: list[int] | None = None,
    pads: list[int] | None = None,
    strides: list[int] | None = None,
) -> Value:
    window = {"dilations": dilations, "kernel_shape": kernel_shape, "pads": pads, "strides": strides}
    y = standard_op("Conv", 22)(x, w, bias, auto_pad=auto_pad, group=group, **window)
    names = _parameters_of(activation)
    if len(activation_params) < len(names):
        raise InvalidModelError(f"The activation {activation} needs {len(names)} activation_params")
    return _activated(y if addend is None else y + addend, activation, dict(zip(names, activation_params)))


@extractor("FusedGemm", domain=_DOMAIN)
def fused_gemm(
    a: Value,
    b: Value,
    c: Value | None = None,
    *,
    activation: str = "",
    activation_alpha: float | None = None,
    activation_beta: float | None = None,
    activation_gamma: float | None = None,
    alpha: float = 1.0,
    beta: float = 1.0,
    transA: int = 0,
    transB: int = 0,
) -> Value:
    y = standard_op("Gemm", 13)(a, b, c, alpha=alpha, beta=beta, transA=transA, transB=transB)
    given = {"alpha": activation_alpha, "beta": activation_beta, "gamma": activation_gamma}
    numbers = {name: number for name in _parameters_of(activation) if (number := given.get(name)) is not None}
    return _activated(y, activation, numbers)


@extractor("FusedMatMul", "TransposeMatMul", domain=_DOMAIN)
def fused_matmul(
    a: Value,
    b: Value,
    *,
    alpha: float = 1.0,
    transA: int = 0,
    transB: int = 0,
    transBatchA: int = 0,
    transBatchB: int = 0,
) -> Value:
    """With `transBatch`, an operand has the rows of its matrices on the first axis."""
    a, b = (ops.move_axis(x, 0, -2) if rows_first else x for x, rows_first in ((a, transBatchA), (b, transBatchB)))
    return ops.matmul(a, b, transpose_a=bool(transA), transpose_b=bool(transB)) * alpha


def _parameters_of(activation: str) -> tuple[str, ...]:
    if activation and activation not in _ACTIVATIONS:
        raise UnsupportedError(
            f"The fused activation '{activation}' is not implemented",
            "Convert the model from before onnxruntime optimized it",
        )
    return _ACTIVATIONS.get(activation, ())


def _activated(x: Value, activation: str, numbers: dict[str, float]) -> Value:
    if activation in _PLAIN:
        return _PLAIN[activation](x)
    if activation == "Clip":
        return ops.clamp(x, **dict(zip(("min", "max"), x.dtype.limits)) | numbers)
    result: Value = standard_op(activation, 22)(x, **numbers) if activation else x
    return result
