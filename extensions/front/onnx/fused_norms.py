"""onnxruntime's layer normalizations, with the sums that it fuses into them."""

from __future__ import annotations

from typing import Literal

from mo.extend import InvalidModelError, SourceNode, UnsupportedError, Value, dtypes, extractor, ops, standard_op

_DOMAIN = "com.microsoft"
_NO_STATISTICS = "no mean or inv_std_var, which serve training"


@extractor("SimplifiedLayerNormalization")
@extractor("SimplifiedLayerNormalization", domain=_DOMAIN)
def simplified_norm(
    x: Value,
    scale: Value,
    *,
    axis: int = -1,
    epsilon: float = 1e-5,
    stash_type: Literal[0, 1, 10, 11, 16] = 1,
    node: SourceNode,
) -> list[Value]:
    axes = range(x.axis(axis) - x.rank, 0)
    y = ops.cast(ops.rms_norm(x, axes, epsilon), scale.dtype) * scale
    return [y, ops.cast(ops.inverse_rms(x, axes, epsilon), dtypes.f32)] if any(node.outputs[1:]) else [y]


@extractor("SkipLayerNormalization", domain=_DOMAIN, partial=_NO_STATISTICS)
def skip_norm(
    x: Value,
    skip: Value,
    gamma: Value,
    beta: Value | None = None,
    bias: Value | None = None,
    *,
    epsilon: float = 1e-12,
    node: SourceNode,
) -> list[Value | None]:
    total = _skip_sum(x, skip, bias, node)
    y = ops.layer_norm(total, [-1], epsilon) * gamma
    return [y if beta is None else y + beta, None, None, total]


@extractor("SkipSimplifiedLayerNormalization", domain=_DOMAIN, partial=_NO_STATISTICS)
def skip_simplified_norm(
    x: Value, skip: Value, gamma: Value, bias: Value | None = None, *, epsilon: float = 1e-12, node: SourceNode
) -> list[Value | None]:
    total = _skip_sum(x, skip, bias, node)
    return [ops.rms_norm(total, [-1], epsilon) * gamma, None, None, total]


def _skip_sum(x: Value, skip: Value, bias: Value | None, node: SourceNode) -> Value:
    """The bias comes first, where the runtime fuses it into the product before it."""
    if any(node.outputs[1:3]):
        raise UnsupportedError(f"{node.op} gives {_NO_STATISTICS}", "Export the model in inference mode")
    return (x if bias is None else x + bias) + skip


@extractor("EmbedLayerNormalization", domain=_DOMAIN)
def embed_norm(
    input_ids: Value,
    segment_ids: Value | None = None,
    word_embedding: Value | None = None,
    position_embedding: Value | None = None,
    segment_embedding: Value | None = None,
    gamma: Value | None = None,
    beta: Value | None = None,
    mask: Value | None = None,
    position_ids: Value | None = None,
    *,
    epsilon: float = 1e-12,
    mask_index_type: Literal[0, 1] = 1,  # 0 says that the second output is not used
) -> list[Value]:
    """The second output counts the tokens that the mask shows."""
    if word_embedding is None or position_embedding is None or gamma is None or beta is None:
        raise InvalidModelError("word_embedding, position_embedding, gamma and beta are all required")
    places = ops.positions(input_ids, 1) if position_ids is None else position_ids
    total = ops.gather(word_embedding, input_ids, 0) + ops.gather(position_embedding, places, 0)
    if segment_ids is not None and segment_embedding is not None:
        total = total + ops.gather(segment_embedding, segment_ids, 0)
    elif segment_ids is not segment_embedding:
        raise InvalidModelError("segment_ids and segment_embedding must be given together")
    if mask is None:
        lengths = ops.filled(0, ops.sizes_of(input_ids, [0]), dtypes.i32)
    else:
        lengths = ops.reduce_sum(ops.cast(ops.equal(mask, 1), dtypes.i32), [1])
    return [ops.layer_norm(total, [-1], epsilon) * gamma + beta, lengths, total]


@extractor("QEmbedLayerNormalization", domain=_DOMAIN)
def quantized_embed_norm(input_ids: Value, *inputs: Value | None, epsilon: float = 1e-12) -> list[Value]:
    """After the segments come five quantized tables, the mask, and the tables' scales and zero points."""
    if len(inputs) != 17:
        raise InvalidModelError(f"QEmbedLayerNormalization takes 18 inputs, not {1 + len(inputs)}")
    segment_ids, mask, dequantize = inputs[0], inputs[6], standard_op("DequantizeLinear", 21)
    tables: list[Value | None] = []
    for codes, scale, zero_point in zip(inputs[1:6], inputs[7:12], inputs[12:]):
        if codes is not None and scale is None:
            raise InvalidModelError("A quantized table lacks its scale")
        tables.append(None if codes is None else dequantize(codes, scale, zero_point))
    words, positions, segments, gamma, beta = tables
    return embed_norm(input_ids, segment_ids, words, positions, segments, gamma, beta, mask, epsilon=epsilon)[:2]
