"""The layers of org.openvinotoolkit, as Open Model Zoo's and NNCF's exports have them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal

from mo.extend import Ints, TensorType, Value, extractor, op, ops, standard_op

from ._vendors import OPENVINO, openvino_extractor, require_ranks

# Unlike ONNX's DeformConv, it gives 0 for a point outside the image, however near.
_unpadded_deformable_convolution = op(
    "DeformableConvolution",
    opset=8,
    takes_weights=True,
    fixed={"auto_pad": "explicit", "bilinear_interpolation_pad": False},
)(ops.deformable_convolution.infer)


@op("NormalizeL2", opset=1, fixed={"eps_mode": "add"})
def _normalize_l2(x: Value, axes: Ints, *, eps: float) -> TensorType:
    return x.type


@openvino_extractor("FakeQuantize")
def fake_quantize(
    x: Value, input_low: Value, input_high: Value, output_low: Value, output_high: Value, *, levels: int
) -> Value:
    return ops.fake_quantize(x, input_low, input_high, output_low, output_high, levels=levels)


@openvino_extractor("GroupNorm", "ExperimentalDetectronGroupNorm")
def group_norm(x: Value, scale: Value, bias: Value, *, num_groups: int, eps: float = 1e-6) -> Value:
    normalize = standard_op("GroupNormalization", 21)
    y: Value = normalize(x, ops.as_vector(scale), ops.as_vector(bias), num_groups=num_groups, epsilon=eps)
    return y


@openvino_extractor("Normalize")
def normalize(x: Value, scale: Value, *, across_spatial: int = 0, channel_shared: int = 0, eps: float = 0.0) -> Value:
    y = _normalize_l2(x, list(range(1, x.rank)) if across_spatial else [1], eps=eps)
    return y * (ops.as_scalar(scale) if channel_shared else ops.along_axis(ops.as_vector(scale), 1, x.rank))


@extractor("Swish", domain=OPENVINO)
def swish(x: Value, beta: Value | None = None) -> Value:
    if beta is None or beta.is_constant:
        return ops.swish(x, None if beta is None else ops.as_scalar(beta))
    return x * ops.sigmoid(x * ops.as_scalar(beta))


@openvino_extractor("DeformableConv2D")
def deformable_conv(
    x: Value,
    offsets: Value,
    w: Value,
    mask: Value | None = None,
    *,
    auto_pad: Literal["NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"] = "NOTSET",
    deformable_groups: int = 1,
    dilations: Sequence[int] = (1, 1),
    group: int = 1,
    groups: int | None = None,
    kernel_shape: Sequence[int] = (),
    pads: Sequence[int] = (0, 0, 0, 0),
    strides: Sequence[int] = (1, 1),
) -> Value:
    """`kernel_shape` repeats what the filters say. MMCV writes `groups`, and one pad for each axis."""
    require_ranks(x=(x, 4), offsets=(offsets, 4), w=(w, 4))
    before, after = (list(pads[:2]), list(pads[-2:])) if auto_pad == "NOTSET" else ([0, 0], [0, 0])
    if auto_pad.startswith("SAME"):
        for axis, (stride, dilation) in enumerate(zip(strides, dilations)):
            last = (x.static_dim(axis + 2) - 1) % stride if stride > 1 else 0
            total = max(int((w.static_dim(axis + 2) - 1) * dilation - last), 0)
            before[axis] = (total + (auto_pad == "SAME_LOWER")) // 2
            after[axis] = total - before[axis]
    window = {"strides": strides, "dilations": dilations, "pads_begin": before, "pads_end": after}
    y: Value = _unpadded_deformable_convolution(
        x, offsets, w, mask, group=groups or group, deformable_group=deformable_groups, **window
    )
    return y
