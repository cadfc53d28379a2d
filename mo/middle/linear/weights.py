"""One view of every linear operation with constant weights: four kinds of convolution, and MatMul."""

from __future__ import annotations

from typing import NamedTuple, cast

import numpy as np

from mo import ops
from mo.core.dtype import Array, f16, f32
from mo.core.half import fits_half_precision
from mo.core.tensor import CHUNK
from mo.graph.builder import current_builder
from mo.graph.folding import SMALL
from mo.graph.node import Node, Value

# The axes of the filters that run over input channels, and over output channels.
_FILTER_AXES = {
    ops.convolution: ((1,), (0,)),
    ops.group_convolution: ((0, 2), (0, 1)),
    ops.transposed_convolution: ((0,), (1,)),
    ops.transposed_group_convolution: ((0, 1), (0, 2)),
}
LINEAR = (*_FILTER_AXES, ops.matmul)
_F16_SCALES = (2.0**-6, 2.0**8)  # past these, usual weights become subnormal or infinite


class Channels(NamedTuple):
    """Where the channels of a layer's input or output lie: in that value, and in the weights."""

    value: Value
    axis: int
    weight_axes: tuple[int, ...]

    def vector(self, constant: Array) -> Array | None:
        """A constant that broadcasts against the value, as a flat array, if it varies by channel alone."""
        place = self.axis - self.value.rank + constant.ndim
        if constant.ndim > self.value.rank:
            return None
        is_per_channel = place >= 0 and constant.size == constant.shape[place] == self.value.shape[self.axis]
        return constant.reshape(-1) if is_per_channel or constant.size == 1 else None


class Layer(NamedTuple):
    node: Node
    weights: Value
    input: Channels
    output: Channels

    def applied(self, x: Value, weights: Value) -> Value:
        operands = (x, weights) if self.weights is self.node.inputs[1] else (weights, x)
        return self.node.with_inputs(*operands)

    @property
    def may_change_weights(self) -> bool:
        """A second copy of large shared weights costs more than the layer that it saves."""
        return self.weights.sole_use or (self.weights.size or 0) <= SMALL

    @property
    def sees_only_data(self) -> bool:
        """Whether every output takes in a whole window of inputs, and no padding."""
        if self.node.op not in (ops.convolution, ops.group_convolution):
            return self.node.op is ops.matmul
        attrs = self.node.attrs
        return attrs["auto_pad"] == "explicit" and not any((*attrs["pads_begin"], *attrs["pads_end"]))

    def scaled_weights(self, side: Channels, scale: Array) -> Value | None:
        """The weights, with a scale on the layer's input or output taken in."""
        if (vector := side.vector(scale)) is None or not self.may_change_weights:
            return None
        if self.weights.dtype is f16 and not _F16_SCALES[0] <= np.abs(vector).max() <= _F16_SCALES[1]:
            return None
        if self._compresses_losslessly and not _are_powers_of_two(vector):
            return None
        weights = self.weights * self._spread(vector, side)
        return weights if weights.is_constant else None

    @property
    def _compresses_losslessly(self) -> bool:
        """Matrices that were trained in 16 bits are often exported as f32. Scaled, they would have to be rounded."""
        tensor = self.weights.tensor
        if self.node.op is not ops.matmul or not tensor or tensor.dtype is not f32 or tensor.size <= SMALL:
            return False
        return current_builder().graph.context.stores_fp16 and fits_half_precision(tensor.read(0, SMALL))

    def response(self, bias: Array, power: int = 1) -> Array | None:
        """What a bias on the input adds to each output: the sum of its terms, each to this power."""
        if (vector := self.input.vector(bias)) is None or not self.sees_only_data:
            return None
        tensor, kept = self.weights.tensor, self.output.weight_axes
        assert tensor is not None
        factors = np.broadcast_to(self._spread(vector**power, self.input), tensor.shape)
        total = np.zeros([tensor.shape[axis] for axis in kept])
        row = tensor.size // tensor.shape[0]
        step = max(1, CHUNK // row)
        for first in range(0, tensor.shape[0], step):
            part = factors[first : first + step]
            block = tensor.read(first * row, first * row + part.size).reshape(part.shape)
            block = block if power == 1 else block.astype(part.dtype) ** power
            axes = list(range(block.ndim))
            sums = np.einsum(block, axes, part, axes, kept, dtype=np.promote_types(block.dtype, np.float32))
            total[slice(first, first + step) if 0 in kept else ...] += sums
        rank, axis = self.output.value.rank, self.output.axis
        return total.reshape([-1 if own == axis else 1 for own in range(rank)])

    def _spread(self, vector: Array, side: Channels) -> Array:
        """One number per channel, shaped to broadcast against the weights."""
        shape = [size if axis in side.weight_axes else 1 for axis, size in enumerate(self.weights.shape)]
        numbers = vector.reshape(cast("list[int]", shape) if vector.size > 1 else ())
        return numbers.astype(np.promote_types(self.weights.dtype.numpy, np.float32))


def layer_of(node: Node) -> Layer | None:
    """The node as a linear layer, if it is one and its weights are plain floats."""
    if node.op not in LINEAR or not node.output.dtype.is_float:
        return None
    (x, w), y = node.inputs, node.output
    if node.op is not ops.matmul:
        inner, outer = _FILTER_AXES[node.op]
        return Layer(node, w, Channels(x, 1, inner), Channels(y, 1, outer)) if _holds_weights(w) else None
    swaps_a, swaps_b = int(node.attrs["transpose_a"]), int(node.attrs["transpose_b"])
    if _holds_weights(w) and w.rank == 2:
        source = Channels(x, max(0, x.rank - 1 - swaps_a), (swaps_b,))
        return Layer(node, w, source, Channels(y, y.rank - 1, (1 - swaps_b,)))
    if _holds_weights(x) and x.rank == 2 and w.rank > 1:
        return Layer(node, x, Channels(w, w.rank - 2 + swaps_b, (1 - swaps_a,)), Channels(y, y.rank - 2, (swaps_a,)))
    return None


def _holds_weights(value: Value) -> bool:
    return value.tensor is not None and value.tensor.size > 0


def _are_powers_of_two(numbers: Array) -> bool:
    fractions = np.abs(np.frexp(numbers)[0])
    return bool(np.allclose(fractions, np.round(2 * fractions) / 2, rtol=1e-6, atol=0))
