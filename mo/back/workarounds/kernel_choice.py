"""Convolutions of rare forms, which must not get the kernels that the CPU plugin would choose."""

from __future__ import annotations

from collections.abc import Callable

from mo import ops
from mo.back.workarounds.convolutions import padded_apart
from mo.back.workarounds.int8_kernels import in_floats, is_signed, quantization_of
from mo.back.workarounds.workaround import sweep, workaround
from mo.core import dim as dims
from mo.core.shape import static
from mo.graph.graph import Graph
from mo.graph.node import Node, Value
from mo.targets.quirk import Quirk

_DIRECT_KERNELS = ("cpu:jit_avx512_amx", "cpu:jit_avx512", "cpu:jit_avx2", "cpu:jit_sse42", "cpu:jit_gemm")
_CODES_IN_A_LANE, _MANY_CHANNELS = 4, 16
_ONE_COLUMN = Quirk(
    "one-strided-column",
    "misplaces the rows of an image in bf16 or int8 if it strides along the width, and one window fits",
    ("2024.6", "2026.5"),
    isa="with AMX",
    cpu_only=True,
)


@sweep(_ONE_COLUMN)
def prefer_direct_kernels_for_one_column(model: Graph) -> None:
    """A second column would cost two copies, and part the convolution from its activation."""
    _prefer_direct_kernels(model, may_give_one_column)


@workaround(ops.convolution, ops.group_convolution, quirk=_ONE_COLUMN)
def pad_apart_from_direct_kernels(node: Node) -> Value | None:
    """They turn down a narrow image with lopsided padding, and at dynamic sizes the faulty kernel then steps in."""
    is_lopsided = node.attrs["pads_begin"][-1] > node.attrs["pads_end"][-1] + 1
    return padded_apart(node) if is_lopsided and may_give_one_column(node) else None


@sweep(
    Quirk(
        "one-padded-slice",
        "takes a padded volume of depth 1 for an image in bf16 or int8, if it has few channels or a dilated window",
        ("2024.6", "2026.5"),
        isa="with AMX",
        cpu_only=True,
    )
)
def prefer_direct_kernels_for_one_slice(model: Graph) -> None:
    _prefer_direct_kernels(model, may_get_one_slice)


def _prefer_direct_kernels(model: Graph, is_wanted: Callable[[Node], bool]) -> None:
    """Any wish takes the plugin's fastest kernels out of its choice, which can cost such a layer a third more time."""
    for graph in model.graphs():
        for node in filter(is_wanted, graph.nodes_of(ops.convolution, ops.group_convolution)):
            node.mark(*_DIRECT_KERNELS)


@workaround(
    ops.group_convolution,
    ops.transposed_convolution,
    ops.transposed_group_convolution,
    needs=[ops.fake_quantize],
    quirk=Quirk(
        "rare-int8-groups",
        "computes int8 convolutions wrongly whose groups fill no whole lanes, or that are 3D and grouped or transposed",
        ("2022.3", "2026.5"),
        cpu_only=True,
    ),
)
def compute_rare_groups_in_floats(node: Node) -> Value | None:
    """The direct kernels have the same fault with any groups."""
    x, filters = node.inputs
    channels = () if node.op is ops.transposed_convolution else filters.shape[1:3]
    fills_lanes = channels == (1, 1) or all(isinstance(n, int) and n % _CODES_IN_A_LANE == 0 for n in channels)
    is_usual = fills_lanes and x.rank < 5 and not (node.op is ops.group_convolution and may_give_one_column(node))
    return None if is_usual else in_floats(node)


@workaround(
    ops.convolution,
    ops.group_convolution,
    needs=[ops.fake_quantize],
    quirk=Quirk(
        "int8-window-straddles-data",
        "gives other numbers than the bias in int8, or crashes, for a dilated window that holds only padding",
        ("2025.4", "2026.5"),
        isa="with AVX-512",
        cpu_only=True,
    ),
)
def compute_straddling_windows_in_floats(node: Node) -> Value | None:
    return in_floats(node) if _may_straddle(node) else None


@workaround(
    ops.transposed_convolution,
    ops.transposed_group_convolution,
    needs=[ops.fake_quantize],
    quirk=Quirk(
        "signed-codes-cropped",
        "corrects for signed codes at the wrong places in a transposed convolution with padding",
        ("2026.5", "2026.5"),
        isa="with AVX-512",
        cpu_only=True,
    ),
)
def compute_cropped_deconvolution_in_floats(node: Node) -> Value | None:
    source = quantization_of(node.inputs[0])
    is_cropped = any(_is_padded(node, place) for place in range(node.output.rank - 2))
    return in_floats(node) if source and is_signed(source) and is_cropped else None


@workaround(
    ops.transposed_convolution,
    ops.transposed_group_convolution,
    needs=[ops.fake_quantize],
    quirk=Quirk(
        "int8-row-between-taps",
        "crashes on a dilated transposed convolution in int8 if no input reaches a row of its result",
        ("2024.6", "2026.5"),
        isa="with AMX",
        cpu_only=True,
    ),
)
def compute_dilated_deconvolution_in_floats(node: Node) -> Value | None:
    return in_floats(node) if max(node.attrs["dilations"]) > 1 else None


def may_give_one_column(node: Node) -> bool:
    x, filters = node.inputs
    if x.rank < 4 or _is_depthwise(node) or node.attrs["strides"][-1] == 1 or filters.shape[-1] == 1:
        return False
    return dims.declared_bounds(node.output.shape[-1])[0] <= 1


def may_get_one_slice(node: Node) -> bool:
    x, filters = node.inputs
    if x.rank != 5 or _is_depthwise(node) or dims.declared_bounds(x.shape[2])[0] > 1 or not _is_padded(node, 0):
        return False
    return x.shape[2] == 1 or filters.shape[-4] % _MANY_CHANNELS != 0 or _may_straddle(node)


def _may_straddle(node: Node) -> bool:
    """Whether the data may lie between the places of a dilated window. The usual paddings rule that out."""
    (x, filters), attrs = node.inputs, node.attrs
    kernel = static(filters.shape[2 - x.rank :]) or ()
    for size, length, gap, *pads in zip(
        x.shape[2:], kernel, attrs["dilations"], attrs["pads_begin"], attrs["pads_end"]
    ):
        is_aligned = pads[0] % gap == 0 and sum(pads) <= (length - 1) * gap
        is_usual = is_aligned if attrs["auto_pad"] == "explicit" else length % 2
        if length > 1 and not is_usual and max(dims.declared_bounds(size)[0], 1) < gap:
            return True
    return False


def _is_padded(node: Node, place: int) -> bool:
    return node.attrs.get("auto_pad", "explicit") != "explicit" or any(
        node.attrs[end][place] for end in ("pads_begin", "pads_end")
    )


def _is_depthwise(node: Node) -> bool:
    return node.op is ops.group_convolution and node.inputs[1].shape[1:3] == (1, 1)
