"""Folds scales and biases into convolutions and matrix products."""

from __future__ import annotations

from mo import ops
from mo.graph.node import Node, Value
from mo.rewrite.rule import rule


@rule(ops.multiply)
def fold_scale_into_convolution(node: Node) -> Value | None:
    """conv(x, w) * s == conv(x, w * s) for one scale per output channel."""
    match node.inputs:
        case Value(op=ops.convolution, inputs=[x, Value(is_constant=True) as w], sole_use=True) as y, scale:
            if scale.is_constant and scale.shape == (1, y.shape[1]) + (1,) * (y.rank - 2):
                return y.node.with_inputs(x, w * ops.move_axis(scale, 1, 0))
    return None
