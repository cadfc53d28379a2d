"""What is known about a value without computing it."""

from __future__ import annotations

from mo import ops
from mo.back.workarounds.neighbours import readers, search
from mo.core import dim as dims
from mo.core.dtype import DType, f16, f32
from mo.core.shape import count
from mo.graph.node import Node, Value

MAX_SELECT_RANK = 5
LANES = 16  # of f32 in an AVX-512 register

_MOVING = ("Reshape", "Squeeze", "Unsqueeze", "Transpose", "Broadcast", "Tile", "Gather", "Slice", "StridedSlice")
_LONG_CHAIN = 512  # values, as for a position embedding
_HUGE = 10**9  # what tf2onnx writes for a slice to the end
_FEW_ROWS = 8
_MAX_FOLLOWED = 64  # values behind one; the builder has folded all but the few that would enlarge a constant


def is_never_negative(x: Value) -> bool:
    while x.op.type in _MOVING and x.contents is None and x.inputs[0].dtype is x.dtype:
        x = x.inputs[0]
    if not x.dtype.is_signed or x.op is ops.non_zero or (x.op.type == "TopK" and x.port == 1):
        return True
    if x.tensor:
        return all(x.tensor.read(*span).min() >= 0 for span in x.tensor.spans())
    return x.contents is not None and all(dims.at_most(0, number) for number in x.elements())


def is_foldable(
    x: Value, within: int = _MAX_FOLLOWED, *, with_states: bool = False, at_any_sizes: bool = False
) -> bool:
    """Whether the runtime will make a constant of `x`. Some of its rewrites take a state for one too."""
    if not (with_states or at_any_sizes) and any(map(dims.label_of, x.shape)):  # it follows an input's dynamic size
        return False
    seen, pending = {x}, [x]
    while pending:
        value = pending.pop()
        if not (value.op.pure or (with_states and value.op is ops.read_value)) or len(seen) > within:
            return False
        if not (_is_fixed_size(value) or (at_any_sizes and value.op is ops.measure)):
            pending += [source for source in value.inputs[::-1] if source not in seen]  # the data mostly come first
            seen.update(value.inputs)
    return True


def needs_only_sizes(x: Value) -> bool:
    """Whether `x` is a constant to the runtime, at the latest when the IR is reshaped to fixed sizes."""
    return is_foldable(x, _LONG_CHAIN, at_any_sizes=True)


def _is_fixed_size(x: Value) -> bool:
    """The runtime also folds the fixed sizes that are picked from a dynamic shape."""
    if x.op is ops.measure:
        return x.inputs[0].size is not None
    return x.op in (ops.gather, ops.slice_) and x.inputs[0].op is ops.measure and x.known() is not None


def is_folded_in_f16(x: Value) -> bool:
    is_rounded = x.op.type == "Convert" and x.inputs[0].dtype is f32
    return x.dtype is f16 and not x.is_constant and not is_rounded and is_foldable(x)


def is_narrow_integer(dtype: DType) -> bool:
    return dtype.is_integer and dtype.bits in (8, 16)


def holds_all(dtype: DType, source: DType) -> bool:
    return dtype.limits[0] <= source.limits[0] and source.limits[1] <= dtype.limits[1]


def own_type(x: Value) -> DType:
    """The type that `x` had before it was widened, if it was."""
    while x.op.type == "Convert" and x.inputs[0].dtype.is_integer and holds_all(x.dtype, x.inputs[0].dtype):
        x = x.inputs[0]
    return x.dtype


def has_few_short_rows(product: Node) -> bool:
    """Whether the first operand of a product of floats has several rows, and is less than `LANES` wide and high."""
    a, b = product.inputs
    if not a.size or not a.dtype.is_float:
        return False
    inner, _ = ops.inner_axes(a, b, **product.attrs)
    return a.size > a.static_dim(inner) and max(map(a.static_dim, (-2, -1))) < LANES


def has_many_weighted_rows(product: Node) -> bool:
    x, weights = product.inputs
    if (
        x.rank < 2
        or weights.rank != 2
        or not x.size
        or not x.dtype.is_float
        or is_foldable(x)
        or not is_foldable(weights)
    ):
        return False
    return x.size // x.static_dim(-2 if product.attrs["transpose_a"] else -1) > _FEW_ROWS


def is_view_of_shared(x: Value) -> bool:
    """Whether `x` is a fixed tensor of data that others read under another shape."""
    is_shared = x.size and x.contents is None and len(_readers(x)) > 1
    if is_shared and any(_is_view(user.output) for user in readers(x) if user.outputs):
        return not is_foldable(x)
    while _is_view(x) and len(_readers(x)) == 1 and x.size and x.contents is None:
        x = x.inputs[0]
        if len(_readers(x)) > 1:
            return not is_foldable(x)
    return False


def _readers(x: Value) -> set[Node]:
    """A fixed shape is folded."""
    return set(readers(x))


def may_compute_in_place(node: Node) -> bool:
    return node.op is ops.mvn or (node.op.elementwise and node.op.type != "Convert")


