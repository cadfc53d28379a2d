"""Steps of one ordinary operator."""

import math

import numpy as np
from onnx import TensorProto, helper

from unit_tests.random_graphs.graph import END, is_fixed, need, step

_UNARY = ["Relu", "Relu", "Sigmoid", "Tanh", "Neg", "Abs", "Erf", "Exp", "Softplus", "Elu", "Selu", "LeakyRelu"]
_UNARY += ["HardSigmoid", "HardSwish", "Gelu", "Mish", "Sin", "Floor"]


@step(4)
def unary(g, x):
    kind, low = g.randrange(10), g.pick(-1.0, 0.0, 0.5)
    if kind == 0:
        return g("Clip", x, g.pick(low, None), g.pick(low + 1, 6.0, None))
    if kind == 1:
        return g(g.pick("Sqrt", "Log", "Reciprocal"), g("Add", g("Abs", x), 0.5))
    return g("Pow", x, 2.0) if kind == 2 else g(g.choice(_UNARY), x)


@step(7)
def binary(g, x):
    op, other = g.pick("Add", "Add", "Sub", "Mul", "Mul", "Div", "Max", "Min", "PRelu"), g.partner(x)
    y = g(op, x, other) if op == "PRelu" or g.chance(0.7) else g(op, other, x)
    need(op != "PRelu" or y.shape == x.shape)  # only onnxruntime lets the slopes enlarge the data
    return y


@step(2)
def select(g, x):
    mask = g(g.pick("Greater", "Less", "GreaterOrEqual"), x, g.partner(x))
    mask = g("Not", mask) if g.chance(0.3) else mask
    return g("Where", mask, x, g.partner(x)) if g.chance() else g("Mul", x, g("Cast", mask, to=TensorProto.FLOAT))


def filters(g, outputs, inputs, kernel):
    need(is_fixed(inputs))
    return g.weight(outputs, inputs, *kernel, scale=(inputs * math.prod(kernel)) ** -0.5)


def _kernel(g, x):
    need(3 <= x.rank <= 5)
    return [g.randint(1, min(3, np.min(size))) for size in x.shape[2:]]


