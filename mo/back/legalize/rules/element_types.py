"""Values of a type that the target lacks, held in a wider one until they are converted."""

from __future__ import annotations

from mo import ops
from mo.core import dtype as dtypes
from mo.core.dtype import DType
from mo.core.tensor import Recipe
from mo.graph.builder import current_builder
from mo.graph.node import Node, Value
from mo.rewrite.rule import rule

# Each holds every value of the type before it, but for the 64-bit types, which no plugin computes in anyway.
_WIDER = {"u2": "u8", "u4": "u8", "i4": "i8", "i8": "f16", "i16": "i32", "u16": "i32", "u32": "i64", "u64": "i64"}
_WIDER |= {"f4e2m1": "f16", "f8e4m3": "f16", "f8e5m2": "f16", "f8e8m0": "f32", "bf16": "f32", "f64": "f32"}

_MOVING = (ops.gather, ops.reshape, ops.squeeze, ops.unsqueeze, ops.transpose, ops.slice_, ops.broadcast, ops.tile)


@rule(ops.convert, ops.lasting_convert, slot="unroll")
def convert_from_wider_type(node: Node) -> Value | None:
    (x,) = node.inputs
    wide = x.dtype
    while wide.name in current_builder().graph.context.target.missing_types:
        wide = dtypes.BY_NAME[_WIDER[wide.name]]
    if wide is x.dtype or (source := _held_in(x, wide)) is None:
        return None
    return source if wide is node.output.dtype else node.with_inputs(source)


def _held_in(x: Value, wide: DType) -> Value | None:
    if tensor := x.tensor:
        return ops.const(Recipe(wide, tensor.shape, [tensor], tensor.size, tensor.read))
    if x.op in _MOVING and (source := _held_in(x.inputs[0], wide)) is not None:
        return x.node.with_inputs(source, *x.inputs[1:])
    if x.op in (ops.convert, ops.lasting_convert) and x.dtype.is_integer:
        return ops.cast(_narrowed(x.inputs[0], x.dtype), wide)
    return None


def _narrowed(x: Value, narrow: DType) -> Value:
    """What Convert gives, as i32: floats saturate and integers wrap."""
    least, greatest = narrow.limits
    if x.dtype.is_float:
        return ops.cast(ops.clamp(x, min=float(least), max=float(greatest)), dtypes.i32)
    whole = ops.cast(x, dtypes.i32)
    return whole if narrow.bits >= 32 else (whole - least) % 2**narrow.bits + least
