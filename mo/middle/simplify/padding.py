"""A Pad before a sliding window becomes the window's own padding."""

from __future__ import annotations

import math
from operator import add, lt

from mo import ops
from mo.graph.node import Node, Value
from mo.rewrite.rule import rule


def _margins(node: Node) -> tuple[float, dict[str, tuple[int, ...]]] | None:
    """The fill of a constant Pad on the node's spatial axes, and the node's padding with that Pad taken in."""
    padded = node.inputs[0]
    if padded.op is not ops.pad or padded.attrs["pad_mode"] != "constant" or node.attrs["auto_pad"] != "explicit":
        return None
    if not all(operand.is_constant for operand in padded.inputs[1:]):
        return None
    _, begin, end, *fill = padded.inputs
    pads = {}
    for name, amounts in (("pads_begin", begin.ints() or []), ("pads_end", end.ints() or [])):
        if any(amounts[:2]) or min(amounts) < 0:
            return None
        pads[name] = tuple(map(add, node.attrs[name], amounts[2:]))
    return fill[0].scalar() if fill else 0, pads


def _suits_pooling(node: Node, pads: dict[str, tuple[int, ...]]) -> bool:
    """Every window must hold some data, and rounding up treats padding and data differently."""
    is_narrow = all(all(map(lt, side, node.attrs["kernel"])) for side in pads.values())
    return is_narrow and node.attrs["rounding_type"] == "floor"


@rule(ops.convolution, ops.group_convolution, needs=[ops.pad])
def fold_pad_into_convolution(node: Node) -> Value | None:
    if not (margins := _margins(node)) or margins[0] != 0:
        return None
    return node.with_inputs(node.inputs[0].inputs[0], node.inputs[1], **margins[1])


@rule(ops.average_pool)
def fold_pad_into_average_pool(node: Node) -> Value | None:
    """The zeros count toward the average, so the pool's own padding must count too."""
    if not (margins := _margins(node)) or margins[0] != 0 or not _suits_pooling(node, margins[1]):
        return None
    if node.attrs["exclude_pad"] and any((*node.attrs["pads_begin"], *node.attrs["pads_end"])):
        return None
    return node.with_inputs(node.inputs[0].inputs[0], exclude_pad=False, **margins[1])


@rule(ops.max_pool)
def fold_pad_into_max_pool(node: Node) -> Value | None:
    """Only a fill that no element is below can be ignored."""
    if not (margins := _margins(node)) or not _suits_pooling(node, margins[1]):
        return None
    x = node.inputs[0].inputs[0]
    least = 0 if x.op is ops.relu else x.attrs["min"] if x.op is ops.clamp else -math.inf
    return node.with_inputs(x, **margins[1]) if margins[0] <= least else None
