"""Steps of several operators that mo or the runtime rewrites as a whole. Many are a little off, and must stay."""

import math

from unit_tests.random_graphs.graph import END, is_fixed, need, step
from unit_tests.random_graphs.operators import binary, convolution, dense, filters, pad, pooling, reshaped, unary


def _number(g, x, number):
    """Nearly always a scalar, and nearly always right."""
    return g.constant([[[g.near(number)]]]) if g.chance(0.05) and x.rank < 3 else g.near(number)


def _swapped(g, x):
    return g("Transpose", x, perm=[*range(x.rank - 2), x.rank - 1, x.rank - 2])


@step(3)
def gated_activation(g, x):
    def tanh_gate():
        cubic = g("Add", x, g("Mul", g("Pow", x, 3.0), g.near(0.044715)))
        return g("Add", g("Tanh", g("Mul", cubic, 0.7978846)), 1.0)

    gate = g.pick(
        tanh_gate,
        lambda: g("Add", g("Erf", g("Div", x, g.near(2**0.5))), _number(g, x, 1.0)),
        lambda: g("Sigmoid", g("Mul", x, g.pick(1.0, 1.702, g.partner(x)))),
        lambda: g("Clip", g("Add", x, _number(g, x, 3.0)), 0.0, g.near(6.0)),
        lambda: g("HardSigmoid", x, alpha=g.near(1 / 6)),
        lambda: g("Tanh", g("Softplus", x)),
    )
    factors = [x if g.chance(0.9) else g.partner(x), gate()]
    factors.insert(g.randrange(3), g.pick(0.5, 1 / 6, 1.0, g.along(x)))
    return g("Mul", g("Mul", *factors[:2]), factors[2])


@step(2)
def other_activation(g, x):
    k = g.partner(x) if g.chance() else _number(g, x, 0.25)
    formula = g.pick(
        lambda: g(g.pick("Add", "Sub"), g("Relu", x), g("Mul", g("Relu", g("Neg", x)), k)),
        lambda: g("Add", g("Relu", x), g("Mul", g("Mul", g("Sub", x, g("Abs", x)), k), 0.5)),
        lambda: g("Max", x, g("Mul", x, k)),
        lambda: g("Min", g("Max", x, k), _number(g, x, 0.5)),
        lambda: g("Div", x, g("Add", g("Exp", g("Neg", g("Mul", x, k))), _number(g, x, 1.0))),
        lambda: g("Log", g("Add", g("Exp", x), _number(g, x, 1.0))),
    )
    return formula()


@step(3)
def decomposed_norm(g, x):
    axes = g.pick([-1], g.axes(x))

    def reduced(op, y):
        return g("Reduce" + op, y, axes if g.chance(0.9) else [g.axis(y)], keepdims=g.chance(0.85))

    if g.chance(0.25):
        powers = g("Exp", g("Sub", x, reduced("Max", x)) if g.chance() else x)
        return g("Div", powers, reduced("Sum", powers))
    centred = g("Sub", x, reduced("Mean", x)) if g.chance() else x
    squares = g("Mul", centred, centred) if g.chance() else g("Pow", centred, 2.0)
    spread, epsilon = reduced(g.pick("Mean", "Mean", "Sum"), squares), _number(g, x, 0.1)
    root = g("Sqrt", g(g.pick("Add", "Add", "Max"), spread, epsilon)) if g.chance(0.8) else None
    root = root or g("Add", g("Sqrt", spread), epsilon)
    y = g("Div", centred, root) if g.chance() else g("Mul", centred, g("Reciprocal", root))
    return g("Mul", y, g.along(y)) if g.chance() else y


def _attend(g, query, key, value, hidden):
    scores = g("Div", g("MatMul", g("Mul", query, g.pick(1.0, 0.5)), key), g.pick(1.0, 3**0.5))
    fill, kind = g.pick(-math.inf, -3e38, -5.0), g.randrange(4)
    if kind == 0:
        scores = g("Add", scores, g("Where", hidden, fill, 0.0))
    elif kind == 1:
        scores = g("Where", hidden, fill, scores)
    elif kind == 2:
        scores = g("Add", scores, g.partner(scores))
    weights = g("Softmax", scores, axis=g.pick(-1, -1, -1, -2))
    if fill == -math.inf or g.chance(0.3):
        weights = g("Where", g("IsNaN", weights), 0.0, weights)
    return g("MatMul", weights, value)


