"""Seeded inputs that suit their use in the model."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from mo.core.dtype import BY_NAME, Array
from mo.front.interface import InputBinding
from mo.graph.graph import Graph
from mo.graph.node import Node, Value
from mo.options.grammar.shapes import Range
from mo.verification.feeds import axis_order


class _Plan(NamedTuple):
    """The sizes to give the axes that are open."""

    batch: int
    length: int
    side: int  # of an image
    plain: bool = False  # integers of unknown use are all 1


# A model does not say which sizes it can take, so these are tried in order.
_PLANS = (
    _Plan(1, 8, 64),
    _Plan(2, 13, 96),
    _Plan(1, 512, 224),
    _Plan(2, 256, 256),
    _Plan(1, 1, 32, plain=True),
    _Plan(1, 16, 128, plain=True),
    _Plan(1, 16000, 640, plain=True),
)
_MAX_ELEMENTS = 1 << 24  # in one input with dynamic dimensions
_KEEPS_VALUES = {"Broadcast", "Concat", "Convert", "Reshape", "Slice", "Squeeze", "StridedSlice", "Tile", "Transpose",
                 "Unsqueeze", "Split", "VariadicSplit", "Pad", "Gather"}  # fmt: skip
_NEEDS_POSITIVE = {("Log", 0), ("Sqrt", 0), ("Power", 0), ("Divide", 1), ("Mod", 1), ("FloorMod", 1)}


def candidates(
    graph: Graph, bindings: Sequence[InputBinding], labels: Mapping[str, Sequence[int | str]], words: Sequence[str] = ()
) -> list[dict[str, Array]]:
    """Sets of inputs, the most telling first. `labels` are the sizes that the ONNX model declares, by input.

    Strings are drawn from `words`.
    """
    values = {node.attrs["name"]: node.output for node in graph.parameters}
    found = []
    for seed, plan in enumerate(_PLANS):
        shapes = {x.name: _shape(x, values[x.name], labels.get(x.tensor, ()), plan) for x in bindings}
        is_open = any(isinstance(size, Range) for x in bindings for size in x.fed_shape)
        if seed < 2 or ((plan.plain or is_open) and max(map(np.prod, shapes.values()), default=0) <= _MAX_ELEMENTS):
            found.append({x.name: _filled(x, values[x.name], shapes, plan, seed, words) for x in bindings})
    return found


def _shape(binding: InputBinding, value: Value, labels: Sequence[int | str], plan: _Plan) -> list[int]:
    shape = []
    for axis, size in enumerate(binding.fed_shape):
        if isinstance(size, Range) and binding.frame and (side := (binding.source_layout or ())[axis]) in ("H", "W"):
            size = _frame_side(binding, side, size, plan)
        elif isinstance(size, Range):
            label = str(labels[axis]).lower() if len(labels) == len(binding.shape) else "?"
            own = binding.opened.get(axis) if axis != binding.batch_axis else plan.batch
            wanted = own or _size_for_weights(value, axis) or _open_size(label, axis, binding, plan)
            size = min(max(wanted, size.lower), size.upper or max(wanted, size.lower))
        shape.append(size)
    return [shape[axis] for axis in axis_order(binding.source_layout, binding.target_layout) or range(len(shape))]


def _frame_side(binding: InputBinding, side: str, sizes: Range, plan: _Plan) -> int:
    """A frame that is resized lies in one plan, and stands in the next."""
    assert binding.frame
    wanted = binding.opened.get((binding.source_layout or ()).index(side), plan.side)
    if binding.frame.resize:
        wanted = plan.side * (4 if (side == "W") == (plan.batch == 1) else 2) - 6
    step = size_step(binding, side)
    return whole_steps(wanted * step // 2 if step > 1 else wanted, sizes, step)


def size_step(binding: InputBinding, label: str) -> int:
    """What the size of an axis of the IR's input is a multiple of."""
    return {"H": 3, "W": 2}.get(label, 1) if binding.frame and binding.frame.format else 1


