"""The runtime computes f64 in f32. That is refused, unless it changes no result by more than f32's own rounding."""

from __future__ import annotations

import math
from enum import IntEnum

import numpy as np

from mo import ops
from mo.back.numerics.repair import substitute
from mo.back.numerics.steps import is_step
from mo.core.dtype import Array, f32, f64
from mo.core.size_limits import MAX_COUNT
from mo.graph.builder import building
from mo.graph.graph import Graph
from mo.graph.node import Node, Value
from mo.graph.op import PARAMETER, RESULT
from mo.graph.order import postorder
from mo.ops.composite.checks import checked
from mo.ops.ranges import CHOOSING, bounds, data_operands, is_exact_in_f32, is_from_sizes, is_move, unviewed
from mo.ops.rounding import SHIFTS, is_power_of_two

_MODEST = 2**5  # the rounding of a number up to here is still small beside 1
_MAX_ANGLE = 2**10
_MAX_EXPONENT = 80
_MAX_GUARDS = 3
_MAX_ITERATIONS = 2**10  # whose roundings may add up
_UNROUNDED = (*CHOOSING, ops.is_nan, ops.is_inf, ops.measure)
_SMOOTH = (ops.sigmoid, ops.tanh, ops.erf, ops.atan, ops.softsign, ops.softplus, ops.softmax, ops.clamp)


class Error(IntEnum):
    """How far a value in f32 may be from the one in f64."""

    NONE = 0
    RELATIVE = 1  # some roundings of itself
    ABSOLUTE = 2  # some roundings of itself or of 1, whichever is more
    UNBOUNDED = 3


def refuse_doubles(model: Graph) -> None:
    has_doubles = any(f64 in graph.dtypes for graph in model.graphs())
    nodes = [node for graph in model.graphs() for node in graph.nodes()] if has_doubles else []
    if not any(x.dtype is f64 for node in nodes for x in node.outputs):
        return
    context, message = model.context, "The runtime computes f64 in f32, which has 7 digits and a smaller range"
    if inputs := [node for node in model.parameters if node.output.dtype is f64]:
        name = inputs[0].attrs["name"]
        context.refuse_inexact(
            f"{message}: it rounds the input '{name}'", None, f"Feed f32 with --input '{name}{{f32}}'"
        )
        return
    errors: dict[Value, Error] = {}
    for node in nodes:
        if (risk := _risk(node, model, errors)) is None:
            continue
        origin = node.inputs[0].node.origin if node.op is RESULT else node.origin
        if _has_narrowed_input(model):
            context.warn(f"{message}, as --input asks", origin)
        else:
            context.refuse_inexact(f"{message}: {risk}", origin, "Export the model in f32")
        return
    for graph in list(model.graphs()) if not context.options.allow_inexact else ():
        _check_sizes(graph)


def _check_sizes(graph: Graph) -> None:
    """Steps were accepted because f32 holds the sizes ahead of them. A longer one stops the inference.

    The check stands at a result, since the runtime cannot infer shapes through it.
    """
    operands = [x for node in graph.nodes() if is_step(node) for x in node.inputs if x.dtype is f64]
    terms = (y for x in operands for y in (x.inputs if x.op is ops.divide else [x]))
    if not (sizes := [x for x in dict.fromkeys(terms) if is_exact_in_f32(x) and _follows_dynamic_size(x)]):
        return
    result = min(graph.results, key=lambda node: math.inf if node.inputs[0].size is None else node.inputs[0].size)
    with building(graph, sizes[0].node.origin):
        longest = ops.concat(*(ops.as_vector(ops.cast(x, f32)) for x in sizes), axis=0)
        old, new = result.inputs[0], checked(result.inputs[0], ops.absolute(longest) < ops.EXACT_IN_F32)
        substitute(graph, old, new, [(result, 0)])
        new.contents = None  # or an equal size would take its place


