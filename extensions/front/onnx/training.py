"""One step of an optimizer. Its tensors are listed by kind: all the weights, all their gradients, and so on."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Literal

from mo.extend import InvalidModelError, Value, extractor, ops

_DOMAIN = "ai.onnx.preview.training"


def _for_each(update: Callable[..., Sequence[Value]], kinds: int, *operands: Value) -> list[Value]:
    """Calls `update(rate, steps, weights, gradient, *state)` for each weight, and lists the results by kind."""
    rate, steps, *tensors = operands
    if not tensors or len(tensors) % kinds:
        raise InvalidModelError(f"There are {len(tensors)} tensors, but each weight needs {kinds}")
    count = len(tensors) // kinds
    groups = [tensors[first::count] for first in range(count)]
    results = [update(ops.cast(rate, group[0].dtype), ops.cast(steps, group[0].dtype), *group) for group in groups]
    return [value for kind in zip(*results) for value in kind]


@extractor("Adagrad", domain=_DOMAIN)
def adagrad(
    *operands: Value, decay_factor: float = 0.0, epsilon: float = 1e-6, norm_coefficient: float = 0.0
) -> list[Value]:
    def update(rate: Value, steps: Value, x: Value, gradient: Value, squares: Value) -> Sequence[Value]:
        gradient = gradient + x * norm_coefficient
        squares = squares + gradient * gradient
        return x - rate / (steps * decay_factor + 1) * gradient / (ops.sqrt(squares) + epsilon), squares

    return _for_each(update, 3, *operands)


@extractor("Adam", domain=_DOMAIN)
def adam(
    *operands: Value,
    alpha: float = 0.9,
    beta: float = 0.999,
    epsilon: float = 1e-6,
    norm_coefficient: float = 0.0,
    norm_coefficient_post: float = 0.0,
) -> list[Value]:
    def update(rate: Value, steps: Value, x: Value, gradient: Value, mean: Value, squares: Value) -> Sequence[Value]:
        gradient = gradient + x * norm_coefficient
        mean = mean * alpha + gradient * (1 - alpha)
        squares = squares * beta + gradient * gradient * (1 - beta)
        correction = ops.sqrt(1 - ops.power(beta, steps)) / (1 - ops.power(alpha, steps))
        x = x - rate * ops.select(steps > 0, correction, 1) * mean / (ops.sqrt(squares) + epsilon)
        return x * (1 - norm_coefficient_post), mean, squares

    return _for_each(update, 4, *operands)


@extractor("Momentum", domain=_DOMAIN)
def momentum(
    *operands: Value, alpha: float, beta: float, mode: Literal["standard", "nesterov"], norm_coefficient: float
) -> list[Value]:
    def update(rate: Value, steps: Value, x: Value, gradient: Value, velocity: Value) -> Sequence[Value]:
        gradient = gradient + x * norm_coefficient
        velocity = velocity * alpha + ops.select(steps > 0, gradient * beta, gradient)
        return x - rate * (gradient + velocity * alpha if mode == "nesterov" else velocity), velocity

    return _for_each(update, 3, *operands)