def _is_view(x: Value) -> bool:
    if x.op is ops.gather:
        return x.inputs[1].is_constant and x.inputs[1].size == 1
    if x.op is not ops.transpose:
        return x.op in (ops.reshape, ops.squeeze, ops.unsqueeze, ops.split, ops.split_evenly)
    moved = [axis for axis in x.inputs[1].ints() or () if x.inputs[0].shape[axis] != 1]
    return moved == sorted(moved)


def transposed_chain(reduction: Node) -> list[Node]:
    """For a reduction of all axes: a Transpose ahead of it, and the functions of each element between the two."""
    x, chain = reduction.inputs[0], list[Node]()
    if len(reduction.inputs[1].ints() or ()) != x.rank:
        return []
    while x.op.elementwise and all(k.size == 1 and k.rank <= x.inputs[0].rank for k in x.inputs[1:]):
        x, chain = x.inputs[0], [x.node, *chain]
    return [x.node, *chain] if x.op is ops.transpose else []


def first_element_places(slicing: Node) -> list[int]:
    """Which bounds of a Slice go backwards from 0 to the very start, and so take one element."""
    starts, stops, steps = (bounds.ints() or () for bounds in slicing.inputs[1:4])
    each = enumerate(zip(starts, stops, steps))
    return [place for place, (start, stop, step) in each if start == 0 and stop <= -ops.END and step < 0]


def short_of_the_end(slicing: Node) -> list[int]:
    """Which bounds of a Slice stop some way before the end of a dynamic axis, which may be no longer than that."""
    x, (stops, steps, axes) = slicing.inputs[0], (bounds.ints() or () for bounds in slicing.inputs[2:])
    return [
        place
        for place, (stop, step, axis) in enumerate(zip(stops, steps, axes))
        if -ops.END < stop < 0 < step
        and not isinstance(x.shape[axis], int)
        and not dims.at_most(1 - stop, x.shape[axis])
    ]


def is_reshaped_as_if_kept(reduction: Node) -> bool:
    """Whether a view of the same rank follows, with a 1 where the reduction would have left one."""
    y, axes = reduction.output, reduction.inputs[1].ints() or ()
    views = [user.output for user, place in y.uses() if user.op in (ops.reshape, ops.transpose) and not place]
    if reduction.attrs["keep_dims"] or not views:
        return False
    places = [axis for axis in map(reduction.inputs[0].axis, axes) if axis < y.rank]
    same_rank = (view for view in views if view.rank == y.rank and view.shape != y.shape and _is_view(view))
    return any(view.shape[axis] == 1 for view in same_rank for axis in places)


def is_over_own_norm(quotient: Node) -> bool:
    """x / (sqrt(sum(x ** 2)) + eps), or with a Max for the sum"""
    x, y = quotient.inputs
    if y.op not in (ops.add, ops.maximum):
        return False
    for op in (ops.sqrt, ops.reduce_sum, ops.power):
        y = next((operand for operand in y.inputs if operand.op is op), x)
    return y.op is ops.power and y.inputs[0] is x


def huge_stops(slicing: Node) -> list[int]:
    """Which bounds of a Slice lie beyond any size of their dynamic axis, but not so far as to mean no bound."""
    x, (stops, steps, axes) = slicing.inputs[0], (bounds.ints() or () for bounds in slicing.inputs[2:])
    return [
        place
        for place, (stop, step, axis) in enumerate(zip(stops, steps, axes))
        if _HUGE <= stop < ops.END and step > 0 and not isinstance(x.shape[axis], int)
    ]


def is_second_bias(addition: Node) -> bool:
    """Whether it adds a constant by channel to a dynamic Convolution, with other functions of each element between."""
    x, k = addition.inputs
    if x.size is not None or k.size == 1 or not is_foldable(k) or not x.op.elementwise:
        return False
    while x.op.elementwise and x.sole_use:
        x = x.inputs[0]
    return x.op in (ops.convolution, ops.group_convolution) and x.sole_use


def joins_computed_constants(concat: Node) -> bool:
    y = concat.output
    is_of_channels = y.rank > 2 and y.axis(concat.attrs["axis"]) == 1 and y.shape[0] != 1
    return is_of_channels and all(x.inputs and is_foldable(x, _LONG_CHAIN) for x in concat.inputs)


def may_have_equal_strides(transpose: Node) -> bool:
    """Whether the first axis goes last, and the axis that lands before it may keep a stride above 1."""
    x, order = transpose.inputs[0], transpose.inputs[1].ints() or ()
    if len(order) < 3 or order[-1] != 0 or order[-2] == x.rank - 1 or is_foldable(x):
        return False
    first, stride = x.shape[0], count(x.shape[order[-2] + 1 :])
    return first == stride != 1 if isinstance(first, int) and isinstance(stride, int) else True


def is_broadcast_erf(x: Value, user: Node) -> bool:
    """Whether `user` broadcasts an Erf, or what the runtime fuses with one."""
    fused = search(x, lambda y: (z for z in y.inputs if y.op.elementwise and z.sole_use))
    return x.shape != user.output.shape and x.sole_use and any(y.op is ops.erf for y in fused)