def _follows_dynamic_size(x: Value) -> bool:
    sources = postorder([x], lambda y: () if y.op is ops.measure or y.known() is not None else data_operands(y.node))
    return is_from_sizes(x) and any(y.op is ops.measure and y.known() is None for y in sources)


def _has_narrowed_input(model: Graph) -> bool:
    """Whether the user has given a narrower type to an input that the model takes in f64."""
    typed = {spec.name for spec in model.context.options.input if spec.type}
    return any(
        user.op is ops.convert and user.output.dtype is f64
        for node in model.parameters
        if node.attrs["name"] in typed or None in typed or "" in typed
        for user, _ in node.output.uses()
    )


def _risk(node: Node, model: Graph, errors: dict[Value, Error]) -> str | None:
    """Notes the errors of the node's results, and says what is wrong if they are too large."""
    if not any(x.dtype is f64 for x in (*node.inputs, *node.outputs)):
        return None
    if node.op is RESULT:
        (x,) = node.inputs
        is_kept = errors[x] is Error.NONE and bounds(x).is_within(*f32.limits)
        return None if is_kept or node.graph is not model else f"it rounds the output '{node.attrs['name']}'"
    error = _error(node, [errors.get(x, Error.NONE) for x in data_operands(node)])
    if not node.output.is_constant and node.output.known() is not None:
        error = _of_numbers(node.output.require("values"))  # the runtime folds it in f64
    errors.update((y, error) for y in node.outputs if y.dtype is f64)
    return "that can change the result here" if error is Error.UNBOUNDED and node.inputs else None


def _of_numbers(numbers: Array) -> Error:
    with np.errstate(all="ignore"):
        rounded = numbers.astype(np.float32).astype(np.float64)
        if np.array_equal(rounded, numbers, equal_nan=True):
            return Error.NONE
        if np.isclose(rounded, numbers, 2.0**-23, 0, equal_nan=True).all():
            return Error.RELATIVE
        return Error.ABSOLUTE if (np.isinf(rounded) == np.isinf(numbers)).all() else Error.UNBOUNDED


def _error(node: Node, given: list[Error]) -> Error:
    op, y, operands = node.op, node.output, data_operands(node)
    if y.tensor:
        return max((_of_numbers(y.tensor.read(*span)) for span in y.tensor.spans()), default=Error.NONE)
    worst = max(given, default=Error.NONE)
    if operands and all(x.size == 0 for x in operands):
        return Error.NONE
    if op is ops.loop_ and _MAX_ITERATIONS < (node.inputs[0].scalar() or 0) < MAX_COUNT:
        return Error.UNBOUNDED if any(x.dtype is f64 for x in node.outputs) else Error.RELATIVE
    if op is PARAMETER or not op.pure:
        return max(worst, Error.RELATIVE)
    if is_move(node) or op in _UNROUNDED:
        return worst
    if is_step(node) or op in (ops.sign, ops.top_k, ops.unique, ops.non_zero):
        return _of_step(node, worst)
    if op is ops.convert:
        return worst if operands[0].dtype.is_float or is_exact_in_f32(operands[0]) else Error.RELATIVE
    if worst is Error.NONE and y.dtype is f64 and is_exact_in_f32(y) and all(map(is_exact_in_f32, operands)):
        return Error.NONE
    return max(_of_arithmetic(node, given), worst)


def _of_step(node: Node, worst: Error) -> Error:
    """A quotient of whole numbers up to 2**24 is whole in f32 only if it is so in f64."""
    x = node.inputs[0]
    is_ratio = x.op is ops.divide and all(map(is_exact_in_f32, x.inputs))
    if worst is not Error.NONE and not (is_ratio and node.op in (ops.floor, ops.ceiling, ops.convert)):
        return Error.UNBOUNDED
    may_round = node.op in (ops.range_, ops.floor_mod) and not is_exact_in_f32(node.output)
    return Error.RELATIVE if may_round else Error.NONE


