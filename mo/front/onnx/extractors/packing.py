"""Pack and Unpack: rows of small codes as streams of bits, least significant first."""

from __future__ import annotations

from typing import Literal

import numpy as np

from mo import ops
from mo.core.dtype import i32, u8, u32
from mo.core.errors import InvalidModelError
from mo.front.onnx.handler import extractor
from mo.front.onnx.read.types import dtype_of
from mo.graph.node import Value


@extractor("Pack", since=29)
def pack(
    x: Value,
    *,
    axis: int = -1,
    bits: int | None = None,
    radix: int | None = None,
    group_size: int | None = None,
    output_type: Literal[2, 12] = 2,
) -> Value:
    radix, group_size, width = _code(bits, radix, group_size)
    word = dtype_of(output_type)
    codes = ops.cast(ops.move_axis(x, axis, -1), i32)
    stream = _joined(_rebased(_grouped(codes, group_size), radix, 2, width))
    if word is u8:
        words = _number(_grouped(stream, 8), 2)
    else:  # by halves, which fit a signed sum
        halves = _grouped(_number(_grouped(stream, 16), 2), 2)
        words = ops.bitwise_or(ops.gather(halves, 0, -1), ops.shift_left(ops.gather(halves, 1, -1), 16))
    return ops.cast(ops.move_axis(words, -1, axis), word)


@extractor("Unpack", since=29)
def unpack(
    x: Value,
    count: Value,
    *,
    axis: int = -1,
    bits: int | None = None,
    radix: int | None = None,
    group_size: int | None = None,
) -> Value:
    radix, group_size, width = _code(bits, radix, group_size)
    if x.dtype not in (u8, u32):
        raise InvalidModelError(f"The words are {x.dtype}, not u8 or u32")
    words = ops.unsqueeze(ops.cast(ops.move_axis(x, axis, -1), i32), [-1])
    masks = (1 << np.arange(x.dtype.bits)).astype(np.int32)
    stream = _joined(ops.cast(ops.not_equal(ops.bitwise_and(words, masks), 0), i32))
    codes = _joined(_rebased(_grouped(stream, width), 2, radix, group_size))
    return ops.cast(ops.move_axis(ops.slice_axis(codes, -1, stop=count), -1, axis), u8)


def _code(bits: int | None, radix: int | None, group_size: int | None) -> tuple[int, int, int]:
    """The radix, the codes in a group, and the bits that a group takes."""
    if radix is None and group_size is None and bits is not None and 1 <= bits <= 8:
        return 1 << bits, 1, bits
    if (
        bits is None
        and radix
        and group_size
        and 2 <= radix <= 256
        and 0 < group_size < 64
        and radix**group_size < 2**63
    ):
        return radix, group_size, (radix**group_size - 1).bit_length()
    raise InvalidModelError("Either bits must be 1 to 8, or radix 2 to 256 with radix**group_size below 2**63")


def _grouped(x: Value, size: int) -> Value:
    """The last axis cut into groups, the last of which is filled up with zeros."""
    length, others = ops.size_of(x, -1), range(x.rank - 1)
    groups = (length + (size - 1)) // size
    whole = ops.pad_end(x, -1, groups * size - length)
    return ops.reshape(whole, ops.vector(ops.sizes_of(x, others), groups, size))


def _joined(x: Value) -> Value:
    return ops.reshape(x, ops.vector(ops.sizes_of(x, range(x.rank - 2)), ops.count_of(x, (-2, -1))))


def _number(digits: Value, base: int) -> Value:
    return ops.reduce_sum(digits * base ** np.arange(digits.static_dim(-1)), [-1])


def _rebased(digits: Value, base: int, new_base: int, count: int) -> Value:
    """The numbers whose digits lie along the last axis, as `count` digits in another base."""
    given = digits.static_dim(-1)
    if base**given <= 2**24:
        return ops.unsqueeze(_number(digits, base), [-1]) // new_base ** np.arange(count) % new_base
    # Long multiplication keeps every step below 2^24, where integers need no repairs.
    worth = [[base**old // new_base**new % new_base for new in range(count)] for old in range(given)]
    columns = ops.reduce_sum(ops.unsqueeze(digits, [-1]) * worth, [-2])
    carry, result = ops.const(0, i32), []
    for column in ops.split_evenly(columns, -1, num_splits=count):
        total = column + carry
        carry = total // new_base
        result.append(total - carry * new_base)
    return ops.concat(*result, axis=digits.rank - 1)
