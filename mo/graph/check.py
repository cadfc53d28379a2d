"""The invariants of a graph, which the tests check after every pass."""

from __future__ import annotations

from mo.core.shape import compatible
from mo.graph.graph import Graph
from mo.graph.op import CONST, PARAMETER, RESULT


def check(model: Graph) -> None:
    for graph in model.graphs():
        nodes = graph.nodes()
        assert len(nodes) == len(graph), f"{len(graph) - len(nodes)} dead nodes are left"
        recorded = {use for node in nodes for value in node.outputs for use in graph.uses(value)}
        assert recorded == {(node, index) for node in nodes for index in range(len(node.inputs))}
        assert all(node.graph is graph and node.key == key for key, node in graph.cse_table.items())
        for node in nodes:
            assert node.graph is graph, f"{node} is used, but erased"
            assert all(y.rank == len(y.shape) for y in node.outputs), f"{node} changed rank without `Value.retype`"
            assert all(y.dtype in graph.dtypes for y in node.outputs), f"{node} changed type without `Value.retype`"
            if node.op not in (CONST, PARAMETER, RESULT):
                inferred = node.op.infer(*node.inputs, **node.attrs)
                for value, type in zip(node.outputs, inferred if node.op.has_many_outputs else [inferred]):
                    assert value.dtype is type.dtype, f"{node} gives {type}, not {value}"
                    assert compatible(value.shape, type.shape), f"{node} gives {type}, not {value}"
