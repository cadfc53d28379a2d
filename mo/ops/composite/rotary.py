"""Rotary position embedding, in halves spelled so that the plugins run it as their RoPE kernel."""

from __future__ import annotations

from mo.core.errors import InvalidModelError
from mo.core.shape import compatible, format_shape
from mo.graph.node import Value
from mo.ops.indexing import gather
from mo.ops.movement import concat, unsqueeze
from mo.ops.slicing import split


def rotate_heads(x: Value, cos: Value, sin: Value, width: int, *, interleaved: bool) -> Value:
    """Turns pairs among the first `width` elements of each head, and leaves the rest.

    `x` is [batch, heads, length, head width]; `cos` and `sin` are [batch, length, width / 2]. A pair is two
    neighbours if `interleaved`, and otherwise the same place in each half.
    """
    whole = x.shape[3]
    if width < 2 or width % 2 or (isinstance(whole, int) and width > whole):
        raise InvalidModelError(f"{width} of a head's {whole} elements cannot be rotated in pairs")
    for angles in (cos, sin):
        if angles.rank != 3 or not compatible(angles.shape[2:], [width // 2]):
            raise InvalidModelError(
                f"Rotations of shape {format_shape(angles.shape)} are not [batch, length, {width // 2}]"
            )
    cos, sin = unsqueeze(cos, [1]), unsqueeze(sin, [1])
    rotate = rotate_neighbours if interleaved else rotate_halves
    if whole == width:
        return rotate(x, cos, sin)
    turning, rest = split(x, 3, [width, -1])
    return concat(rotate(turning, cos, sin), rest, axis=3)


def rotate_halves(x: Value, cos: Value, sin: Value) -> Value:
    half = int(x.static_dim(3)) // 2
    first, second = split(x, 3, [half, half])
    return x * concat(cos, cos, axis=3) + concat(second * -1, first, axis=-1) * concat(sin, sin, axis=3)


def rotate_neighbours(x: Value, cos: Value, sin: Value) -> Value:
    """Each element times its pair's cosine, plus or minus its partner times the sine."""
    places = range(int(x.static_dim(3)))
    pairs, partners = [place // 2 for place in places], [place ^ 1 for place in places]
    signs = [1 if place % 2 else -1 for place in places]
    return x * gather(cos, pairs, 3) + gather(x, partners, 3) * (gather(sin, pairs, 3) * signs)
