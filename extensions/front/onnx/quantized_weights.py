"""onnxruntime's operators on weights that are quantized in blocks."""

from __future__ import annotations

from typing import Literal

from mo.extend import InvalidModelError, Value, dtypes, extractor, ops, shapes, standard_op

_DOMAIN = "com.microsoft"
_CODES = {2: dtypes.u2, 4: dtypes.u4, 8: dtypes.u8}


@extractor("MatMulNBits", domain=_DOMAIN, partial="no weights that are prepacked for CUDA")
def matmul_nbits(
    a: Value,
    b: Value,
    scales: Value,
    zero_points: Value | None = None,
    g_idx: Value | None = None,
    bias: Value | None = None,
    *,
    K: int,
    N: int,
    block_size: int,
    bits: Literal[2, 4, 8] = 4,
    accuracy_level: Literal[0, 1, 2, 3, 4] = 0,
    weight_prepacked: Literal[0] = 0,
) -> Value:
    """`accuracy_level` is the least that the model accepts, and the operands' own type meets every level."""
    if min(K, N, block_size) < 1 or block_size * bits % 8 or not shapes.compatible(a.shape[-1:], [K]):
        raise InvalidModelError(f"K={K}, N={N} and block_size={block_size} do not fit the input {a}")
    if b.size == 0:  # stands for a projection that is left out
        y = ops.filled(0, ops.vector(ops.sizes_of(a, range(a.rank - 1)), N), a.dtype)
        return y if bias is None else y + bias
    blocks = -(-K // block_size)
    codes = unpacked_codes(b, bits, [N, blocks, block_size], "weights")
    scale = _shaped(scales, [N, blocks, 1], "scales")
    if zero_points is None:
        zero = ops.const(1 << bits - 1, _CODES[bits])
    elif zero_points.dtype is dtypes.u8:
        zero = ops.reshape(packed_rows(zero_points, bits, [N, blocks]), [N, blocks, 1])
    else:
        zero = _shaped(zero_points, [N, blocks, 1], "zero points")

    if g_idx is None:
        weights = _flattened_blocks(codes, scale, zero)
    else:
        groups = ops.pad(ops.slice_axis(g_idx, 0, 0, K), [0], [blocks * block_size - K])
        scale, zero = (_by_group(ops.decoded(x, a.dtype), groups) for x in (scale, zero))
        weights = ops.dequantize(ops.reshape(codes, [N, -1]), scale, zero)
    # The last block is filled up. Padding the input to match keeps the weights in the form that stays packed.
    a = ops.pad_end(a, -1, blocks * block_size - K)
    y = ops.matmul(a, weights, transpose_b=True)
    return y if bias is None else y + bias


@extractor("GatherBlockQuantized", domain=_DOMAIN, partial="no FNUZ types")
def gather_block_quantized(
    data: Value,
    indices: Value,
    scales: Value,
    zero_points: Value | None = None,
    *,
    bits: Literal[2, 4, 8] = 4,
    block_size: int = 128,
    gather_axis: int = 0,
    quantize_axis: int = 1,
) -> Value:
    """A Gather from the dequantized table, which the runtime turns into one that decodes only what it picks."""
    sizes = [int(data.static_dim(axis)) for axis in range(data.rank)]
    axis = data.axis(quantize_axis)
    if data.dtype is dtypes.u8:
        sizes[-1] *= 8 // bits
        data = unpacked_codes(data, bits, sizes, "data")
        if zero_points is None:
            zero_points = ops.const(1 << bits - 1, data.dtype)
        else:
            zero_points = packed_rows(zero_points, bits, [int(scales.static_dim(n)) for n in range(scales.rank)])
    block = block_size or sizes[axis]
    if data.dtype.is_float and scales.size != 1:
        scales = ops.broadcast(scales, [1 if other == axis else size for other, size in enumerate(sizes)])
    table = standard_op("DequantizeLinear", 21)(data, scales, zero_points, axis=axis, block_size=block)
    along = data.axis(gather_axis)
    if indices.is_constant:
        return ops.gather(table, indices, along)
    is_inside = (indices >= -sizes[along]) & (indices < sizes[along])  # other indices give zeros
    rows = ops.gather(table, ops.select(is_inside, indices, 0), along)
    return ops.select(ops.unsqueeze(is_inside, list(range(along + 1 - data.rank, 0))), rows, 0)


def _flattened_blocks(codes: Value, scale: Value, zero: Value) -> Value:
    flat = [codes.static_dim(0), -1]
    if codes.shape[1] == 1:
        return ops.dequantize(*(ops.reshape(x, flat) if x.rank else x for x in (codes, scale, zero)))
    return ops.reshape(ops.dequantize(codes, scale, zero), flat)


def _by_group(parameter: Value, groups: Value) -> Value:
    return ops.gather(ops.squeeze(parameter, [2]), groups, 1) if parameter.rank else parameter


def _shaped(x: Value, shape: list[int], what: str) -> Value:
    if x.size not in (None, needed := shapes.count(tuple(shape))):
        raise InvalidModelError(f"The {what} have {x.size} elements, but the attributes call for {needed}")
    return ops.reshape(x, shape)


def unpacked_codes(octets: Value, bits: int, shape: list[int], what: str) -> Value:
    """The codes that are packed in bytes, the first in the low bits."""
    if octets.dtype is not dtypes.u8:
        raise InvalidModelError(f"The {what} are {octets.dtype}, not u8")
    octets = _shaped(octets, [(shapes.count(tuple(shape)) or 0) * bits // 8], what)
    if bits == 8:
        return ops.reshape(octets, shape)
    if octets.is_constant:
        return ops.reinterpreted(octets, _CODES[bits], shape)
    shifts = ops.unsqueeze(ops.cast(octets, dtypes.f32), [1]) * [2.0**-shift for shift in range(0, 8, bits)]
    return ops.reshape(ops.floor(shifts) % 2**bits, shape)


def packed_rows(octets: Value, bits: int, shape: list[int]) -> Value:
    """Zero points whose rows are each filled up to a whole byte."""
    length = shape[-1]
    padded = unpacked_codes(octets, bits, [*shape[:-1], length + -length % (8 // bits)], "zero points")
    if padded.shape[-1] == length or not padded.is_constant:
        return ops.slice_axis(padded, -1, 0, length)
    return ops.unpacked(ops.slice_axis(ops.unpacked(padded, dtypes.u8), -1, 0, length), padded.dtype)
