"""The kernel that the CPU plugin generates for a product, a Softmax, another product, and the layers around them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from mo import ops
from mo.back.workarounds.fences import separated, with_input, with_more_columns
from mo.back.workarounds.neighbours import ARITHMETIC, COMPARING, as_seen, does_nothing, readers, search, users
from mo.back.workarounds.workaround import workaround
from mo.core.dim import Sym
from mo.graph.node import Node, Value
from mo.graph.op import PARAMETER
from mo.ops.ranges import unviewed
from mo.targets.quirk import Quirk


@workaround(
    *ARITHMETIC,
    *COMPARING,
    ops.prelu,
    ops.select,
    needs=[ops.softmax, ops.attention],
    quirk=Quirk(
        "operands-after-attention",
        "takes the layers after attention into its kernel, and fails or crashes on their other operands",
        ("2024.6", "2026.5"),
    ),
)
def keep_operands_from_attention(node: Node) -> Value | None:
    """One last layer of the same rank is safe, such as the Select that clears the rows of masked queries."""
    ends = [any(map(ends_attention, _chain_before(as_seen(x)))) for x in node.inputs]
    if not any(ends) or sum(x.rank > 0 for x in node.inputs) < 2:
        return None
    later = search(node.output, lambda y: [user.output for user in users(y) if does_nothing(user)])
    is_last = all(y.sole_use and not users(y)[0].op.elementwise for y in later)
    for place, x in enumerate(node.inputs):
        if ends[place] and (not is_last or x.rank < node.output.rank):
            return with_input(node, place, separated(x))
    return None


@workaround(
    ops.matmul,
    quirk=Quirk(
        "values-raise-rank-of-attention",
        "cannot compile attention whose values have more axes than its scores",
        ("2025.4", "2026.5"),
    ),
)
def keep_values_from_attention(node: Node) -> Value | None:
    weights, values = node.inputs
    is_raised = weights.rank < values.rank and ends_attention(node.output)
    return node.with_inputs(ops.with_rank(separated(weights), values.rank), values) if is_raised else None


@workaround(
    ops.softmax,
    quirk=Quirk(
        "mask-widens-scores",
        "reads beyond the scores of attention if they have one column, which a mask broadcasts",
        ("2026.5", "2026.5"),
    ),
)
def keep_lone_column_from_attention(node: Node) -> Value | None:
    (x,) = node.inputs
    products = (y for y in search(x, _within_attention) if y.op is ops.matmul)
    is_widened = x.shape[-1:] != (1,) and any(y.shape[-1:] == (1,) for y in products)
    return node.with_inputs(separated(x)) if is_widened else None


@workaround(
    ops.softmax,
    needs=[ops.fake_quantize],
    quirk=Quirk(
        "shape-of-quantized-scores",
        "crashes on quantized attention if the dynamic shape of its scores is read",
        ("2026.5", "2026.5"),
    ),
)
def keep_measured_scores_from_attention(node: Node) -> Value | None:
    scores = list(search(node.inputs[0], _within_attention))
    is_measured = any(user.op is ops.measure for y in scores if y.size is None for user in users(y))
    return node.with_inputs(separated(scores[0])) if is_measured and any(y.op is ops.matmul for y in scores) else None


@workaround(
    ops.attention,
    *ARITHMETIC,
    needs=[ops.softmax, ops.attention],
    quirk=Quirk(
        "mask-of-one-row",
        "appends a mask of one row to the first product of attention in bf16, and then misreads the values",
        ("2025.3", "2026.5"),
        isa="with bf16",
        cpu_only=True,
    ),
)
def repeat_mask_of_one_row(node: Node) -> Value | None:
    """For each head, or else along another axis of the scores."""
    if node.op is ops.attention:
        if len(node.inputs) < 4 or not node.inputs[3].dtype.is_float or not _is_row(node.inputs[3], node.inputs[1], -2):
            return None
        place, scores = 3, node.inputs[0]
    elif _has_softmax(node) and (place := _place_of_row(node)) >= 0:
        scores = node.inputs[1 - place]
    else:
        return None
    if axes := [axis for axis in range(-scores.rank, -1) if scores.shape[axis] != 1]:
        axis = min(axes, key=lambda axis: (isinstance(scores.shape[axis], Sym), axis != -3, axis))
        mask = ops.with_rank(node.inputs[place], max(node.inputs[place].rank, -axis))
        if mask.shape[axis] == 1:
            times = [ops.size_of(scores, axis) if other == axis else 1 for other in range(-mask.rank, 0)]
            return with_input(node, place, ops.tile(mask, ops.vector(*times)))
        return None
    if node.op is not ops.attention:
        return with_input(node, 1 - place, separated(scores))
    query, key, value, *rest = node.inputs
    return ops.slice_axis(node.with_inputs(ops.concat(query, query, axis=-2), key, value, *rest), -2, stop=1)


@workaround(
    ops.attention,
    ops.matmul,
    needs=[ops.softmax, ops.attention],
    quirk=Quirk(
        "inputs-into-attention",
        "cannot compile attention in bf16 whose keys or values are inputs, or that transposes an input",
        ("2025.3", "2025.4"),
        isa="with AMX",
        cpu_only=True,
    ),
)
def keep_inputs_from_attention(node: Node) -> Value | None:
    """A view of fixed sizes would not last. PReLU(x, 1) does, and keeps NaN."""
    for place, x in _attention_operands(node):
        if place > 0 or x.op is ops.transpose:
            return with_input(node, place, separated(x) if x.size is None else ops.prelu(x, [1]))
    return None


@workaround(
    ops.attention,
    ops.matmul,
    needs=[ops.softmax, ops.attention],
    quirk=Quirk(
        "shared-input-into-attention",
        "fails in bf16 on attention that takes a dynamic input, if another attention follows from it too",
        ("2026.5", "2026.5"),
        isa="with bf16",
        cpu_only=True,
    ),
)
def keep_shared_inputs_from_attention(node: Node) -> Value | None:
    for place, x in _attention_operands(node):
        if x.op is PARAMETER and x.size is None and len(set(readers(x))) > 1:
            return with_input(node, place, ops.prelu(x, [1]))
    return None


def _attention_operands(node: Node) -> list[tuple[int, Value]]:
    """The queries, keys or values that `node` takes from close to an input of the model, with their places."""
    near = [(place, x) for place, x in enumerate(node.inputs[:3]) if x.op is PARAMETER or _is_turned_input(x)]
    return near if near and (ends_attention(node.output) or _leads_to_softmax(node)) else []


def _is_turned_input(x: Value) -> bool:
    return x.op is ops.transpose and x.inputs[0].op is PARAMETER


@workaround(
    ops.attention,
    ops.matmul,
    needs=[ops.softmax, ops.attention],
    quirk=Quirk(
        "as-many-tokens-as-heads",
        "writes attention over an operand of the same fixed shape, though only one of the two is transposed",
        ("2023.3", "2026.5"),
        cpu_only=True,
    ),
)
def widen_square_attention(node: Node) -> Value | None:
    """One more column of values gives the result a shape of its own."""
    y = node.output
    if y.rank < 3 or y.size is None or not y.shape[-3] == y.shape[-2] != 1:
        return None
    factors = [x for product in _score_products(y) for x in product.inputs[:2]]
    if all(x.size != y.size for x in factors):
        return None
    earlier = [z.node for x in factors for z in search(x, lambda z: z.inputs if _keeps_axes(z.node) else ())]
    results = search(y, lambda z: (user.output for user in users(z) if _keeps_axes(user)))
    later = [user for z in results for user in users(z)]
    return with_more_columns(node, 1) if any(map(_moves_heads, earlier + later)) else None


def _keeps_axes(node: Node) -> bool:
    return node.op.elementwise or does_nothing(node)


def _moves_heads(node: Node) -> bool:
    rank = node.output.rank if node.op is ops.transpose else 0
    return rank > 2 and (node.inputs[1].ints() or [-1] * rank)[-3] != rank - 3


def _leads_to_softmax(node: Node) -> bool:
    later = search(node.output, lambda y: (user.output for user in users(y) if user.op.elementwise and _is_private(y)))
    return any(user.op is ops.softmax for y in later for user in users(y))


def _place_of_row(node: Node) -> int:
    """Of an operand that is one row of the scores of attention, or -1."""
    for place, (x, other) in enumerate((node.inputs, node.inputs[::-1])):
        is_row_of_scores = other.rank > 1 and _is_row(x, other, -1) and _leads_to_softmax(node)
        if is_row_of_scores and any(y.op is ops.matmul for y in search(other, _within_attention)):
            return place
    return -1


def _is_row(mask: Value, keys: Value, axis: int) -> bool:
    """An input may also become one when the IR is reshaped. A constant number is part of the kernel's code."""
    if mask.size is None:
        is_open_row = mask.shape[-2:-1] in ((), (1,)) and all(isinstance(n, Sym) or n == 1 for n in mask.shape[:-1])
        return is_open_row and unviewed(mask).op is PARAMETER
    if mask.size == 1:
        return not mask.is_constant and keys.shape[axis] == 1
    return mask.size == mask.shape[-1]