@step(4)
def convolution(g, x):
    kernel = _kernel(g, x)
    need(is_fixed(channels := x.shape[1]))
    group, width = g.pick(1, 1, *(n for n in (2, channels) if channels % n == 0)), g.pick(1, 2, 3, 8)
    window = {"strides": [g.pick(1, 1, 2) for _ in kernel], "pads": [g.randrange(max(k, 2)) for k in kernel * 2]}
    bias = [g.weight(group * width)] * g.chance()
    if g.chance(0.2):
        window["dilations"] = [g.randint(1, 2) for _ in kernel]
    if g.chance(0.25):
        return g("ConvTranspose", x, filters(g, channels, width, kernel), *bias, group=group, **window)
    if g.chance(0.3):
        window = {"strides": window["strides"], "auto_pad": g.pick("SAME_UPPER", "SAME_LOWER", "VALID")}
    return g("Conv", x, filters(g, group * width, channels // group, kernel), *bias, group=group, **window)


@step(2)
def pooling(g, x):
    op, kernel = g.pick("MaxPool", "AveragePool"), _kernel(g, x)
    window = {"strides": [g.randint(1, k) for k in kernel], "pads": [g.randrange(k) * g.chance() for k in kernel * 2]}
    window |= {"ceil_mode": 1} if g.chance(0.2) else {"count_include_pad": g.chance()} if op == "AveragePool" else {}
    return g("Global" + op, x) if g.chance(0.2) else g(op, x, kernel_shape=kernel, **window)


@step(3)
def normalization(g, x):
    need(x.rank > 1)
    kind, axis, channels = g.randrange(4), g.axis(x), x.shape[1]
    if kind < 2:
        return g("BatchNormalization", x, *(g.weight(channels, positive=n == 3) for n in range(4)))
    if kind == 2:
        return g("InstanceNormalization", x, g.weight(channels), g.weight(channels))
    return g("LayerNormalization", x, *(g.weight(*x.shape[axis:]) for _ in range(g.randint(1, 2))), axis=axis)


@step(2)
def pad(g, x):
    need(x.rank)
    mode, first = g.pick("constant", "constant", "reflect", "edge"), g.pick(0, 2)
    pads = [g.randrange(min(np.min(size), 3)) * (axis >= first) for axis, size in [*enumerate(x.shape)] * 2]
    return g("Pad", x, pads, *[g.pick(0.0, 1.5)] * (mode == "constant" and g.chance()), mode=mode)


@step(5)
def transpose(g, x):
    need(x.rank > 1)
    return g("Transpose", x, perm=g.sample(range(x.rank), x.rank))


def reshaped(g, x, shape):
    """A size of None is what remains."""
    rest = shape.index(None) if None in shape else g.randrange(2 * len(shape))
    copies = [x.shape[axis : axis + 1] == [size] and g.chance(0.3) for axis, size in enumerate(shape)]
    parts = [[-1] if axis == rest else [0] if copies[axis] else g.size(size) for axis, size in enumerate(shape)]
    return g("Reshape", x, g("Concat", *parts, axis=0))


@step(5)
def reshape(g, x):
    axis, kind = g.axis(x), g.randrange(5)
    before, size, after = x.shape[:axis], x.shape[axis], x.shape[axis + 1 :]
    if kind == 0:
        return g("Squeeze", x, [axis]) if size == 1 else g("Unsqueeze", x, [axis - g.pick(0, x.rank + 1)])
    if kind == 1:
        return g("Flatten", x, axis=axis) if g.chance() else g("Reshape", x, g("Shape", g.choice(g.pool)))
    if kind == 2:
        return reshaped(g, x, [*before, None, *after[1:]])
    return reshaped(g, x, [*before, g.pick(*(n for n in (1, 2, 3, 4) if not np.any(np.mod(size, n)))), None, *after])


@step(4)
def parts(g, x):
    kind, axis = g.randrange(4), g.axis(x)
    size = int(np.min(x.shape[axis]))
    if kind == 0:
        stride = g.pick(1, 1, 1, 2, -1, -2)
        stop = g.pick(g.randint(-size, size), stride * 2**61, END if stride > 0 else -END)
        return g("Slice", x, [g.randrange(-size, size)], [stop], [axis], [stride])
    if kind == 1:
        need(size > 1)
        cuts = [0, *sorted(g.sample(range(1, size), min(size - 1, g.randint(1, 2)))), size]
        return g("Split", x, np.diff(cuts), axis=axis, outputs=len(cuts) - 1)
    if kind == 2:
        return g("Gather", x, g.numbers.integers(-size, size, g.pick((), (1,), (3,), (2, 2))), axis=axis)
    fitting = [y for y in g.pool if y.shape[:axis] == x.shape[:axis] and y.shape[axis + 1 :] == x.shape[axis + 1 :]]
    fitting += [g.weight(*x.shape)] if is_fixed(*x.shape) else [x]
    return g("Concat", *g.sample([x, *g.choices(fitting, k=2)], g.randint(2, 3)), axis=axis - g.pick(0, x.rank))


@step(3)
def reduction(g, x):
    if g.chance(0.3):
        return g(g.pick("Softmax", "Softmax", "LogSoftmax"), x, axis=g.pick(-1, g.axis(x)))
    op = g.pick("Sum", "Mean", "Mean", "Max", "Min", "L1", "L2", "SumSquare", "LogSumExp")
    return g("Reduce" + op, x, g.axes(x), keepdims=g.chance())


def dense(g, x, width):
    need(x.rank and is_fixed(inner := x.shape[-1]))
    is_flipped = g.chance(0.2)
    weights = g.weight(*[inner, width][:: -1 if is_flipped else 1], scale=inner**-0.5)
    y = g("MatMul", x, g("Transpose", weights) if is_flipped else weights)
    return g("Add", y, g.weight(width)) if g.chance(0.6) else y


@step(4)
def product(g, x):
    need(x.rank and is_fixed(inner := x.shape[-1]))
    kind, width = g.randrange(5), g.pick(1, 4, 6, 16, inner)
    if kind == 0 and x.rank == 2:
        weights, bias = g.weight(width, inner, scale=inner**-0.5), g.weight(*g.pick([width], [1], [x.shape[0], 1]))
        return g("Gemm", x, weights, bias, transB=1, alpha=g.pick(1.0, 0.5), beta=g.pick(1.0, -2.0))
    if kind == 1 and x.rank > 1:
        return g("MatMul", g.weight(*g.pick([width], [width], []), x.shape[-2], scale=0.5), x)
    if kind == 2:
        return g("MatMul", x, g.weight(*g.pick([inner], [*x.shape[-3:-2], inner, width]), scale=inner**-0.5))
    if kind == 3 and x.rank > 2:
        return reshaped(g, dense(g, reshaped(g, x, [None, inner]), width), [*x.shape[:-1], width])
    return [dense(g, x, width) for _ in range(g.pick(1, 1, 2))]


@step(2)
def integers(g, x):
    """Sizes, positions and rounded data, through integer arithmetic and back to floats."""
    kind, axis, integer = g.randrange(4), g.axis(x), g.pick(TensorProto.INT32, TensorProto.INT64)
    n = g("Gather", g("Shape", x), axis) if kind < 2 else g("ArgMax", x, axis=axis) if kind == 2 else g("Mul", x, 3.0)
    n = g("Cast", g("Range", g.pick(0, 0, 2), n, 1) if kind == 1 else n, to=integer)
    for op in g.choices(["Add", "Sub", "Mul", "Div", "Mod", "Max", "Min"], k=g.randint(0, 3)):
        n = g(op, n, np.array(g.pick(1, 2, 3, -2), helper.tensor_dtype_to_np_dtype(integer)))
    if kind < 2 and g.chance():
        return g("Gather", x, g("Mod", g("Cast", n, to=TensorProto.INT64), np.min(x.shape[axis])), axis=axis)
    y = g("Cast", n, to=TensorProto.FLOAT)
    return g(g.pick("Add", "Mul"), x, y) if g.chance(0.7) else y


@step(3)
def enlarge(g, x):
    need(x.rank)
    if x.rank == 4 and g.chance(0.4):
        return g("Resize", x, None, [1.0, 1.0, 2.0, g.pick(1.0, 2.0)], mode=g.pick("nearest", "linear"))
    if g.chance(0.2):
        return g("Tile", x, [g.pick(1, 1, 2) for _ in x.shape])
    source = x if g.chance(0.8) else g.along(x)
    if g.chance(0.3):
        return g("Add", g("Expand", source, g("Shape", g.partner(x))), g.pick(x, 1.0))
    target = [g.randint(1, 3) if size == 1 else g.pick(1, size) for size in [1] * g.chance(0.2) + x.shape]
    return g("Mul", g("Expand", source, g("Concat", *map(g.size, target), axis=0)), g.pick(x, 1.0, 1.0))
