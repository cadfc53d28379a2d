"""Layers around a convolution that the runtime merges with it, although they mean something else."""

from __future__ import annotations

from mo import ops
from mo.back.workarounds.fences import fence_input, fenced, is_fenced, separated, with_input
from mo.back.workarounds.neighbours import (
    CONVOLUTIONS,
    MAX_STEPS,
    as_seen,
    does_nothing,
    is_folded,
    search,
    users,
    with_constant,
)
from mo.back.workarounds.workaround import workaround
from mo.core.dim import Dim
from mo.core.shape import static
from mo.graph.node import Node, Value
from mo.graph.op import Op
from mo.targets.quirk import Quirk

_ELEMENTWISE = tuple(op for op in vars(ops).values() if isinstance(op, Op) and op.elementwise and op is not ops.convert)
_CARRY_ORDER = (ops.pad, ops.prelu, ops.transpose, ops.group_convolution, ops.fake_quantize, ops.unfoldable_convert)
_SPLITS = (ops.split, ops.split_evenly)


@workaround(
    ops.convolution,
    quirk=Quirk(
        "strides-moved-over-padding",
        "moves the strides of a 1x1 Convolution to earlier layers, and leaves its padding behind",
        ("2022.3", "2026.5"),
    ),
)
def keep_strides_with_padding(node: Node) -> Value | None:
    is_padded = any((*node.attrs["pads_begin"], *node.attrs["pads_end"])) or node.inputs[0].op is ops.pad
    return fence_input(node) if is_padded and _hands_strides_back(node) and not is_fenced(node.inputs[0]) else None


@workaround(
    ops.convolution,
    ops.group_convolution,
    quirk=Quirk(
        "strides-over-all-data",
        "may crash on a Convolution whose windows all lie in the padding",
        ("2024.6", "2026.5"),
        isa="without AVX-512",
        evidence="A kernel of 1 with a stride of 2 crashed on one padded element, but not in every process",
    ),
)
def pad_apart_from_strides(node: Node) -> Value | None:
    """Only where the first window misses the data. The stride that steps over it may be a later layer's."""
    return _apart_if_window_fits(node, node.attrs["pads_begin"])


@workaround(
    ops.convolution,
    ops.group_convolution,
    quirk=Quirk(
        "window-past-the-end",
        "gives other numbers than the bias for a window in the end's padding",
        ("2021.4", "2023.3"),
    ),
)
def pad_apart_from_last_window(node: Node) -> Value | None:
    return _apart_if_window_fits(node, node.attrs["pads_end"])


@workaround(
    ops.convolution,
    ops.group_convolution,
    quirk=Quirk(
        "bf16-window-past-the-end",
        "may crash in bf16 on a window that lies in the end's padding",
        ("2026.5", "2026.5"),
        isa="with bf16",
    ),
)
def pad_apart_from_last_window_in_bf16(node: Node) -> Value | None:
    return _apart_if_window_fits(node, node.attrs["pads_end"])


def _apart_if_window_fits(node: Node, margins: tuple[int, ...]) -> Value | None:
    """The convolution of a Pad, if a whole window fits into one of these margins."""
    kernel = static(node.inputs[1].shape[-len(margins) :]) if any(margins) else None
    windows = zip(kernel or (), node.attrs["dilations"], margins)
    if not any((size - 1) * dilation < margin for size, dilation, margin in windows):
        return None
    return padded_apart(node)


def padded_apart(node: Node) -> Value:
    (x, weights), none = node.inputs, (0,) * len(node.attrs["strides"])
    padded = ops.pad(x, [0, 0, *node.attrs["pads_begin"]], [0, 0, *node.attrs["pads_end"]])
    return node.with_inputs(fenced(padded), weights, pads_begin=none, pads_end=none)


@workaround(
    ops.convolution,
    *_ELEMENTWISE,
    needs=[ops.convolution],
    quirk=Quirk(
        "strides-lost-at-split",
        "moves the strides of a 1x1 Convolution to earlier layers, and loses them at one of several outputs",
        ("2022.3", "2026.5"),
    ),
)
def keep_strides_behind_split(node: Node) -> Value | None:
    """The runtime also makes a split of Slices that share their operand."""
    for place, x in enumerate(() if is_fenced(node.output) else node.inputs):
        if as_seen(x).op.has_many_outputs or (x.op is ops.slice_ and not x.inputs[0].sole_use):
            return fence_input(node, place) if _hands_strides_back(node) and not is_fenced(node.output) else None
    return None


def _hands_strides_back(node: Node) -> bool:
    """Whether the runtime may subsample this layer's operands, in place of a strided 1x1 Convolution's."""
    pending = [node]
    for _ in range(4 * MAX_STEPS):
        if not pending:
            break
        layer = pending.pop()
        is_pointwise = layer.op is ops.convolution and all(size == 1 for size in layer.inputs[1].shape[2:])
        if is_pointwise and static(layer.inputs[0].shape[2:]) is None:
            return False
        if is_pointwise and max(layer.attrs["strides"]) > 1:
            continue
        if not (is_pointwise or layer.op in _ELEMENTWISE or does_nothing(layer)):
            return False
        pending += [user for user in users(layer.output) if user.op is not ops.measure]
    return True


