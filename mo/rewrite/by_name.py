"""Finds the layers that a user means by a pattern."""

from __future__ import annotations

import re
from collections.abc import Iterator

from mo.graph.node import Node


def names_of(layer: Node) -> Iterator[str]:
    """Those of the ONNX nodes that it stands for, and of its weights."""
    yield from (origin.full_name for origin in layer.origins)
    for operand in layer.inputs:
        constant = operand.inputs[0] if operand.op.type == "Convert" else operand
        yield from constant.names if constant.is_constant else ()


def is_named(layer: Node, pattern: str) -> bool:
    """The pattern may be anywhere in a name. A name that is pasted whole counts too, whatever characters it has."""
    return layer.op.takes_weights and any(name == pattern or re.search(pattern, name) for name in names_of(layer))
