"""Rotary position embedding."""

from __future__ import annotations

from mo import ops
from mo.core.errors import InvalidModelError
from mo.front.onnx.handler import extractor
from mo.graph.node import Value


@extractor("RotaryEmbedding", since=23)
def rotary_embedding(
    x: Value,
    cos: Value,
    sin: Value,
    positions: Value | None = None,
    *,
    interleaved: int = 0,
    num_heads: int = 0,
    rotary_embedding_dim: int = 0,
) -> Value:
    if x.rank != 4 and not (x.rank == 3 and num_heads):
        raise InvalidModelError("The input must have rank 4, or rank 3 and the attribute num_heads")
    heads = x if x.rank == 4 else ops.split_heads(x, num_heads)
    if positions is not None:
        cos, sin = ops.gather(cos, positions, 0), ops.gather(sin, positions, 0)
    whole = heads.shape[3]
    width = rotary_embedding_dim or int(whole if isinstance(whole, int) else 2 * cos.static_dim(-1))
    rotated = ops.rotate_heads(heads, cos, sin, width, interleaved=bool(interleaved))
    return rotated if x.rank == 4 else ops.merge_heads(rotated)
