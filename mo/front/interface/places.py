"""Finds what a user's name stands for: a tensor, a node, `node:K` (its output K) or `K:node` (its input K)."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from mo.core.errors import UsageError, did_you_mean
from mo.front.onnx.loader import INITIALIZER, SourceGraph, SourceNode
from mo.options.grammar.basic import quoted, unquoted


class Place(NamedTuple):
    """A tensor; with `consumer`, only its use as that node's operand number `port`."""

    tensor: str
    consumer: SourceNode | None = None
    port: int = 0


def input_place(source: SourceGraph, name: str) -> Place:
    """A node's name stands for the one operand of it that is not a weight."""
    found = _find(source, name, "--input")
    if isinstance(found, Place):
        return found
    if not found.inputs:
        return Place(found.outputs[0])
    ports = [port for port, tensor in enumerate(found.inputs) if tensor and not _is_weight(source, tensor)]
    if len(ports) != 1:
        raise UsageError(
            f"--input: the node '{name}' has {len(ports)} operands that could become an input",
            f"Name one by its port, as in '0:{name}', or cut after the node with '{name}:0'",
        )
    return Place(found.inputs[ports[0]], found, ports[0])


def output_tensors(source: SourceGraph, name: str) -> list[str]:
    """A node's name stands for all of its outputs."""
    found = _find(source, name, "--output")
    return [found.tensor] if isinstance(found, Place) else list(filter(None, found.outputs))


def split_renaming(source: SourceGraph, item: str) -> tuple[str, str]:
    """`NAME->NEW` or `NAME=NEW` as its two names. The new one is empty if the model has a name like the whole."""
    name, sign, new = item.rpartition("->" if "->" in item else "=")
    if not sign or item in source.producers or any(node.name == item for node in _named(source)):
        return item, ""
    if not (name.strip() and unquoted(new.strip())):
        raise UsageError(f"--output: '{item}' lacks a name", "Write 'NAME->NEW', in quotes")
    return unquoted(name.strip()), unquoted(new.strip())


def _find(source: SourceGraph, name: str, flag: str) -> Place | SourceNode:
    if name in source.producers:
        return Place(name)
    if node := _node_called(source, name, flag):
        return node
    if (parts := re.fullmatch(r"(?s)(.+):([0-9]{1,9})", name)) and (node := _node_called(source, parts[1], flag)):
        return Place(_port(node.outputs, int(parts[2]), f"{flag}: the node {node.origin} has no output"))
    if (parts := re.fullmatch(r"(?s)([0-9]{1,9}):(.+)", name)) and (node := _node_called(source, parts[2], flag)):
        port = int(parts[1])
        return Place(_port(node.inputs, port, f"{flag}: the node {node.origin} has no input"), node, port)
    if name.endswith("-"):
        remedy = "Put the value in quotes, as the shell takes '>' for itself"
    elif flag == "--output" and (parts := re.fullmatch(r"(.+?)(?::| as )(.+)", name)) and parts[1] in source.producers:
        remedy = f"To rename an output, write '{parts[1]}->{parts[2]}'"
    else:
        own = [node.outputs[0] for node in source.inputs] if flag == "--input" else source.outputs
        remedy = did_you_mean(name, [*source.producers, *(node.name for node in source.operators)])
        remedy = remedy or f"The model's {flag[2:]}s are {quoted(own)}"
    raise UsageError(f"{flag}: the model has no tensor or node '{name}'", remedy)


def _named(source: SourceGraph) -> list[SourceNode]:
    return [*source.inputs, *source.operators]


def _node_called(source: SourceGraph, name: str, flag: str) -> SourceNode | None:
    nodes = [node for node in _named(source) if getattr(node.pb, "name", "") == name]
    nodes = [node for node in nodes if node.inputs] or nodes or [node for node in _named(source) if node.name == name]
    if len(nodes) > 1:
        tensors = [tensor for node in nodes for tensor in node.outputs]
        raise UsageError(f"{flag}: {len(nodes)} nodes are called '{name}'", f"Name a tensor instead: {quoted(tensors)}")
    return nodes[0] if nodes else None


def _port(tensors: Sequence[str], port: int, complaint: str) -> str:
    if port >= len(tensors) or not tensors[port]:
        ports = ", ".join(str(number) for number, tensor in enumerate(tensors) if tensor)
        raise UsageError(f"{complaint} {port}", f"Its ports are {ports}" if ports else "")
    return tensors[port]


def _is_weight(source: SourceGraph, tensor: str) -> bool:
    return tensor in source.producers and source.producers[tensor].op in (INITIALIZER, "Constant")
