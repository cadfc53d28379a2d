"""`Name[key=value;key=value]`, the grammar of --transform."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from mo.core.errors import UsageError
from mo.options.grammar import basic
from mo.options.grammar.basic import is_list, last_group, split, unquoted, wrong

_KEYS = {"MakeStateful": "param_res_names", "LowLatency2": "use_const_initializer"}


class Transform(NamedTuple):
    name: str
    param_res_names: tuple[tuple[str, str], ...] = ()  # of MakeStateful: each input, and the output that feeds it
    use_const_initializer: bool = True  # of LowLatency2


def transforms(value: Any) -> tuple[Transform, ...]:
    if isinstance(value, str):
        found = [_from_text(item) for item in split(value)]
    elif isinstance(value, Mapping):
        found = [_transform(*item) for item in value.items()]
    elif isinstance(value, Transform):
        found = [value]
    elif is_list(value) and len(value) == 2 and isinstance(value[1], Mapping):
        found = [_transform(*value)]
    elif is_list(value):
        found = [transform for item in value for transform in transforms(item)]
    else:
        raise wrong(value, "a list of transforms")
    basic.check_naming([transform.name for transform in found])
    return tuple(found)


def _from_text(item: str) -> Transform:
    name, group = last_group(item, "[(")
    pairs = [argument.partition("=") for argument in split(group or "")]
    return _transform(name, {key: given.strip() for key, _, given in pairs})


def _transform(given_name: Any, arguments: Any) -> Transform:
    if str(given_name).strip().lower() == "pruning":
        raise UsageError("Pruning is not available", "Remove the pruned channels before export, as NNCF does")
    name = basic.one_of(tuple(_KEYS))(given_name)
    if not isinstance(arguments, Mapping):
        raise wrong(arguments, f"a dictionary of {name}'s arguments")
    values = [given for key, given in arguments.items() if basic.one_of([_KEYS[name]])(key)]
    if name == "LowLatency2":
        return Transform(name, use_const_initializer=all(map(basic.switch, values)))
    if not (pairs := tuple(pair for given in values for pair in _state_pairs(given))):
        raise UsageError("MakeStateful names no state", "Write \"MakeStateful[param_res_names={'INPUT':'OUTPUT'}]\"")
    for side in zip(*pairs):
        basic.check_naming(side)
    return Transform(name, pairs)


def _state_pairs(value: Any) -> list[tuple[str, str]]:
    if isinstance(value, Mapping):
        pairs = [list(pair) for pair in value.items()]
    elif isinstance(value, str) and (braces := re.fullmatch(r"(?s)\{(.*)\}", unquoted(value))):
        pairs = [list(map(unquoted, split(item, ":"))) for item in split(braces[1])]
    else:
        pairs = [[]]
    if any(len(pair) != 2 for pair in pairs):
        raise wrong(value, "a dictionary like {'INPUT':'OUTPUT'}")
    return [(basic.name(source), basic.name(target)) for source, target in pairs]
