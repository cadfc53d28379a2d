"""Language models tie their last layer to the embedding table, and exporters store it again or transpose it."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from itertools import pairwise

import numpy as np

from mo import ops
from mo.core.parallel import Piece, run_pieces
from mo.core.tensor import Tensor, transposed
from mo.graph.builder import building
from mo.graph.graph import Graph
from mo.graph.node import Node

_BLOCK_BYTES = 3 << 20  # compared at a time
_LEAST_ROWS = 256  # in a block, for they are short reads of the transposed copy
_MAX_CANDIDATES = 4  # tables of one shape


def share_tied_weights(graph: Graph, is_excluded: Callable[[Node], bool] | None) -> None:
    turned = _fold_transposed_tables(graph)
    nodes = graph.nodes()
    tables: dict[object, list[Tensor]] = {}
    for table in dict.fromkeys(node.inputs[0].tensor for node in nodes if node.op is ops.gather):
        if table and len(table.shape) == 2 and table.dtype.is_native and table.size:
            tables.setdefault((table.dtype, table.shape[::-1]), []).append(table)
    for node in nodes if tables else ():
        if node.op is not ops.matmul or not (weights := node.inputs[1].tensor) or (is_excluded and is_excluded(node)):
            continue
        candidates = tables.get((weights.dtype, weights.shape), [])[:_MAX_CANDIDATES]
        equal = (table for table in candidates if node.inputs[1].sole_use and _is_transposed(table, weights))
        if table := turned.get(weights) or next(equal, None):
            with building(graph, node.origin):
                shared = node.with_inputs(node.inputs[0], ops.const(table), transpose_b=not node.attrs["transpose_b"])
            graph.replace(node.output, shared)
            graph.erase_unused([node], replacement=shared.node)
            graph.context.applied_rules["share_tied_weights"] += 1


def _fold_transposed_tables(graph: Graph) -> dict[Tensor, Tensor]:
    """Gather(Transpose(w)) has the runtime keep `w` twice. Returns the table that was made of each `w`."""
    turned: dict[Tensor, Tensor] = {}
    for table in [node.inputs[0] for node in graph.nodes_of(ops.gather)]:
        if table.op is not ops.transpose or table.rank != 2 or not table.size or not table.node.graph:
            continue
        if (weights := table.inputs[0].tensor) and weights.dtype.is_native:
            with building(graph, table.node.origin):
                graph.replace(table, ops.const(turned.setdefault(weights, transposed(weights))))
            graph.erase_unused([table.node])
    return turned


def _is_transposed(table: Tensor, weights: Tensor) -> bool:
    """Bit for bit. The first row alone tells most tensors apart."""
    rows, width = table.shape
    ends = [*range(1, rows, max(_LEAST_ROWS, _BLOCK_BYTES // table.dtype.nbytes(width))), rows]
    bits = np.dtype(f"u{table.dtype.nbytes(1)}")
    differences: list[int] = []

    def compare(first: int, last: int) -> None:
        if not differences:
            block = table.read(first * width, last * width).view(bits).reshape(-1, width)
            if not np.array_equal(block, weights.tile(range(width), range(first, last)).view(bits).T):
                differences.append(first)

    compare(0, 1)
    blocks = [] if differences else [(span, table.dtype.nbytes(width * (span[1] - span[0]))) for span in pairwise(ends)]
    run_pieces([Piece(partial(compare, *span), 2 * nbytes, 3 * nbytes) for span, nbytes in blocks])
    return not differences
