"""Looks numbers and strings up among fixed keys.

IR can compare no strings. But a lookup is elementwise, so it can be done where the strings come from, on a
constant or on an input's bytes, and whatever only moves them about can move its results instead.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from mo.core import dim as dims
from mo.core.dtype import Array, i32, i64, string, u8
from mo.core.errors import InvalidModelError
from mo.core.shape import TensorType, merge_dims
from mo.graph.builder import current_builder, has_quirk
from mo.graph.node import Value
from mo.graph.op import op
from mo.graph.order import postorder
from mo.ops.constants import const, exact_const
from mo.ops.control import branch
from mo.ops.elementwise import cast, equal, is_nan, minimum, select
from mo.ops.indexing import gather, gather_elements, gather_nd
from mo.ops.movement import broadcast, concat, reshape, squeeze, tile, transpose, unsqueeze
from mo.ops.reduction import reduce_all, reduce_max
from mo.ops.sizes import count_of, filled, shape_of, size_of
from mo.ops.slicing import slice_, split, split_evenly
from mo.targets.quirks.strings import UNPACKING_NO_STRINGS

_MOVING = (
    *(reshape, squeeze, unsqueeze, transpose, concat, broadcast, tile, select),
    *(gather, gather_elements, gather_nd, slice_, split, split_evenly),
)
_BYTES_PER_WORD = 3  # so that a word is exact even where integers are compared in f32


@op("StringTensorUnpack", opset=15)
def unpack_strings(x: Value) -> list[TensorType]:
    """Where each string begins and ends, and the UTF-8 bytes of them all."""
    return [TensorType(i32, x.shape), TensorType(i32, x.shape), TensorType(u8, (dims.unknown(),))]


@op("Labelled", opset=1, virtual=True)
def labelled(table: Value, *, labels: Sequence[int | str]) -> TensorType:
    """An output whose columns have these labels."""
    merge_dims(table.shape[-1], len(labels), "numbers of columns and of labels")
    return table.type


def place_among(x: Value, keys: Array) -> Value:
    """For each element, the place of the last key that equals it, or else `len(keys)`. NaN equals NaN."""
    if (x.dtype is string) != (keys.dtype == object):
        raise InvalidModelError(f"The input is of the type {x.dtype}, but the keys are not")
    if x.dtype is string:
        return _place_among_strings(x, keys.tolist())
    column = unsqueeze(x, [x.rank])
    matches = equal(column, exact_const(keys.astype(x.dtype.numpy)))
    if x.dtype.is_float and np.isnan(keys).any():
        matches = matches | (is_nan(column) & np.isnan(keys))
    return _last_match(matches, len(keys))


def possible_strings(x: Value) -> list[str] | None:
    """All that `x` can hold, if they come from constants alone."""
    found: dict[str, None] = {}
    for origin in _origins(x):
        if origin.op not in _MOVING:
            if (tensor := origin.tensor) is None:
                return None
            found.update(dict.fromkeys(tensor.array().flat))
    return list(found)


def _last_match(matches: Value, count: int) -> Value:
    ordinal = reduce_max(select(matches, np.arange(count) + 1, 0), [matches.rank - 1])
    return gather(np.roll(np.arange(count + 1), 1), ordinal, 0)


def _origins(x: Value) -> list[Value]:
    return postorder([x], lambda y: [z for z in y.inputs if z.dtype is string and y.op in _MOVING])


def _place_among_strings(x: Value, keys: Sequence[str]) -> Value:
    place_of = {key: place for place, key in enumerate(keys)}
    places: dict[Value, Value] = {}
    for y in _origins(x):
        if y.op in _MOVING:
            places[y] = current_builder().emit(y.op, [places.get(z, z) for z in y.inputs], y.attrs)[y.port]
        elif tensor := y.tensor:
            found = [place_of.get(text, len(keys)) for text in tensor.array().flat]
            places[y] = const(np.array(found, np.int64).reshape(tensor.shape))
        else:
            places[y] = _place_of_fed(y, keys)
    return places[x]


def _place_of_fed(x: Value, keys: Sequence[str]) -> Value:
    if x.size or not has_quirk(UNPACKING_NO_STRINGS):
        return _place_by_bytes(x, keys)
    sizes = shape_of(x)
    has_some = count_of(x, range(x.rank)) > 0
    places = branch(has_some, lambda: [_place_by_bytes(x, keys)], lambda: [filled(0, sizes, i64)])[0]
    places.shape = x.shape
    return places


def _place_by_bytes(x: Value, keys: Sequence[str]) -> Value:
    """A string and a key are equal if their lengths are, and their bytes when filled up with zeros."""
    begins, ends, octets = unpack_strings(x)
    encoded = [key.encode() for key in keys]
    words = max(1, -(-max(map(len, encoded)) // _BYTES_PER_WORD))
    width = words * _BYTES_PER_WORD
    key_bytes = np.frombuffer(b"".join(key.ljust(width, b"\0") for key in encoded), np.uint8).reshape(-1, width)
    weights = 256 ** np.arange(_BYTES_PER_WORD)
    key_words = np.column_stack([key_bytes.reshape(-1, words, _BYTES_PER_WORD) @ weights, list(map(len, encoded))])

    begins, ends, zero_at = unsqueeze(begins, [x.rank]), unsqueeze(ends, [x.rank]), cast(size_of(octets, 0), i32)
    octets = concat(cast(octets, i32), [0], axis=0)
    own = const(0, i32)
    for lane, weight in enumerate(weights.tolist()):
        offsets = np.arange(lane, width, _BYTES_PER_WORD)
        inside = cast(ends - begins > offsets, i32)
        own = gather(octets, minimum(begins + offsets, zero_at), 0) * inside * weight + own
    own_words = unsqueeze(concat(own, ends - begins, axis=x.rank), [x.rank])
    return _last_match(reduce_all(equal(own_words, key_words), [x.rank + 1]), len(keys))
