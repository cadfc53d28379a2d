"""Faults in operations that pick and move elements."""

from __future__ import annotations

from mo import ops
from mo.back.legalize import versions
from mo.back.legalize.facts import (
    first_element_places,
    huge_stops,
    is_foldable,
    is_never_negative,
    is_view_of_shared,
    joins_computed_constants,
    may_compute_in_place,
    may_have_equal_strides,
    short_of_the_end,
)
from mo.back.legalize.limit import meets
from mo.back.workarounds.neighbours import search
from mo.graph.node import Node
from mo.graph.op import PARAMETER
from mo.ops.ranges import is_exact_in_f32
from mo.targets.quirk import Quirk


@meets(
    ops.concat,
    quirk=Quirk(
        "constant-first-in-concat", "loses a constant that comes first in a Concat of channels", ("2021.4", "2021.4")
    ),
)
def constant_before_channels(node: Node) -> bool:
    first = node.inputs[0]
    return first.axis(node.attrs["axis"]) == 1 and first.shape[0] == 1 and is_foldable(first)


@meets(
    ops.select,
    quirk=Quirk(
        "select-all-of-an-input", "crashes where a constant condition selects all of an input", ("2021.4", "2022.3")
    ),
)
def fixed_choice_of_an_input(node: Node) -> bool:
    condition, *choices = node.inputs
    return any(x.op is PARAMETER for x in choices) and is_foldable(condition)


@meets(ops.unique, quirk=Quirk("unique-slices", "finds wrong unique slices along an axis", ("2022.3", "2022.3")))
def unique_slices(node: Node) -> bool:
    return len(node.inputs) > 1


@meets(
    ops.loop_,
    quirk=Quirk("idle-top-values", "fails on a Loop with a TopK whose values are not used", ("2021.4", "2021.4")),
)
def idle_top_values(node: Node) -> bool:
    inner = node.attrs["body"].graph.nodes()
    return any(top.op.type == "TopK" and next(top.output.uses(), None) is None for top in inner)


@meets(
    ops.gather_elements,
    ops.gather_nd,
    quirk=Quirk(
        "negative-element-indices", "misreads negative indices in GatherElements and GatherND", ("2021.4", "2025.0")
    ),
)
def negative_indices(node: Node) -> bool:
    return not is_never_negative(node.inputs[1])


@meets(
    ops.reshape,
    quirk=Quirk(
        "fixed-batch",
        "compiles for one sample, and fails on a Reshape that states the batch",
        ("2021.4", "2021.4"),
        "MYRIAD",
    ),
)
def fixed_batch(node: Node) -> bool:
    before, after = node.inputs[0].shape, node.output.shape
    return len(after) > 1 and before[:1] == after[:1] != (1,) and node.inputs[1].elements()[0] != 0


@meets(
    ops.select,
    quirk=Quirk("select-in-f32", "rounds integers to f32 in every Select", ("2023.3", "2025.2"), cpu_only=True),
)
def selected_integers(node: Node) -> bool:
    """A valid index is small enough."""
    if not node.output.dtype.is_integer or all(map(is_exact_in_f32, node.inputs[1:])):
        return False
    return not all(place == 1 and user.op.type.startswith(("Gather", "Scatter")) for user, place in node.output.uses())


@meets(
    ops.non_zero,
    quirk=Quirk(
        "non-zero-without-sub-groups",
        "finds no kernel for NonZero on a device without sub-groups",
        ("2026.5", "2026.5"),
        "GPU",
    ),
)
def non_zero(node: Node) -> bool:
    return True


@meets(
    versions.pad_1,
    quirk=Quirk(
        "reflection-beside-a-single-row",
        "refuses to reflect if any later axis has the size 1, padded or not",
        ("2021.4", "2021.4"),
    ),
)
def reflection_of_single_rows(node: Node) -> bool:
    return node.attrs["pad_mode"] == "reflect" and 1 in node.inputs[0].shape[2:]


@meets(
    ops.reduce_mean,
    quirk=Quirk(
        "integer-mean-as-pooling",
        "makes a pooling of a mean of integers, and has no kernel for it",
        ("2021.4", "2021.4"),
    ),
)
def mean_of_integers(node: Node) -> bool:
    return node.output.dtype.is_integer