@step(2)
def attention(g, x):
    need(x.rank > 1)
    hidden = g("Less", g("ReduceMax", x, [-1], keepdims=0), 1.1)
    if x.rank != 3 or g.chance(0.3):
        query, key, value = (dense(g, x, 4) for _ in range(3))
        value = g("Unsqueeze", value, [0]) if g.chance(0.1) else value
        y = _attend(g, query, _swapped(g, key), value, g("Unsqueeze", hidden, [g.pick(-1, -2)]))
        for _ in range(g.randint(0, 3)):
            y = g.pick(unary, binary, binary)(g, y)
        return y
    query, key, value = (
        g("Transpose", reshaped(g, dense(g, x, 8), [*x.shape[:2], 2, 4]), perm=order)
        for order in ([0, 2, 1, 3], [0, 2, 3, 1], [0, 2, 1, 3])
    )
    y = _attend(g, query, key, value, g("Unsqueeze", hidden, [1, g.pick(2, 3)]))
    return reshaped(g, g("Transpose", y, perm=[0, 2, 1, 3]), [*x.shape[:2], 8])


def _halves(g, x, axis):
    need(is_fixed(size := x.shape[axis]) and size > 1)
    cut = size // 2 if g.chance(0.7) else g.randrange(1, size)
    if g.chance():
        even = {"num_outputs": 2} if g.opset >= 18 else {}
        lengths, how = (None, even) if 2 * cut == size and g.chance() else ([cut, size - cut], {})
        return g("Split", x, lengths, axis=axis, outputs=2, **how)
    return [g("Slice", x, [0], [cut], [axis]), g("Slice", x, [cut - g.pick(0, size)], [END], [axis])]


@step(2)
def split_and_joined(g, x):
    axis = g.pick(g.axis(x, fixed=True), min(1, x.rank - 1))
    layer = g.pick(
        binary, unary, lambda g, y: y, lambda g, y: g("Conv", y, filters(g, 2, y.shape[1], [1] * (y.rank - 2)))
    )
    need(x.rank > 1)
    a, b = (layer(g, part) for part in _halves(g, x, axis))
    need(a.rank <= 5)  # IR has no wider convolution
    return g("Concat", *g.pick([a, b], [a, b], [b, a], [a, a, b, b]), axis=axis if g.chance(0.8) else g.axis(x))


@step(1)
def rotary(g, x):
    need(x.rank == 4)
    first, second = _halves(g, x, 3)
    shape = [size if g.chance(0.8 if axis > 1 else 0.3) else 1 for axis, size in enumerate(x.shape)]
    turned = g("Concat", g("Neg", second), first, axis=-1)
    return g("Add", g("Mul", x, g.input(shape)), g("Mul", turned, g.input(shape)))


@step(4)
def around_convolution(g, x):
    """What the runtime merges into a convolution, or moves across one."""
    need(3 <= x.rank <= 5)
    x = g("Gather", x, g.numbers.permutation(x.shape[1]), axis=1) if is_fixed(x.shape[1]) and g.chance(0.2) else x
    x = g.pick(pad, binary, unary, lambda g, y: unary(g, _halves(g, y, 1)[1]))(g, x)
    need(3 <= x.rank <= 5)
    sides = x.rank - 2
    if g.chance(0.3):
        return g(
            "Conv", x, filters(g, 3, x.shape[1], [1] * sides), strides=[2] * sides, pads=[g.pick(0, 1)] * sides * 2
        )
    y = convolution(g, x) if g.chance(0.8) else pooling(g, x)
    return g.pick(binary, lambda g, y: unary(g, pooling(g, y)), lambda g, y: g("Add", y, convolution(g, x)))(g, y)


@step(1)
def picked_from_slice(g, x):
    axis = g.axis(x, fixed=True)
    length = g.randint(1, x.shape[axis])
    shape = [size if is_fixed(size) else 1 for size in x.shape]
    indices = g.numbers.integers(-length, length, shape)
    return g("GatherElements", g("Slice", x, [0], [length], [axis]), indices, axis=axis)
