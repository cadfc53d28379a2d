"""Decides whether a node is legal."""

from __future__ import annotations

from typing import Any

from mo.back.legalize import limits, quirks
from mo.back.legalize.limit import Check, Limit
from mo.core.discover import definitions
from mo.graph.node import Node
from mo.graph.op import CONST, PARAMETER, Op
from mo.targets.target import Target


class Inspector:
    def __init__(self, target: Target) -> None:
        self._target = target
        found = definitions((*limits.subjects_for(target), *quirks.SUBJECTS))
        self._limits = [member for member in found if isinstance(member, Limit) and member.binds(target)]
        self._checks_by_op: dict[Op[Any], list[Check]] = {}

    def why_illegal(self, node: Node) -> str | None:
        """Why the target cannot take the node, or None if it can. A constant is judged where it is used."""
        if (checks := self._checks_by_op.get(node.op)) is None:
            checks = self._checks_by_op[node.op] = self._checks(node.op)
        for check in checks:
            if reason := check(node):
                return f"{self._target} {reason}"
        return None

    def _checks(self, op: Op[Any]) -> list[Check]:
        target = self._target
        if op is CONST:
            return []
        if not target.has(op):
            version = f" of opset {op.opset}" if op.opset > target.max_opset else ""
            return [lambda node: f"has no {op.type} operation{version}"]
        sizes = [self._sizes] if target.static_shapes or not target.empty_tensors else []
        return [self._types, *sizes, *(limit.check for limit in self._limits if op in limit.roots or not limit.roots)]

    def _types(self, node: Node) -> str | None:
        for value in (*node.outputs, *node.inputs):
            if value.dtype.name in self._target.missing_types:
                return f"has no element type {value.dtype}"
        return None

    def _sizes(self, node: Node) -> str | None:
        if not self._target.empty_tensors and any(0 in value.shape for value in (*node.inputs, *node.outputs)):
            return "has no empty tensors"
        # Only the node at which a size becomes unknown is at fault.
        if not self._target.static_shapes or any(x.size is None for x in node.inputs):
            return None
        if node.op is not PARAMETER and any(value.size is None for value in node.outputs):
            return f"needs fixed shapes, but the shape that {node.op.type} gives depends on the data"
        return None
