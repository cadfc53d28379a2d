"""What the model itself shows of an input's layout, and the options that contradict it."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator, Sequence

from mo.core.errors import UsageError
from mo.front.interface import InputBinding
from mo.front.interface.preprocess.layouts import order
from mo.front.onnx.loader import INITIALIZER, SourceGraph, SourceNode
from mo.options.grammar.preprocessing import Axes
from mo.options.grammar.shapes import format_sizes

_CONVOLUTIONS = ("Conv", "ConvInteger", "ConvTranspose", "DeformConv", "FusedConv", "QLinearConv")
_ARITHMETIC = ("Add", "Concat", "Div", "Mul", "Sub")
_KEEP_AXES = (
    "AveragePool", "BatchNormalization", "Cast", "Clip", "DequantizeLinear", "DynamicQuantizeLinear", "Identity",
    "InstanceNormalization", "MaxPool", "Pad", "QuantizeLinear", "Relu", "Resize", "Slice", "SpaceToDepth", "Split",
)  # fmt: skip


def first_convolutions(source: SourceGraph, binding: InputBinding) -> Iterator[tuple[SourceNode, int]]:
    """Each convolution that the input reaches with all its axes, and the one that it takes for the channels."""
    rank = len(binding.shape)
    pending, seen = deque([(binding.name, list(range(rank)))] * (rank > 2)), {binding.name}
    while pending:
        tensor, axes = pending.popleft()
        for node in source.successors(source.producers[tensor]):
            is_data = bool(node.inputs) and node.inputs[0] == tensor
            if is_data and node.op in _CONVOLUTIONS:
                if _rank(source, node) in (None, rank):
                    yield node, axes[1]
                continue
            moved = axes if (is_data and node.op in _KEEP_AXES) or node.op in _ARITHMETIC else None
            if is_data and node.op == "Transpose":
                perm = node.attributes["perm"].ints if "perm" in node.attributes else range(rank)[::-1]
                moved = [axes[axis] for axis in perm] if sorted(perm) == list(range(rank)) else None
            if moved and tensor in node.inputs:
                fresh = [name for name in node.outputs if name and name not in seen]
                pending += [(name, moved) for name in fresh]
                seen.update(fresh)


def check_layouts(source: SourceGraph, inputs: Sequence[InputBinding]) -> None:
    for binding in inputs:
        if binding.source_layout:
            _check_convolution(source, binding, binding.source_layout)
            _check_shape(binding, binding.source_layout)


def _check_convolution(source: SourceGraph, binding: InputBinding, layout: Axes) -> None:
    found = list(first_convolutions(source, binding))
    # Other labels, such as T, may well be what a convolution mixes.
    if found and all(layout[axis] in ("N", "D", "H", "W") for _, axis in found):
        (node, axis), target = found[0], binding.target_layout
        given = "->".join(map(_spelled, filter(None, (layout, target))))
        swapped = f"{_spelled(target)}->{_spelled(layout)}" if target and target[axis] == "C" else ""
        raise UsageError(
            f"The layout {given} contradicts the model: its first convolution has the channels of "
            f"'{binding.name}' on axis {axis}",
            "The arrow goes from the layout that the model has to the one that the IR is to have, "
            + (f"so give '{swapped}'" if swapped else "as in 'nchw->nhwc'"),
            origin=node.origin,
        )


def _check_shape(binding: InputBinding, layout: Axes) -> None:
    """A shape in the target layout shows by its number of channels."""
    target, shape = binding.target_layout, binding.shape
    if not target or "C" not in layout or binding.own_shape is None:
        return
    channels = binding.own_shape[layout.index("C")]
    if isinstance(channels, int) and shape[layout.index("C")] != channels == shape[target.index("C")]:
        raise UsageError(
            f"The shape {format_sizes(shape)} of '{binding.name}' is in the target layout {_spelled(target)}",
            f"Shapes go in the source layout, {_spelled(layout)}: "
            f"give {format_sizes(tuple(shape[axis] for axis in order(target, layout)))}",
        )


def _rank(source: SourceGraph, convolution: SourceNode) -> int | None:
    if "kernel_shape" in convolution.attributes:
        return len(convolution.attributes["kernel_shape"].ints) + 2
    weights = (
        source.producers.get(convolution.inputs[1]) if convolution.op == "Conv" and convolution.inputs[1:] else None
    )
    return len(weights.pb.dims) if weights and weights.op == INITIALIZER else None


def _spelled(axes: Axes) -> str:
    labels = ["?" if label[0] == "?" else label.lower() for label in axes]
    return "".join(labels) if all(len(label) == 1 for label in labels) else f"[{','.join(labels)}]"
