"""What onnxruntime's optimizer makes of diffusion models. Their images have the channels last."""

from __future__ import annotations

from typing import Literal

from mo.extend import Value, extractor, ops, standard_op

_DOMAIN = "com.microsoft"


@extractor("BiasAdd", domain=_DOMAIN)
def bias_add(x: Value, bias: Value, skip: Value) -> Value:
    return x + bias + skip


@extractor("BiasSplitGelu", domain=_DOMAIN)
def bias_split_gelu(x: Value, bias: Value) -> Value:
    values, gates = ops.split_evenly(x + bias, -1, num_splits=2)
    return values * ops.gelu(gates)


@extractor("GemmFastGelu", domain=_DOMAIN)
def gemm_fast_gelu(x: Value, w: Value, bias: Value | None = None) -> Value:
    return ops.gelu(x @ w if bias is None else x @ w + bias, approximation_mode="TANH")


@extractor("GroupNorm", domain=_DOMAIN)
def group_norm(
    x: Value,
    gamma: Value,
    beta: Value,
    *,
    activation: Literal[0, 1],
    groups: int,
    channels_last: int = 1,
    epsilon: float = 1e-5,
) -> Value:
    channels = -1 if channels_last else 1
    scale, bias = ops.cast(gamma, x.dtype), ops.cast(beta, x.dtype)
    y = standard_op("GroupNormalization", 21)(
        ops.move_axis(x, channels, 1), scale, bias, num_groups=groups, epsilon=epsilon
    )
    return ops.move_axis(ops.swish(y) if activation else y, 1, channels)


@extractor("SkipGroupNorm", domain=_DOMAIN)
def skip_group_norm(
    x: Value,
    gamma: Value,
    beta: Value,
    skip: Value,
    bias: Value | None = None,
    *,
    activation: Literal[0, 1],
    groups: int,
    channels_last: int = 1,
    epsilon: float = 1e-5,
) -> list[Value]:
    total = x + (ops.unsqueeze(skip, [1, 2] if channels_last else [2, 3]) if skip.rank == 2 else skip)
    if bias is not None:
        total = total + ops.along_axis(bias, -1 if channels_last else 1, x.rank)
    y = group_norm(
        total, gamma, beta, activation=activation, groups=groups, channels_last=channels_last, epsilon=epsilon
    )
    return [y, total]


@extractor("NhwcConv", domain=_DOMAIN)
def channels_last_conv(
    x: Value,
    w: Value,
    bias: Value | None = None,
    *,
    auto_pad: Literal["NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"] = "NOTSET",
    dilations: list[int] | None = None,
    group: int = 1,
    kernel_shape: list[int] | None = None,
    pads: list[int] | None = None,
    strides: list[int] | None = None,
) -> Value:
    """The filters have their channels last too."""
    window = {"dilations": dilations, "kernel_shape": kernel_shape, "pads": pads, "strides": strides}
    x, w = ops.move_axis(x, -1, 1), ops.move_axis(w, -1, 1)
    return ops.move_axis(standard_op("Conv", 22)(x, w, bias, auto_pad=auto_pad, group=group, **window), 1, -1)
