"""Pairs the items of an option with the inputs or outputs that they are for."""

from __future__ import annotations

from collections.abc import Sequence

from mo.core import dtype as dtypes
from mo.core.errors import UsageError, did_you_mean
from mo.front.interface import InputBinding, OutputBinding
from mo.options.grammar.basic import quoted

Binding = InputBinding | OutputBinding


def paired(flag: str, names: Sequence[str | None], bindings: Sequence[Binding]) -> list[int]:
    """For each item, the place of its binding. Items without names go by position, and only to inputs."""
    if None in names:
        return _by_position(flag, len(names), bindings)
    places = [_by_name(flag, name or "", bindings) for name in names]
    if len(set(places)) < len(places):
        twice = next(place for place in places if places.count(place) > 1)
        raise UsageError(f"{flag}: '{bindings[twice].name}' is given twice", "Give it once")
    return places


def is_float(binding: InputBinding) -> bool:
    return dtypes.BY_NAME[binding.model_type].is_float


def _by_position(flag: str, count: int, bindings: Sequence[Binding]) -> list[int]:
    """Those that --input lists, or all, or all that hold floats: whichever are as many as the items."""
    fed = {n: b for n, b in enumerate(bindings) if isinstance(b, InputBinding) and b.value is None}
    for places in ([n for n in fed if fed[n].alias], list(fed), [n for n in fed if is_float(fed[n])]):
        if len(places) == count:
            return places
    raise UsageError(
        f"{flag} has {count} item{'s' * (count > 1)} for the inputs {quoted([b.name for b in fed.values()])}",
        "Give one for each, or put the input's name before each, as in 'NAME(...)'",
    )


def _by_name(flag: str, name: str, bindings: Sequence[Binding]) -> int:
    names = [binding.name for binding in bindings]
    for spellings in (names, [binding.alias for binding in bindings]):
        if name in spellings:
            found = bindings[place := spellings.index(name)]
            if isinstance(found, InputBinding) and found.value is not None:
                raise UsageError(f"{flag}: the input '{name}' is frozen", "Freeze it to the value that the model needs")
            return place
    raise UsageError(f"{flag}: '{name}' is not one of {quoted(names)}", did_you_mean(name, names))
