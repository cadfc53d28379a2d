"""Values of a type that the target lacks, or cannot compute in, held in a wider one."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from mo import ops
from mo.back.legalize.facts import holds_all, is_narrow_integer
from mo.back.legalize.stages import early_rule, last_resort
from mo.core import dtype as dtypes
from mo.core.dtype import DType, bf16, f32, f64, i8, i32, i64, u8
from mo.core.tensor import LazyTensor
from mo.graph.builder import current_builder
from mo.graph.graph import bodies
from mo.graph.node import Node, Value
from mo.rewrite.rule import rule

# Each holds every value of the type before it, but for the 64-bit ones, which no plugin computes in anyway.
_WIDER = {"u2": "u4", "i2": "i8", "u4": "u8", "i4": "i8", "i16": "i32", "u16": "i32", "u32": "i64"}
_WIDER |= {"f4e2m1": "f16", "f8e4m3": "f16", "f8e5m2": "f16", "f8e8m0": "f32", "bf16": "f32", "f64": "f32"}
_WIDER |= {"u64": "i64"}
_BYTES = (i8, u8)  # some devices only store and convert these

_CONVERTS = (ops.convert, ops.unfoldable_convert)
_MOVING = (ops.gather, ops.reshape, ops.squeeze, ops.unsqueeze, ops.transpose, ops.slice_, ops.broadcast, ops.tile)


@early_rule(*_CONVERTS)
def convert_from_wider_type(node: Node) -> Value | None:
    (x,) = node.inputs
    wide = _available(x.dtype)
    if wide is x.dtype or (source := _held_in(x, wide)) is None:
        return None
    return source if wide is node.output.dtype else node.with_inputs(source)


@early_rule()
def compute_in_wider_type(node: Node) -> Sequence[Value] | None:
    """The conversions on both sides cancel with those of the neighbours. Packed types are only ever moved."""
    lacking = [value.dtype for value in (*node.inputs, *node.outputs) if _available(value.dtype) is not value.dtype]
    if not lacking or min(dtype.bits for dtype in lacking) < 16 or node.op in _CONVERTS or bodies(node):
        return None
    return _computed_in(node, _available)


@early_rule()
def compute_doubles_in_f32(node: Node) -> Sequence[Value] | None:
    if not any(x.dtype is f64 for x in node.inputs) or node.op in _CONVERTS or not node.op.pure:
        return None
    return _computed_in(node, lambda dtype: f32 if dtype is f64 else dtype)


@last_resort()
def compute_bytes_in_32_bits(node: Node) -> Value | Sequence[Value] | None:
    if not any(x.dtype in _BYTES for x in node.inputs) or not node.op.pure:
        return None
    if node.op not in _CONVERTS:
        wide = f32 if node.op.type in ("MaxPool", "TopK") else i32
        return _computed_in(node, lambda dtype: wide if dtype in _BYTES else dtype)
    source = _held_in(node.inputs[0], i32)
    return None if source is None else ops.cast(source, node.output.dtype)


def _computed_in(node: Node, wider: Callable[[DType], DType]) -> Sequence[Value]:
    attrs = {name: wider(attr) if isinstance(attr, DType) else attr for name, attr in node.attrs.items()}
    results = current_builder().emit(node.op, [ops.cast(x, wider(x.dtype)) for x in node.inputs], attrs)
    return [ops.cast(new, old.dtype) for new, old in zip(results, node.outputs)]


@early_rule(ops.subtract, ops.minimum, ops.divide)
def compute_in_signed_integers(node: Node) -> Value | None:
    dtype = node.output.dtype
    if not dtype.is_integer or dtype in (i32, i64):
        return None
    wide = i32 if dtype.bits < 32 else i64
    return ops.cast(node.with_inputs(*(ops.cast(x, wide) for x in node.inputs)), dtype)


@rule(ops.convert)
def narrow_in_i32(node: Node) -> Value | None:
    """What is left for the Convert to do changes no value."""
    (x,), dtype = node.inputs, node.output.dtype
    if not is_narrow_integer(dtype) or any(_available(each) is not each for each in (x.dtype, dtype)):
        return None
    return ops.unfoldable_convert(_narrowed(x, dtype), destination_type=dtype)


def _available(dtype: DType) -> DType:
    while dtype.name in current_builder().graph.context.target.missing_types:
        dtype = dtypes.BY_NAME[_WIDER[dtype.name]]
    return dtype


def _held_in(x: Value, wide: DType) -> Value | None:
    if tensor := x.tensor:
        return ops.const(LazyTensor(wide, tensor.shape, [tensor], tensor.size, tensor.read))
    if x.op in _MOVING and (source := _held_in(x.inputs[0], wide)) is not None:
        return x.node.with_inputs(source, *x.inputs[1:])
    if x.op is ops.unfoldable_convert and x.dtype.is_integer and x.inputs[0].dtype is i32:  # narrowed already
        return ops.cast(x.inputs[0], wide)
    if x.op in _CONVERTS and x.dtype.is_integer:
        return ops.cast(_narrowed(x.inputs[0], x.dtype), wide)
    if x.op in _CONVERTS and x.dtype in (f64, bf16):  # computed in f32, as the CPU does with f16
        return x.inputs[0] if x.inputs[0].dtype is wide else x.op(x.inputs[0], destination_type=wide)
    return None


def _narrowed(x: Value, narrow: DType) -> Value:
    """What Convert gives, in a signed type: floats saturate and integers wrap."""
    if narrow.bits >= 32:
        return ops.cast(x, i64)
    least, greatest = narrow.limits
    if x.dtype.is_float:
        return ops.cast(ops.clamp(x, min=float(least), max=float(greatest)), i32)
    whole = ops.cast(x, i32)
    return whole if holds_all(narrow, x.dtype) else (whole - least) % 2**narrow.bits + least
