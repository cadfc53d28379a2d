"""Gives each input and output the layouts that the options name, with one label for each axis."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import Any

from mo.core.errors import UsageError
from mo.front.interface import InputBinding, OutputBinding
from mo.front.interface.preprocess.pairing import Binding, paired
from mo.options.conversion import Options
from mo.options.grammar.preprocessing import Axes


def with_layouts(
    inputs: Sequence[InputBinding], outputs: Sequence[OutputBinding], options: Options
) -> tuple[list[InputBinding], list[OutputBinding]]:
    """The outputs' layouts stay as given until `fitted` is told their ranks."""
    bindings: list[Binding] = [*inputs, *outputs]
    for flag, specs in (("--layout", options.layout), ("--source_layout", options.source_layout)):
        for place, spec in zip(paired(flag, [spec.name for spec in specs], bindings), specs):
            bindings[place] = bindings[place]._replace(source_layout=spec.source, target_layout=spec.target)
    specs = options.target_layout
    for place, spec in zip(paired("--target_layout", [spec.name for spec in specs], bindings), specs):
        bindings[place] = bindings[place]._replace(target_layout=spec.source)
    return (
        [b._replace(**fitted(b, len(b.shape))) for b in bindings if isinstance(b, InputBinding)],
        [b for b in bindings if isinstance(b, OutputBinding)],
    )


def fitted(binding: Binding, rank: int) -> dict[str, Any]:
    """The layout fields for a tensor of this rank. Unnamed axes keep their order, and become ?0, ?1 and so on."""
    source, target = (
        _labels(binding.name, axes, rank) if axes else None for axes in (binding.source_layout, binding.target_layout)
    )
    if target and not source:
        raise UsageError(
            f"'{binding.name}' has a target layout, but the model's own is not given",
            "Give both, as in --layout 'nchw->nhwc'",
        )
    if source and target and set(source) != set(target):
        raise UsageError(
            f"The layouts {format_layout(source)} and {format_layout(target)} of '{binding.name}' "
            "do not have the same axes",
            "Use the same labels on both sides",
        )
    return {"source_layout": source, "target_layout": target}


def order(first: Axes, second: Axes) -> list[int]:
    """The transposition from one layout to another."""
    return [first.index(label) for label in second]


def format_layout(axes: Axes) -> str:
    """As the runtime writes a layout."""
    return f"[{','.join('?' if label[0] == '?' else label for label in axes)}]"


def _labels(name: str, axes: Axes, rank: int) -> Axes:
    labels = list(axes)
    if "..." in labels:
        gap = labels.index("...")
        labels[gap : gap + 1] = "?" * (rank - len(axes) + 1)
    if len(labels) != rank:
        raise UsageError(
            f"The layout {format_layout(axes)} has {len(labels)} axes, but '{name}' has {rank}",
            "Give one label for each axis; '...' stands for any number of them",
        )
    numbers = itertools.count()
    return tuple(f"?{next(numbers)}" if label == "?" else label for label in labels)
