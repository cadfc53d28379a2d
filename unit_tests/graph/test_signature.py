from __future__ import annotations

from functools import wraps
from typing import TYPE_CHECKING, Literal

from mo.graph.node import Mask, Value
from mo.graph.signature import OperandKind, Signature

if TYPE_CHECKING:
    from decimal import Decimal

    from mo.graph.node import Ints

Mode = Literal["edge", "wrap"]


def rule(x: Value, keep: Mask, axes: Ints | None = None, *rest: Decimal, mode: Mode = "edge", depth) -> list[Decimal]:
    return []


def test_parameters_are_sorted_by_kind_also_through_a_wrapper():
    signature = Signature(wraps(rule)(lambda *operands, **attributes: None))
    assert (signature.positional, signature.variadic) == (("x", "keep", "axes"), ("rest",))
    assert (signature.keywords, signature.defaults) == (("mode", "depth"), {"axes": None, "mode": "edge"})


def test_annotations_are_read_through_aliases_and_past_names_that_are_not_imported():
    signature = Signature(rule)
    assert (signature.choices("mode"), signature.choices("depth")) == (("edge", "wrap"), ())
    assert (signature.places_of(OperandKind.MASK), signature.places_of(OperandKind.INDICES)) == ({1}, {2})
    assert signature.returns_list
