"""Families of operations, and searches among a node's neighbours."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice, pairwise

from mo import ops
from mo.graph.node import Node, Value

TOTALS = (ops.reduce_sum, ops.reduce_prod, ops.reduce_mean, ops.reduce_l1, ops.reduce_l2)
REDUCTIONS = (*TOTALS, ops.reduce_max, ops.reduce_min)
COMPARING = (ops.equal, ops.not_equal, ops.less, ops.less_equal, ops.greater, ops.greater_equal)
PASS_ON = (ops.reshape, ops.squeeze, ops.unsqueeze, ops.transpose, ops.convert)
ARITHMETIC = (ops.add, ops.subtract, ops.multiply, ops.divide, ops.maximum, ops.minimum, ops.power)
REMAINDERS = (ops.floor_mod, ops.truncated_mod)
CONVOLUTIONS = (ops.convolution, ops.group_convolution, ops.transposed_convolution, ops.transposed_group_convolution)
UNPACKING = (ops.convert, ops.unfoldable_convert, ops.multiply, ops.subtract, ops.reshape, ops.transpose)
MAX_STEPS = 16  # of a search among the neighbours
_MAX_FOLDED_DEPTH = 6
_SCATTERS = (ops.scatter, ops.scatter_elements, ops.scatter_nd)
_MAY_DO_NOTHING = {ops.reshape, ops.broadcast, ops.tile, ops.slice_, ops.gather, ops.select, ops.concat, *_SCATTERS}


def is_folded(x: Value, depth: int = _MAX_FOLDED_DEPTH) -> bool:
    """Whether the runtime makes a constant of `x`. Unlike mo, it takes fixed input sizes for constants."""
    if x.is_constant or x.op is ops.measure:
        return x.is_constant or x.inputs[0].size is not None
    if x.contents is not None and x.known() is not None:
        return True
    if not depth or not x.op.pure or not is_folded(x.inputs[0], depth - 1):  # the data mostly come first
        return False
    return all(is_folded(operand, depth - 1) for operand in x.inputs[1:])


def as_seen(x: Value) -> Value:
    """`x` without the layers that do nothing at the fixed input sizes, which the runtime drops before it matches."""
    steps = MAX_STEPS
    while x.op in _MAY_DO_NOTHING and steps and (source := _source_of(x)) is not None:
        if x.shape != source.shape or x.size is None:
            break
        x, steps = source, steps - 1
    return x


def _source_of(y: Value) -> Value | None:
    """The value that the runtime may put in the place of `y`, should they have one fixed shape."""
    first, *others = y.inputs
    if y.op is ops.gather:
        picked = others[0].ints()
        if picked == [0] and first.op is ops.unsqueeze and not others[0].rank:
            return first.inputs[0]
        return first if picked and picked == list(range(len(picked))) else None
    if y.op is ops.select:
        truths = first.known()
        return None if truths is None or truths.any() != truths.all() else others[not truths.all()]
    if y.op is ops.concat:
        return first.inputs[0] if _are_parts_in_order(y.inputs) else None
    return None if y.op in _SCATTERS and others[1].size != 0 else first


def _are_parts_in_order(parts: Sequence[Value]) -> bool:
    if any(part.op is not ops.slice_ or part.inputs[0] is not parts[0].inputs[0] for part in parts):
        return parts[0].op in (ops.split, ops.split_evenly) and tuple(parts) == parts[0].node.outputs
    starts = [part.inputs[1].ints() or [-1] for part in parts]
    return not any(starts[0]) and all(a != b for a, b in pairwise(starts))


def does_nothing(node: Node) -> bool:
    return node.op in _MAY_DO_NOTHING and as_seen(node.output) is not node.output


def with_constant(y: Value) -> tuple[Value, Value] | None:
    """The operand that varies and the one that the runtime folds, if `y` is arithmetic on such a pair."""
    if y.op not in ARITHMETIC and y.op not in REMAINDERS:
        return None
    a, b = y.inputs
    a_folds, b_folds = is_folded(a), is_folded(b)
    return None if a_folds == b_folds else (b, a) if a_folds else (a, b)


def users(x: Value) -> list[Node]:
    """No more than a few, so that a value with many does not take quadratic time."""
    return [user for user, _ in islice(x.uses(), MAX_STEPS)]


def readers(x: Value) -> list[Node]:
    """The users of its elements. The runtime often finds a shape elsewhere, and then fuses as if nothing had asked."""
    return [user for user in users(x) if user.op is not ops.measure]


def search(start: Value, step: Callable[[Value], Iterable[Value]]) -> Iterator[Value]:
    """`start` and the values that `step` leads to, the nearest first and only so many."""
    found, seen = [start], {start}
    for x in found:
        yield x
        for y in islice(step(x), MAX_STEPS) if len(found) < 4 * MAX_STEPS else ():
            if y not in seen:
                seen.add(y)
                found.append(y)


def fused_before(y: Value) -> list[Value]:
    """The operand from which the runtime may compute `y` as a last step of an earlier kernel, if there is one."""
    fuses = y.op.elementwise or y.op in (ops.prelu, ops.fake_quantize, ops.broadcast, ops.unfoldable_convert)
    varying = [as_seen(x) for x in y.inputs if not is_folded(x)] if fuses else []
    return varying if len(varying) == 1 and len(readers(y)) == 1 else []


def fused_after(y: Value) -> Iterator[list[Value]]:
    """For each operation that the runtime may fuse into the one that gives `y`, its other operands."""
    for _ in range(MAX_STEPS):
        if len(reading := readers(y)) != 1:
            return
        (user,) = reading
        others = [x for x in user.inputs if x is not y]
        fuses = user.op is not ops.convert and (user.op.elementwise or user.op in (ops.prelu, ops.fake_quantize))
        if not fuses or not all(x.is_constant or x.known() is not None for x in others):
            return
        yield others
        y = user.output


def packed_codes(weights: Value) -> Iterator[Value]:
    """The constants of as many elements that `weights` are unpacked from."""
    sources = search(weights, lambda y: y.inputs if y.op in UNPACKING else ())
    return (y for y in sources if y.is_constant and y.size == weights.size)
