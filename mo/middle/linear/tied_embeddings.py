"""Language models tie their last layer to the embedding table, and exporters store it again, transposed."""

from __future__ import annotations

from collections.abc import Callable
from itertools import pairwise

import numpy as np

from mo import ops
from mo.core.tensor import Tensor
from mo.graph.builder import building
from mo.graph.graph import Graph
from mo.graph.node import Node

_BLOCK_BYTES = 8 << 20  # compared at a time
_MAX_CANDIDATES = 4  # tables of one shape


def share_tied_weights(graph: Graph, is_excluded: Callable[[Node], bool] | None) -> None:
    nodes = graph.nodes()
    tables: dict[object, list[Tensor]] = {}
    for table in dict.fromkeys(node.inputs[0].tensor for node in nodes if node.op is ops.gather):
        if table and len(table.shape) == 2 and table.dtype.is_native and table.size:
            tables.setdefault((table.dtype, table.shape[::-1]), []).append(table)
    for node in nodes if tables else ():
        if node.op is not ops.matmul or not (weights := node.inputs[1].tensor) or (is_excluded and is_excluded(node)):
            continue
        candidates = tables.get((weights.dtype, weights.shape), [])[:_MAX_CANDIDATES]
        if node.inputs[1].sole_use and (table := next((t for t in candidates if _is_transposed(t, weights)), None)):
            with building(graph, node.origin):
                shared = node.with_inputs(node.inputs[0], ops.const(table), transpose_b=not node.attrs["transpose_b"])
            graph.replace(node.output, shared)
            graph.erase_unused([node], replacement=shared.node)
            graph.context.applied_rules["share_tied_weights"] += 1


def _is_transposed(table: Tensor, weights: Tensor) -> bool:
    """Bit for bit. The first row alone tells most tensors apart."""
    rows, width = table.shape
    ends = [0, 1, *range(1, rows, max(1, _BLOCK_BYTES // table.dtype.nbytes(width)))[1:], rows]
    bits = np.dtype(f"u{table.dtype.nbytes(1)}")
    for first, last in pairwise(ends):
        block = table.read(first * width, last * width).view(bits).reshape(-1, width)
        for column in range(width):
            strip = weights.read(column * rows + first, column * rows + last).view(bits)
            if not np.array_equal(block[:, column], strip):
                return False
    return True
