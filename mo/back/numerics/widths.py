"""Which integers are too wide for the runtime, and what an operation needs to know of them."""

from __future__ import annotations

from mo import ops
from mo.core.dtype import i32, i64, u32, u64
from mo.graph.node import Node, Value
from mo.ops.ranges import bounds, data_operands, is_from_sizes, is_move, propagate

LARGE_FACTOR = 2**16  # it takes numbers as ordinary as token ids past 32 bits
_SMALL = 2**20  # some such numbers can be added to an estimate before it rounds where they would cancel it
_SMALL_SIZE = 2**23
CASTS = (ops.convert, ops.unfoldable_convert)
BITWISE = (ops.bitwise_and, ops.bitwise_or, ops.bitwise_xor, ops.bitwise_not)
MONOTONE = (ops.minimum, ops.maximum, ops.reduce_min, ops.reduce_max, ops.absolute, ops.negative, ops.sign)
_MODULAR = (
    *CASTS, *BITWISE, ops.add, ops.subtract, ops.multiply, ops.negative, ops.reduce_sum, ops.cum_sum, ops.matmul,
    ops.reduce_prod, ops.power,
)  # fmt: skip
WIDE_TYPES = frozenset((i64, u32, u64))


def is_wide(x: Value) -> bool:
    return x.dtype in WIDE_TYPES and not bounds(x).is_within(*i32.limits)


def is_small(x: Value) -> bool:
    return bounds(x).magnitude <= (_SMALL_SIZE if is_from_sizes(x) else _SMALL)


def is_modular(node: Node) -> bool:
    """Whether the low word of the result follows from the low words of the operands."""
    if not node.outputs or not node.output.dtype.is_integer:
        return False
    if node.op is ops.shift_left:
        return bounds(node.inputs[1]).high < 32
    return is_move(node) or node.op in _MODULAR or takes_low_bits(node)


def takes_low_bits(node: Node) -> bool:
    """A remainder by a power of two."""
    divisor = node.inputs[1].scalar() if node.op is ops.floor_mod else None
    return divisor is not None and 0 < divisor <= i32.limits[1] and divisor & (divisor - 1) == 0


def keeps_estimates(x: Value) -> bool:
    """Whether the operation on estimates gives one: nothing large cancels, and nothing wraps around on purpose."""
    if is_move(x.node) or (x.op in MONOTONE and x.dtype.is_signed):
        return True
    if x.op not in (*CASTS, *MONOTONE, ops.add, ops.subtract, ops.multiply, ops.reduce_prod, ops.power):
        return False
    operands = data_operands(x.node)
    fits = propagate(x.node, map(bounds, operands)).is_within(*x.dtype.limits)
    if x.op in (ops.add, ops.subtract):
        return fits and any(map(is_small, operands))
    if x.op in CASTS:
        return fits or operands[0].dtype.is_float
    return fits or (x.dtype is i64 and x.op is not ops.power and not _is_hashing(operands) and _is_only_cast(x))


def may_wrap_unseen(x: Value) -> bool:
    """Whether `x` is a product that keeps estimates only as long as the data do not take it past 64 bits."""
    if x.op not in (ops.multiply, ops.reduce_prod):
        return False
    return not propagate(x.node, map(bounds, data_operands(x.node))).is_within(*x.dtype.limits)


def _is_only_cast(x: Value, steps: int = 4) -> bool:
    return all(
        user.op is ops.measure
        or (user.op is ops.convert and not user.output.dtype.is_integer)
        or (steps and (is_move(user) or user.op is ops.multiply) and _is_only_cast(user.output, steps - 1))
        for user, _ in x.uses()
    )


def _is_hashing(factors: list[Value]) -> bool:
    """A large constant is among them, or any constant and what may have wrapped around already."""
    constants = [bounds(x).magnitude for x in factors if x.is_constant]
    return bool(constants) and (max(constants) >= LARGE_FACTOR or any(bounds(x).magnitude >= 2**63 for x in factors))