def _of_arithmetic(node: Node, given: list[Error]) -> Error:
    op, operands, worst = node.op, data_operands(node), max(given)
    sizes = [bounds(x) for x in operands]
    if op in (ops.add, ops.subtract):
        a, b = sizes[0], sizes[1].negated() if op is ops.subtract else sizes[1]
        if worst is Error.NONE or min(a.low, b.low) >= 0 or max(a.high, b.high) <= 0:
            return Error.RELATIVE
        return Error.ABSOLUTE if any(map(_is_modest, operands)) else Error.UNBOUNDED
    if op in (ops.multiply, ops.divide, ops.prelu):
        if worst is not Error.ABSOLUTE:
            return Error.NONE if is_power_of_two(operands[1]) else Error.RELATIVE
        factors = sizes[1].reciprocal() if op is ops.divide else sizes[1], sizes[0]
        is_tame = op is ops.multiply or given[1] is not Error.ABSOLUTE
        grows = any(error is Error.ABSOLUTE and by.magnitude > _MODEST for error, by in zip(given, factors))
        return Error.ABSOLUTE if is_tame and not grows else Error.UNBOUNDED
    if op in (ops.sin, ops.cos):
        return Error.ABSOLUTE if worst is Error.NONE or _is_modest_angle(operands[0]) else Error.UNBOUNDED
    if op in (ops.exp, ops.sigmoid) and sizes[0].low < -_MAX_EXPONENT and _has_underflow_shown(node.output):
        return Error.UNBOUNDED
    if op is ops.sigmoid and worst is not Error.ABSOLUTE:
        return Error.RELATIVE
    if op is ops.softmax and _has_large_offset(operands[0]):
        return Error.UNBOUNDED
    if op in _SMOOTH:
        return Error.ABSOLUTE
    if worst is Error.ABSOLUTE:
        return Error.UNBOUNDED
    if op in (ops.reduce_sum, ops.reduce_mean, ops.cum_sum):
        return Error.RELATIVE if sizes[0].low >= 0 else Error.UNBOUNDED
    if op is ops.exp:
        is_last = all(user.op is ops.convert for user, _ in node.output.uses())
        is_finite = sizes[0].high <= _MAX_EXPONENT or _is_less_its_maximum(operands[0])
        return Error.RELATIVE if is_last or is_finite else Error.UNBOUNDED
    if op in (ops.sqrt, ops.reduce_l1, ops.reduce_l2) or (op is ops.power and _is_modest_exponent(operands[1])):
        return Error.RELATIVE
    return Error.ABSOLUTE if op is ops.log else Error.UNBOUNDED


def _has_underflow_shown(y: Value) -> bool:
    return any(user.op is ops.log or (user.op is ops.divide and place == 1) for user, place in y.uses())


def _has_large_offset(x: Value) -> bool:
    """A mask is none, as it leaves some numbers as they are."""
    return x.op in SHIFTS and any(bounds(term).least_magnitude > _MAX_ANGLE for term in x.inputs)


def _is_modest_exponent(x: Value) -> bool:
    """A ratio of sizes, as in the frequencies of positions, is taken to be."""
    return bounds(x).magnitude <= _MODEST or (x.op is ops.divide and all(map(is_from_sizes, x.inputs)))


def _is_less_its_maximum(x: Value) -> bool:
    """As in a softmax, perhaps with a guard against an infinite maximum."""
    peaks = [x.inputs[1]] if x.op is ops.subtract else []
    for _ in range(_MAX_GUARDS):
        peaks = [z for y in peaks for z in (data_operands(y.node) if is_move(y.node) else [y])]
    return any(y.op is ops.reduce_max for y in peaks)


def _is_modest(x: Value) -> bool:
    """A logarithm is, unless it is infinite."""
    return unviewed(x).op is ops.log or bounds(x).magnitude <= _MODEST


def _is_modest_angle(x: Value) -> bool:
    """The sinusoids of positions are taken to be."""
    known = x.known()
    if known is not None:
        return bool(np.abs(known).max(initial=0) <= _MAX_ANGLE)
    return bounds(x).magnitude <= _MAX_ANGLE or is_from_sizes(x)