def _chain_before(y: Value) -> Iterable[Value]:
    return search(y, _unary_before) if y.op.elementwise else (y,)


def _unary_before(y: Value) -> list[Value]:
    """A layer with two operands and a layer after it has been kept apart already."""
    operands = [x for x in y.inputs if x.rank] if y.op.elementwise else []
    return [as_seen(operands[0])] if len(operands) == 1 else []


def ends_attention(y: Value) -> bool:
    may_end = y.op is ops.attention or (y.op is ops.matmul and _has_softmax(y.node))
    return may_end and next(_score_products(y), None) is not None


def _has_softmax(node: Node) -> bool:
    """Whether its graph has, which spares most searches where all attention is fused."""
    return node.graph is not None and ops.softmax in node.graph.operations


def _score_products(y: Value) -> Iterator[Node]:
    """What multiplies queries and keys, if `y` is the result of attention."""
    if y.op is ops.attention:
        yield y.node
    elif y.op is ops.matmul:
        for softmax in (x for x in search(y.inputs[0], _within_attention) if x.op is ops.softmax):
            yield from (x.node for x in search(softmax.inputs[0], _within_attention) if x.op is ops.matmul)


def _within_attention(y: Value) -> Sequence[Value]:
    return y.inputs if (y.op.elementwise or y.op is ops.reshape) and _is_private(y) else ()


def _is_private(y: Value) -> bool:
    """The kernel takes in no layer that another reads too, unless only for its shape."""
    return y.sole_use or len(set(readers(y))) < 2
