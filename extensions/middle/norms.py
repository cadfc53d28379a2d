"""Normalizations that exporters decompose: layer, instance, group and RMS."""

from __future__ import annotations

from typing import NamedTuple

from mo.extend import Node, Value, dims, ops, rule, shapes, target

from ._arithmetic import Product, number, product_of, step_back


class Spread(NamedTuple):
    """sqrt(square + eps), or sqrt(square) + eps."""

    square: Value
    eps: float
    eps_mode: str


def _base(value: Value, exponent: float) -> Value | None:
    """What `value` is this power of."""
    if value.op is ops.power:
        return value.inputs[0] if number(value.inputs[1]) == exponent and value.inputs[0].rank == value.rank else None
    if exponent == 2 and value.op is ops.multiply and value.inputs[0] is value.inputs[1]:
        return value.inputs[0]
    return value.inputs[0] if exponent == 0.5 and value.op is ops.sqrt else None


def _without_eps(value: Value) -> tuple[Value, float]:
    line = step_back(value)
    return (line.x, line.bias) if line and line.scale == 1 and line.bias > 0 else (value, 0.0)


def _spread(divisor: Value) -> Spread | None:
    root, eps = _without_eps(divisor)
    if (square := _base(root, 0.5)) is None:
        return None
    return Spread(square, eps, "OUTSIDE_SQRT") if eps else Spread(*_without_eps(square), "INSIDE_SQRT")


def _spreads(product: Product) -> list[tuple[Value, Spread]]:
    """The parts of a product that divide it by a root."""
    found = [(divisor, _spread(divisor)) for divisor in product.divisors]
    for factor in product.factors:
        if factor.op is not ops.power:
            continue
        if (divisor := _base(factor, -1)) is not None:
            found.append((factor, _spread(divisor)))
        elif (square := _base(factor, -0.5)) is not None:
            found.append((factor, Spread(*_without_eps(square), "INSIDE_SQRT")))
    return [(part, spread) for part, spread in found if spread and part.sole_use]


def _averaged(mean: Value) -> tuple[Value, list[int]] | None:
    """The operand and axes of a mean that keeps its axes."""
    if mean.op is not ops.reduce_mean or not mean.attrs["keep_dims"] or not mean.inputs[1].is_constant:
        return None
    x, axes = mean.inputs
    return (x, sorted(set(map(x.axis, listed)))) if (listed := axes.ints()) else None


def _mean_square(value: Value) -> tuple[Value, list[int]] | None:
    """The same for the mean of a square."""
    if not (averaged := _averaged(value)) or (x := _base(averaged[0], 2)) is None:
        return None
    return x, averaged[1]


def _is_centred(value: Value, x: Value, mean: Value) -> bool:
    return value.op is ops.subtract and value.inputs[0] is x and value.inputs[1] is mean


def _standardized(x: Value, mean: Value, spread: Spread) -> Value | None:
    """(x - mean) / spread as an MVN, if they are the statistics of `x`."""
    if not (averaged := _averaged(mean)) or averaged[0] is not x or not spread.eps or not target().has(ops.mvn):
        return None
    variance, axes = spread.square, averaged[1]
    if variance.op is ops.maximum and number(variance.inputs[1]) == 0:
        variance = variance.inputs[0]
    if variance.op is ops.subtract:  # the mean of squares, less the square of the mean
        is_own = _mean_square(variance.inputs[0]) == (x, axes) and _base(variance.inputs[1], 2) is mean
    else:
        squared = _mean_square(variance)
        is_own = squared is not None and squared[1] == axes and _is_centred(squared[0], x, mean)
    return ops.mvn(x, axes, eps=spread.eps, eps_mode=spread.eps_mode) if is_own and variance.sole_use else None


@rule(ops.multiply, ops.divide, needs=[ops.reduce_mean])
def fuse_layer_norm(node: Node) -> Value | None:
    """(x - mean) / sqrt(variance + eps), over any axes."""
    if not node.output.dtype.is_float or node.inputs[1].is_constant:
        return None
    product = product_of(node.output)
    for part, spread in _spreads(product):
        for centred in product.factors:
            if centred.op is not ops.subtract:
                continue
            x, mean = centred.inputs
            if (y := _standardized(x, mean, spread)) is not None:
                return product.replacing((centred, part), y)
    return None