@workaround(
    ops.transposed_convolution,
    ops.transposed_group_convolution,
    quirk=Quirk(
        "pad-into-strided-deconvolution",
        "takes a Pad off the padding of a transposed convolution without counting the strides",
        ("2021.4", "2026.5"),
    ),
)
def keep_pad_before_strides(node: Node) -> Value | None:
    padded = as_seen(node.inputs[0])
    is_merged = padded.op is ops.pad and padded.attrs["pad_mode"] == "constant"
    return fence_input(node) if is_merged and max(node.attrs["strides"]) > 1 else None


@workaround(
    ops.convolution,
    ops.group_convolution,
    ops.average_pool,
    quirk=Quirk(
        "pad-into-automatic-padding",
        "merges a Pad into automatic padding, which is not known yet over dynamic data",
        ("2022.3", "2026.5"),
    ),
)
def keep_pad_before_automatic_padding(node: Node) -> Value | None:
    x = node.inputs[0]
    is_merged = x.op is ops.pad and x.attrs["pad_mode"] == "constant" and static(x.shape[2:]) is None
    return fence_input(node) if is_merged and node.attrs["auto_pad"] != "explicit" else None


@workaround(
    *CONVOLUTIONS,
    quirk=Quirk(
        "factor-into-filters",
        "folds a factor before a convolution into the filters, even one that varies by place or enlarges the data",
        ("2022.3", "2026.5"),
    ),
)
def keep_factor_before_convolution(node: Node) -> Value | None:
    for y in search(as_seen(node.inputs[0]), _before_scaling):
        if y.op in (ops.multiply, ops.divide) and (pair := with_constant(y)) and not _scales_channels(*pair):
            return fence_input(node)
    return None


def _before_scaling(y: Value) -> list[Value]:
    """Through what the runtime turns into a factor, or merges into the convolution."""
    if y.op in (ops.negative, ops.pad):
        return [as_seen(y.inputs[0])]
    return [as_seen(pair[0])] if y.op in (ops.multiply, ops.divide) and (pair := with_constant(y)) else []


def _scales_channels(x: Value, k: Value) -> bool:
    sizes = enumerate(k.shape, x.rank - k.rank)
    return k.rank <= x.rank and all(size == 1 or (axis == 1 and size == x.shape[1]) for axis, size in sizes)


@workaround(
    ops.concat,
    quirk=Quirk(
        "split-convolutions-grouped",
        "makes one grouped convolution of Split, Convolutions and Concat, whatever the order and the axis",
        ("2023.3", "2026.5"),
    ),
)
def keep_convolutions_of_parts(node: Node) -> Value | None:
    """The runtime fails even as it tests for the pattern, if another operand is an input or a constant."""
    first = as_seen(node.inputs[0])
    if first.op is not ops.convolution or (part := as_seen(first.inputs[0])).op not in (*_SPLITS, ops.slice_):
        return None
    parts = tuple(as_seen(y.inputs[0]) if y.op is ops.convolution else y for y in map(as_seen, node.inputs))
    is_grouped = parts == part.node.outputs and node.output.axis(node.attrs["axis"]) == 1
    return None if is_grouped and len(as_seen(part.inputs[0]).node.outputs) == 1 else fence_input(node)


@workaround(
    ops.convolution,
    quirk=Quirk(
        "channel-order-into-filters",
        "folds a Gather of channels into the filters as if it swapped pairs, and even across a PReLU or a Pad",
        ("2026.5", "2026.5"),
    ),
)
def keep_order_before_convolution(node: Node) -> Value | None:
    """A fence would not do, since the runtime carries the order through Converts."""
    *between, first = search(as_seen(node.inputs[0]), _before_reordered)
    if (axis := _reordered_axis(first)) is None:
        return None
    if _is_plain_order(first, axis) and not any(_treats_channels_apart(y, first.shape[axis]) for y in between):
        return None
    return with_input(node, 0, separated(node.inputs[0]))


def _before_reordered(y: Value) -> list[Value]:
    if y.op in _CARRY_ORDER or y.op.elementwise:
        return [as_seen(x) for x in y.inputs[:2] if not is_folded(x)][:1]
    return []


def _reordered_axis(y: Value) -> int | None:
    """If the runtime may take `y` for its operand's channels in another order."""
    if y.op is ops.gather and is_folded(y.inputs[1]):
        x, indices, along = y.inputs
        axis = x.axis(along.require("axis").item())
        if not indices.size == x.shape[axis] != 1:
            return None
        listed = indices.ints() or []
        return axis if len(set(listed)) == len(listed) else None
    is_rejoined = y.op is ops.concat and len(y.inputs) == 3 and all(x.op is ops.split_evenly for x in y.inputs)
    return y.axis(y.attrs["axis"]) if is_rejoined else None


def _is_plain_order(y: Value, axis: int) -> bool:
    """The runtime gives the filters the same order, not its inverse, which is right only if it swaps pairs."""
    if y.op is ops.gather:
        order = (y.inputs[1].ints() if y.inputs[1].rank == 1 else None) or [-1]
    else:
        order = [part.port for part in y.inputs] if y.shape == y.inputs[0].inputs[0].shape else [-1]
    places = list(range(len(order)))
    return len(order) == y.shape[axis] and sorted(order) == places == [order[place] for place in order]


def _treats_channels_apart(y: Value, channels: Dim) -> bool:
    if y.op is ops.pad:
        x, begin, end = y.inputs[:3]
        amounts = zip(begin.elements(), end.elements())
        return any(size == channels and pair != (0, 0) for size, pair in zip(x.shape, amounts))
    return y.op is ops.prelu and y.inputs[1].size != 1
