"""The rotary embedding of Qwen's vision-language models, whose tokens have a time, a row and a column."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal

import numpy as np

from mo.extend import InvalidModelError, Value, extractor, ops


@extractor("MRotaryEmbedding", domain="com.microsoft", partial="no packed batches")
def multimodal_rotary(
    x: Value,
    position_ids: Value,
    cos_cache: Value,
    sin_cache: Value,
    *,
    mrope_section: Sequence[int],
    interleaved: int = 0,
    is_packed_batching: Literal[0] = 0,
    mrope_layout: Literal[0, 1] = 0,
    num_heads: int = 0,
    rotary_embedding_dim: int = 0,
    scale: float = 1.0,
) -> Value:
    """Each frequency follows one of the three positions: in runs, or with `mrope_layout` in turns."""
    half = int(cos_cache.static_dim(1))
    if (
        len(mrope_section) != 3
        or min(mrope_section) < 0
        or sum(mrope_section) != half
        or rotary_embedding_dim not in (0, 2 * half)
    ):
        raise InvalidModelError(
            f"mrope_section={mrope_section} and rotary_embedding_dim do not fit the cache {cos_cache}"
        )
    places = np.arange(half)
    streams = np.repeat([0, 1, 2], mrope_section)
    if mrope_layout:
        streams = np.where(places < 3 * np.take(mrope_section, places % 3), places % 3, 0)
    cells = ops.gather(ops.transpose(position_ids, [1, 2, 0]), streams, 2) * half + places
    cos, sin = (ops.gather(ops.as_vector(cache), cells, 0) * scale for cache in (cos_cache, sin_cache))
    heads = x if x.rank == 4 else ops.split_heads(x, num_heads or int(x.static_dim(2)) // (2 * half))
    y = ops.rotate_heads(heads, cos, sin, 2 * half, interleaved=bool(interleaved))
    return y if x.rank == 4 else ops.merge_heads(y)
