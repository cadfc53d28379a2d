"""Faults in conversions between element types."""

from __future__ import annotations

from mo import ops
from mo.back.legalize.facts import holds_all, is_folded_in_f16, is_narrow_integer
from mo.back.legalize.limit import meets
from mo.core.dtype import boolean
from mo.graph.node import Node
from mo.targets.quirk import Quirk


@meets(
    ops.convert,
    quirk=Quirk("skipped-truncation", "may skip a conversion from floats to 8 or 16 bits", ("2021.4", "2021.4")),
)
def truncation_to_narrow_types(node: Node) -> bool:
    return node.inputs[0].dtype.is_float and is_narrow_integer(node.output.dtype)


@meets(
    ops.convert,
    quirk=Quirk("saturating-cast", "does not wrap integers that are converted to 8 or 16 bits", ("2021.4", "2025.3")),
)
def wrapping_to_narrow_types(node: Node) -> bool:
    source, dtype = node.inputs[0].dtype, node.output.dtype
    return source.is_integer and is_narrow_integer(dtype) and not holds_all(dtype, source)


@meets(ops.convert, quirk=Quirk("boolean-as-byte", "converts to boolean as if to u8", ("2022.3", "2022.3")))
def conversion_to_boolean(node: Node) -> bool:
    return node.output.dtype is boolean


@meets(ops.convert, quirk=Quirk("f4-ties", "rounds ties wrongly in a conversion to f4", ("2024.6", "2025.0")))
def conversion_to_f4(node: Node) -> bool:
    return node.output.dtype.is_float and node.output.dtype.is_packed


@meets(
    ops.loop_,
    ops.if_,
    quirk=Quirk(
        "folded-f16-in-body",
        "misreads an f16 operand of a Loop or an If that it folds to a constant",
        ("2024.6", "2026.1"),
    ),
)
def folded_halves(node: Node) -> bool:
    return any(map(is_folded_in_f16, node.inputs))