def whole_steps(size: int, sizes: Range, step: int) -> int:
    """The nearest multiple of `step` in the range."""
    least = max(-(-sizes.lower // step), 1)
    return max(least, min(size, sizes.upper or size) // step) * step


def _open_size(label: str, axis: int, binding: InputBinding, plan: _Plan) -> int:
    """Exporters name the length of a mask over cached and new tokens 'past + new', or 'total'."""
    if "+" in label:
        return sum(int(term) if term.strip().isdecimal() else plan.length for term in label.split("+"))
    if "total" in label:
        return 2 * plan.length
    is_length = re.search("seq|len|time|past|token|frame|sample", label)
    is_first_open = not any(isinstance(size, Range) for size in binding.shape[:axis])
    leads = axis == 0 or (axis == 1 and is_first_open and len(binding.shape) == 3 and binding.shape[0] != 1)
    if "batch" in label or (leads and not is_length):
        return plan.batch
    return plan.side if len(binding.shape) >= 4 and not is_length else plan.length


def _size_for_weights(value: Value, axis: int) -> int | None:
    for node, place in value.uses():
        size = None
        if place == 0 and node.op.type == "Convolution" and axis == 1:
            size = node.inputs[1].shape[1]
        elif place == 0 and node.op.type == "MatMul" and axis == value.rank - 1 and node.inputs[1].rank == 2:
            size = node.inputs[1].shape[int(node.attrs["transpose_b"])]
        if isinstance(size, int):
            return int(size)
    return None


def _filled(
    binding: InputBinding, value: Value, shapes: Mapping[str, list[int]], plan: _Plan, seed: int, words: Sequence[str]
) -> Array:
    dtype, name, shape = BY_NAME[binding.type], binding.name.lower(), shapes[binding.name]
    random = np.random.default_rng([seed, list(shapes).index(binding.name)])
    if dtype.name == "string":
        return random.choice(np.array(words or [""], object), shape)
    uses = list(_uses(value))
    is_single = np.prod(shape) == 1
    positive = any((node.op.type, place) in _NEEDS_POSITIVE for node, place in uses)
    numbers: Array | float
    if "mask" in name or dtype.name == "boolean":
        numbers = seed % 2 == 0 if is_single and "mask" not in name else _padded_mask(shape, random)
    elif rows := _rows_of_tables(uses):
        numbers = random.integers(0, min(*rows, int(dtype.limits[1])), shape)
    elif binding.mean or binding.scale or dtype.name in ("u8", "i8"):
        least, greatest = dtype.limits if dtype.is_integer else (0, 255)
        numbers = random.uniform(1 if positive else least, min(greatest, 255), shape)
    elif dtype.is_float:
        numbers = random.uniform(0.5, 1.5, shape) if positive or is_single else random.standard_normal(shape)
    elif is_single and (compared := _compared_with(uses)):
        numbers = [*compared, 1][seed % (len(compared) + 1)]
    elif plan.plain or (is_single and "len" not in name):
        numbers = 1
    elif "len" in name:
        numbers = min(plan.length, *(max(other, default=1) for other in shapes.values() if len(other) > 1), 1 << 30)
    else:
        numbers = random.integers(1, 4, shape)
    return np.array(np.broadcast_to(numbers, shape), dtype.numpy)


def _padded_mask(shape: list[int], random: np.random.Generator) -> Array:
    """Ones and then zeros along the last axis. No row is all zeros, on which runtimes rightly differ."""
    length = shape[-1] if shape else 1
    kept = random.integers((length + 1) // 2, length + 1, [*shape[:-1], 1])
    return (np.arange(length) < kept).reshape(shape)


def _uses(value: Value) -> Iterator[tuple[Node, int]]:
    """Where the very numbers of `value` end up."""
    pending, seen = [value], {value}
    while pending:
        for node, place in pending.pop().uses():
            yield node, place
            if node.op.type in _KEEPS_VALUES and (place == 0 or node.op.type == "Concat"):
                pending += [output for output in node.outputs if output not in seen]
                seen.update(node.outputs)


def _rows_of_tables(uses: Sequence[tuple[Node, int]]) -> list[int]:
    """The sizes of all that these numbers are indices into."""
    sizes = []
    for node, place in uses:
        if (node.op.type, place) == ("Gather", 1):
            sizes.append(node.inputs[0].shape[node.inputs[2].scalar() or 0])
        elif (node.op.type, place) == ("GatherElements", 1):
            sizes.append(node.inputs[0].shape[node.attrs["axis"]])
        elif (node.op.type, place) == ("OneHot", 0):
            sizes.append(node.inputs[1].scalar())
    return [int(size) if isinstance(size, int) else 1 for size in sizes]


def _compared_with(uses: Sequence[tuple[Node, int]]) -> list[int]:
    others = (node.inputs[1 - place].scalar() for node, place in uses if node.op.type in ("Equal", "NotEqual"))
    return [number for number in others if number is not None]
