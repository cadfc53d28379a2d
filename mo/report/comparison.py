"""What changed between two IRs."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from mo.report.ir_reader import End, Outline
from mo.report.summary import megabytes


class Comparison(NamedTuple):
    """Changes to the interface break the programs that use the model; the others do not."""

    interface_changes: list[str]
    other_changes: list[str]

    def __str__(self) -> str:
        verdict = "The interface has changed" if self.interface_changes else "The interface is unchanged"
        return "\n".join([*self.other_changes, *self.interface_changes, verdict])


def compare(old: Outline, new: Outline) -> Comparison:
    interface = [*_changed_ends("input", old.inputs, new.inputs), *_changed_ends("output", old.outputs, new.outputs)]
    return Comparison(interface, list(_changed_contents(old, new)))


def _changed_ends(kind: str, old: list[End], new: list[End]) -> Iterator[str]:
    places = {name: place for place, end in enumerate(old) for name in end.names}
    kept: dict[int, str] = {}
    for end in new:
        name = next((name for name in end.names if name in places and places[name] not in kept), None)
        if name is None:
            yield f"The {kind} '{end.names[0]}' is new: {end.type}{end.shape}"
            continue
        kept[places[name]] = name
        if (before := old[places[name]])[1:] != end[1:]:
            yield f"The {kind} '{name}' was {before.type}{before.shape}, and is {end.type}{end.shape}"
    for place, end in enumerate(old):
        if place not in kept:
            yield f"The {kind} '{end.names[0]}' is gone"
    if list(kept) != sorted(kept):
        before_order, order = (", ".join(kept[place] for place in each) for each in (sorted(kept), kept))
        yield f"The order of the {kind}s was {before_order}, and is {order}"


def _changed_contents(old: Outline, new: Outline) -> Iterator[str]:
    if old.version != new.version:
        yield f"IR version: {old.version} -> {new.version}"
    if old.weight_bytes != new.weight_bytes:
        yield f"Weights: {megabytes(old.weight_bytes)} -> {megabytes(new.weight_bytes)}"
    if old.layers != new.layers:
        yield f"Layers: {old.layers.total()} -> {new.layers.total()}"
    for type in sorted(old.layers.keys() | new.layers.keys()):
        if old.layers[type] != new.layers[type]:
            yield f"  {type}: {old.layers[type]} -> {new.layers[type]}"
