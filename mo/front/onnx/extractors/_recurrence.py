"""What LSTM, GRU and RNN share: their operands, their activations, and the two ways to run them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np

from mo import ops
from mo.core import dim as dims
from mo.core.dtype import Array, i64
from mo.core.errors import InvalidModelError, did_you_mean
from mo.core.shape import Shape, compatible, format_shape
from mo.core.tensor import LazyTensor
from mo.graph.node import Value
from mo.graph.op import Op

Activation: TypeAlias = Callable[[Value], Value]
# (direction, the step's input times its weights, states) -> new states, the hidden one first
Cell: TypeAlias = Callable[[int, Value, Sequence[Value]], Sequence[Value]]

# Each function, with the defaults of the alpha and beta that it takes; None where there is no default.
_ACTIVATIONS: dict[str, tuple[Callable[..., Value], tuple[float | None, ...]]] = {
    "relu": (ops.relu, ()),
    "tanh": (ops.tanh, ()),
    "sigmoid": (ops.sigmoid, ()),
    "softsign": (lambda x: x / (ops.absolute(x) + 1), ()),
    "softplus": (ops.softplus, ()),
    "affine": (lambda x, alpha, beta: x * alpha + beta, (1.0, 0.0)),
    "leakyrelu": (lambda x, alpha: ops.select(x < 0, x * alpha, x), (0.01,)),
    "thresholdedrelu": (lambda x, alpha: ops.select(x >= alpha, x, 0), (1.0,)),
    "scaledtanh": (lambda x, alpha, beta: ops.tanh(x * beta) * alpha, (None, None)),
    "hardsigmoid": (lambda x, alpha, beta: ops.clamp(x * alpha + beta, min=0.0, max=1.0), (0.2, 0.5)),
    "elu": (lambda x, alpha: ops.elu(x, alpha=alpha), (1.0,)),
}


def activation_functions(
    names: Sequence[str], alphas: Sequence[float] | None, betas: Sequence[float] | None
) -> list[Activation]:
    """Each function takes the next alpha, and the next beta, only if it has one."""
    supplies = iter(alphas or ()), iter(betas or ())

    def bound(name: str) -> Activation:
        if name.lower() not in _ACTIVATIONS:
            raise InvalidModelError(f"'{name}' is no activation of a recurrent layer", did_you_mean(name, _ACTIVATIONS))
        function, defaults = _ACTIVATIONS[name.lower()]
        numbers = [next(supply, default) for supply, default in zip(supplies, defaults)]
        if None in numbers:
            raise InvalidModelError(f"The activation {name} needs an activation_alpha and an activation_beta")
        return lambda x: function(x, *numbers)

    return [bound(name) for name in names]


def clipped(x: Value, clip: float | None) -> Value:
    if clip is not None and clip <= 0:
        raise InvalidModelError(f"The clip threshold {clip} is not positive")
    return x if clip is None else ops.clamp(x, min=-clip, max=clip)


def of_direction(x: Value, direction: int) -> Value:
    return ops.squeeze(x, [0]) if x.shape[0] == 1 else ops.gather(x, direction, 0)


class Layer:
    """The checked operands of a recurrent node. Whatever the layout, `x` and the states are held batch first."""

    def __init__(
        self,
        x: Value,
        w: Value,
        r: Value,
        b: Value | None,
        lengths: Value | None,
        states: Sequence[Value | None],
        *,
        gates: int,
        hidden_size: int | None,
        direction: str,
        layout: int,
    ) -> None:
        for name, operand in (("X", x), ("R", r), *(("an initial state", state) for state in states)):
            if operand is not None and operand.rank != 3:
                raise InvalidModelError(f"The rank of {name} is {operand.rank}, not 3")
        self.direction, self.batch_first = direction, bool(layout)
        self.directions = count = 2 if direction == "bidirectional" else 1
        self.hidden = hidden = int(r.static_dim(2)) if hidden_size is None else hidden_size
        self.x, self.w, self.r = self._batch_first(x), w, r
        batch, time, features = self.x.shape
        b = ops.const(np.zeros((count, 2 * gates * hidden)), x.dtype) if b is None else b
        self.states = [self._zeros() if state is None else self._batch_first(state) for state in states]

        self.expect("W", w, (count, gates * hidden, features))
        self.expect("R", r, (count, gates * hidden, hidden))
        self.expect("B", b, (count, 2 * gates * hidden))
        for state in self.states:
            self.expect("an initial state, batch first,", state, (batch, count, hidden))
        if lengths is not None:
            self.expect("sequence_lens", lengths, (batch,))
            if lengths.size and all(dims.same(length, time) for length in lengths.elements()):
                lengths = None
        self.lengths = lengths
        self.input_bias, self.recurrent_bias = ops.split_evenly(b, 1, num_splits=2)
        self.fits_kernel = lengths is None and w.is_constant and r.is_constant and b.is_constant and time != 0

    @staticmethod
    def expect(name: str, operand: Value, shape: Shape) -> None:
        if not compatible(operand.shape, shape):
            raise InvalidModelError(f"The shape of {name} is {format_shape(operand.shape)}, not {format_shape(shape)}")

    def activations(self, given: Sequence[str] | None, usual: Sequence[str]) -> tuple[Sequence[str], bool]:
        """The names for all directions, and whether they are the usual ones."""
        expected = list(usual) * self.directions
        if given and len(given) != len(expected):
            raise InvalidModelError(f"There are {len(given)} activations, not {len(expected)}")
        return given or expected, not given or [name.lower() for name in given] == expected

    def run_kernel(
        self, kernel: Op[tuple[Value, ...]], bias: Value, gate_order: Sequence[int] = (), **attrs: Any
    ) -> list[Value]:
        """The node's outputs, from the runtime's own operation."""
        # The CPU takes its fast path only if it can trace the lengths back to the shape of the data.
        lengths = ops.broadcast(ops.sizes_of(self.x, [1]), ops.sizes_of(self.x, [0]), mode="numpy")
        weights = [_reordered(x, gate_order) if gate_order else x for x in (self.w, self.r, bias)]
        attrs |= {"hidden_size": self.hidden, "direction": self.direction}
        y, *last = kernel(self.x, *self.states, lengths, *weights, **attrs)
        return [ops.transpose(y, [0, 2, 1, 3] if self.batch_first else [2, 1, 0, 3]), *map(self._batch_first, last)]

    def run_cell(self, cell: Cell, bias: Value) -> list[Value]:
        """The node's outputs, from a loop for each direction. `bias` is added to the weighted input."""
        passes = [self._run_direction(cell, bias, direction) for direction in range(self.directions)]
        y, *last = (ops.concat(*(ops.unsqueeze(x, [1]) for x in parts), axis=1) for parts in zip(*passes))
        return [ops.transpose(y, [2, 0, 1, 3]) if self.batch_first else y, *map(self._batch_first, last)]

    def _run_direction(self, cell: Cell, bias: Value, direction: int) -> list[Value]:
        backward = direction == 1 or self.direction == "reverse"
        weighted = ops.matmul(self.x, of_direction(self.w, direction), transpose_b=True) + of_direction(bias, direction)
        steps = ops.size_of(self.x, 1)
        lengths = None if self.lengths is None else ops.unsqueeze(ops.cast(self.lengths, i64), [1])

        def step(number: Value, states: Sequence[Value]) -> tuple[bool, Sequence[Value], Sequence[Value]]:
            time = steps - 1 - number if backward else number
            new = cell(direction, ops.gather(weighted, time, 1), states)
            if lengths is None:
                return True, new, new[:1]
            inside = time < lengths
            return True, [ops.select(inside, *pair) for pair in zip(new, states)], [ops.select(inside, new[0], 0)]

        initial = [ops.gather(state, direction, 1) for state in self.states]
        *last, y = ops.loop(steps, True, initial, step)
        if lengths is not None:  # an empty sequence has no last state
            last = [ops.select(lengths > 0, state, 0) for state in last]
        y = ops.reshape(y, ops.vector(steps, ops.size_of(self.x, 0), self.hidden))
        return [ops.slice_axis(y, 0, -1, -ops.END, -1) if backward else y, *last]

    def _batch_first(self, x: Value) -> Value:
        """From the node's layout, or back to it."""
        return x if self.batch_first else ops.transpose(x, [1, 0, 2])

    def _zeros(self) -> Value:
        return ops.filled(0, ops.vector(ops.size_of(self.x, 0), self.directions, self.hidden), self.x.dtype)


def _reordered(weights: Value, order: Sequence[int]) -> Value:
    """A constant whose axis 1 has its gates in this order, computed as it is written."""
    tensor = weights.tensor
    assert tensor
    directions, rows = tensor.shape[:2]
    hidden, row = rows // len(order), tensor.size // (directions * rows)

    def compute(first: int, last: int) -> Array:
        parts = []
        for block in range(first // hidden, -(-last // hidden)):
            shift = (order[block % len(order)] - block % len(order)) * hidden
            start, stop = max(first, block * hidden), min(last, (block + 1) * hidden)
            parts.append(tensor.read((start + shift) * row, (stop + shift) * row))
        return np.concatenate(parts)

    return ops.const(LazyTensor(tensor.dtype, tensor.shape, [tensor], directions * rows, compute))