@meets(
    quirk=Quirk(
        "in-place-through-a-view",
        "overwrites a reshaped operand that has other users under its first shape",
        ("2023.3", "2023.3"),
        cpu_only=True,
    )
)
def overwrites_shared_tensor(node: Node) -> bool:
    return may_compute_in_place(node) and any(x.size == node.output.size and is_view_of_shared(x) for x in node.inputs)


@meets(
    ops.transpose,
    ops.matmul,
    quirk=Quirk(
        "swap-of-second-and-third-axes",
        "garbles a swap of the second and the third axis if none follows, on a device without sub-groups",
        ("2026.5", "2026.5"),
        "GPU",
    ),
)
def swaps_inner_axes(node: Node) -> bool:
    if node.op is ops.matmul:
        flags = node.attrs["transpose_a"], node.attrs["transpose_b"]
        return any(flag and x.rank == 3 and not is_foldable(x) for x, flag in zip(node.inputs, flags))
    x, order = node.inputs[0], node.inputs[1].ints()
    return order == [0, 2, 1] or (order == [0, 2, 1, 3] and x.shape[3] == 1)


@meets(
    ops.slice_,
    quirk=Quirk(
        "backwards-from-the-first", "finds nothing in a Slice backwards from 0 on a dynamic axis", ("2022.3", "2022.3")
    ),
)
def backwards_from_the_first(node: Node) -> bool:
    return node.inputs[0].size is None and bool(first_element_places(node))


@meets(
    ops.slice_,
    quirk=Quirk("nothing-before-the-end", "crashes on a Slice whose negative end leaves nothing", ("2022.3", "2022.3")),
)
def ends_counted_from_the_back(node: Node) -> bool:
    return bool(short_of_the_end(node))


@meets(
    ops.broadcast,
    quirk=Quirk("broadcast-dropped-twice", "drops a Broadcast that is both operands of a layer", ("2021.4", "2021.4")),
)
def broadcast_against_itself(node: Node) -> bool:
    y = node.output
    return any(user.op.elementwise and [*user.inputs] == [y, y] for user, _ in y.uses())


@meets(
    ops.concat,
    quirk=Quirk(
        "pixels-joined-in-place",
        "mixes up the parts of a Concat of single pixels if other layers read them too",
        ("2022.3", "2022.3"),
        cpu_only=True,
    ),
)
def shared_single_pixels(node: Node) -> bool:
    y = node.output
    is_pixel = y.rank > 2 and y.axis(node.attrs["axis"]) == 1 and y.size is not None and y.size == y.shape[1]
    return is_pixel and not all(x.sole_use or x.is_constant for x in node.inputs)


@meets(
    ops.squeeze,
    quirk=Quirk("dynamic-scalar", "cannot compile a Squeeze of a dynamic tensor to a scalar", ("2022.3", "2022.3")),
)
def squeeze_to_a_scalar(node: Node) -> bool:
    """It does not see that a Slice of a dynamic axis gives one element."""
    earlier = search(
        node.inputs[0], lambda y: y.inputs[:1] if y.op.elementwise or y.op in (ops.slice_, ops.squeeze) else ()
    )
    return not node.output.rank and any(y.size is None for y in earlier)


@meets(
    ops.slice_,
    quirk=Quirk(
        "memory-for-slice-bounds",
        "allocates memory for the greatest sizes that a Slice's bounds allow",
        ("2022.3", "2022.3"),
    ),
)
def huge_bounds(node: Node) -> bool:
    return bool(huge_stops(node))


@meets(
    ops.concat,
    quirk=Quirk(
        "computed-constants-in-concat",
        "may crash on a Concat of channels that it computes from constants",
        ("2021.4", "2021.4"),
        evidence="The position embedding of the population's Deformable DETR crashes it. No smaller graph did.",
        cpu_only=True,
    ),
)
def computed_constant_channels(node: Node) -> bool:
    return joins_computed_constants(node)


@meets(versions.pad_1, quirk=Quirk("pad-of-one-element", "loses the only element in a Pad", ("2021.4", "2021.4")))
def pad_of_one_element(node: Node) -> bool:
    return node.inputs[0].size == 1


@meets(
    ops.transpose,
    quirk=Quirk(
        "equal-strides-as-dense",
        "copies an axis of a Transpose as if dense when its stride is the same before and after",
        ("2021.4", "2022.3"),
        cpu_only=True,
    ),
)
def equal_strides(node: Node) -> bool:
    return may_have_equal_strides(node)