@rule(ops.add, needs=[ops.reduce_mean])
def fuse_distributed_layer_norm(node: Node) -> Value | None:
    """TensorFlow's x * k + (beta - mean * k), where k is gamma / sqrt(variance + eps)."""
    for stretched, shift in (node.inputs, node.inputs[::-1]):
        if stretched.op is not ops.multiply or shift.op is not ops.subtract or not shift.dtype.is_float:
            continue
        beta, offset = shift.inputs
        for x, k in (stretched.inputs, stretched.inputs[::-1]):
            if offset.op is not ops.multiply or k not in offset.inputs or k.op not in (ops.multiply, ops.divide):
                continue
            mean, product = offset.inputs[offset.inputs[0] is k], product_of(k)
            for part, spread in _spreads(product):
                if (y := _standardized(x, mean, spread)) is not None:
                    return product.replacing((part,), y) + beta
    return None


@rule(ops.multiply, ops.divide, needs=[ops.reduce_mean])
def respell_rms_norm(node: Node) -> Value | None:
    """No public operation says it. This is the shortest spelling that the plugins run as their RMS kernel."""
    if not node.output.dtype.is_float or node.inputs[1].is_constant:
        return None
    product = product_of(node.output)
    for part, spread in _spreads(product):
        squared = _mean_square(spread.square)
        if squared and squared[0] in product.factors and spread.eps and spread.eps_mode == "INSIDE_SQRT":
            x, axes = squared
            if axes == [x.rank - 1] and spread.square.sole_use:
                mean_square = ops.reduce_mean(ops.power(x, 2), [-1], keep_dims=True)
                return product.replacing((x, part), x / ops.sqrt(mean_square + spread.eps))
    return None


@rule(ops.add, needs=[ops.mvn])
def fuse_group_norm(node: Node) -> Value | None:
    """An MVN over groups of channels, between two Reshapes, and a scale and bias per channel."""
    stretched, bias = node.inputs
    if stretched.op is not ops.multiply or (restored := stretched.inputs[0]).op is not ops.reshape:
        return None
    normalized, scale = restored.inputs[0], stretched.inputs[1]
    if normalized.op is not ops.mvn or (groups := normalized.inputs[0]).op is not ops.reshape:
        return None
    x, attrs = groups.inputs[0], normalized.attrs
    if x.rank < 3 or not shapes.same_shape(x.shape, restored.shape) or not _is_grouping(groups, normalized.inputs[1]):
        return None
    if not (_is_per_channel(scale, x) and _is_per_channel(bias, x)) or not target().has(ops.group_norm):
        return None
    is_usual = attrs["normalize_variance"] and attrs["eps_mode"] == "INSIDE_SQRT"
    if not is_usual or not all(value.sole_use for value in (stretched, restored, normalized)):
        return None
    count = int(groups.static_dim(1))
    return ops.group_norm(x, ops.as_vector(scale), ops.as_vector(bias), num_groups=count, epsilon=attrs["eps"])


def _is_grouping(groups: Value, axes: Value) -> bool:
    """Whether `groups` is [batch, group, ...] of whole channels, and `axes` are all the rest."""
    x = groups.inputs[0]
    if groups.rank < 3 or sorted(map(groups.axis, axes.ints() or ())) != list(range(2, groups.rank)):
        return False
    count, channels = groups.shape[1], x.shape[1]
    if not (isinstance(count, int) and isinstance(channels, int) and dims.is_plain(count) and count):
        return False
    return groups.shape[0] == x.shape[0] and int(channels) % count == 0


def _is_per_channel(constant: Value, x: Value) -> bool:
    shape = (1,) * (x.rank - constant.rank) + constant.shape
    return constant.is_constant and shape == (1, x.shape[1]) + (1,) * (x.rank - 2)
