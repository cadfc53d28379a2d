"""Seeded random ONNX graphs, made of the shapes of code that the rewrites look for, and of near misses."""

import math
import random
from typing import NamedTuple

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from unit_tests.support import normal

# A size is an integer in which these two primes stand for the input's batch and length.
BATCH, LENGTH = 101, 103
END = 2**63 - 1


class Tensor(NamedTuple):
    name: str
    shape: tuple

    @property
    def rank(self):
        return len(self.shape)


def is_fixed(size):
    return size % BATCH != 0 and size % LENGTH != 0


def divisors(size):
    return [n for n in (1, 2, 3, 4, BATCH, LENGTH) if size % n == 0]


class RandomGraph:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.nodes, self.weights = [], []
        self.input = Tensor("x", (BATCH, LENGTH, 4, 6))
        self.tensors = [self.input]
        steps = [getattr(self, name) for name in dir(self) if name.startswith("step_")]
        favoured = steps + self.random.sample(steps, 3) * 5 + [self.step_transpose, self.step_reshape] * 3
        for _ in range(self.random.randint(4, 14)):
            x = self.tensors[-1] if self.chance(0.85) else self.pick(*self.tensors)
            if (y := self.pick(*favoured)(x)) and 0 < y.rank < 6:
                self.tensors.append(y)
        self.outputs = [self.op("Identity", y) for y in dict.fromkeys([self.tensors[-1], self.pick(*self.tensors)])]
        if self.chance(0.15) and self.nodes[:-2]:  # a use from outside, in the middle of a pattern
            inner = self.pick(*self.nodes[:-2]).output[0]
            self.outputs.append(self.op("Cast", Tensor(inner, ()), to=TensorProto.FLOAT))

    def model(self, batch="batch", length="length"):
        x = helper.make_tensor_value_info("x", TensorProto.FLOAT, [batch, length, 4, 6])
        outputs = [helper.make_tensor_value_info(y.name, TensorProto.FLOAT, None) for y in self.outputs]
        graph = helper.make_graph(self.nodes, "g", [x], outputs, self.weights)
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=10)

    def pick(self, *choices):
        return self.random.choice(choices)

    def chance(self, share=0.5):
        return self.random.random() < share

    def name_of(self, operand):
        if isinstance(operand, Tensor):
            return operand.name
        array = np.asarray(operand, np.float32 if np.asarray(operand).dtype.kind == "f" else None)
        self.weights.append(numpy_helper.from_array(array, f"w{len(self.weights)}"))
        return self.weights[-1].name

    def op(self, type, *operands, shape=None, **attributes):
        if type in ("Add", "Mul") and self.chance():
            names = [self.name_of(operand) for operand in reversed(operands)]
        else:
            names = [self.name_of(operand) for operand in operands]
        self.nodes.append(helper.make_node(type, names, [f"t{len(self.nodes)}"], **attributes))
        like = next((operand.shape for operand in operands if isinstance(operand, Tensor)), ())
        return Tensor(self.nodes[-1].output[0], tuple(like if shape is None else shape))

    def numbers(self, *shape):
        return normal(*shape, seed=len(self.weights)) / 2

    def near(self, number):
        return number if self.chance(0.9) else number * 1.1

    def axis(self, x, fixed=False):
        return self.pick(*[axis for axis, size in enumerate(x.shape) if is_fixed(size) or not fixed] or [None])

    def along(self, x):
        """A constant that broadcasts against `x`."""
        shape = [size if is_fixed(size) and self.chance(0.4) else 1 for size in x.shape]
        return self.numbers(*shape[self.random.randint(0, x.rank) :])

    def size(self, size):
        """As a vector of one element, measured on some tensor."""
        if places := [(x, axis) for x in self.tensors for axis, own in enumerate(x.shape) if own == size]:
            x, axis = self.pick(*places)
            shape = self.op("Shape", x)
            if self.chance(0.2):
                shape = self.op("Cast", self.op("Cast", shape, to=TensorProto.INT32), to=TensorProto.INT64)
            if self.chance():
                return self.op("Slice", shape, [axis], [axis + 1])
            return self.op("Unsqueeze", self.op("Gather", shape, axis - self.pick(0, x.rank)), [0])
        if is_fixed(size):
            return [size]
        symbol = BATCH if size % BATCH == 0 else LENGTH
        return self.op("Mul", self.size(symbol), self.size(size // symbol))

    def reshape(self, x, shape):
        open_axis = self.random.randrange(2 * len(shape))
        parts = [
            [-1] if axis == open_axis else [size] if is_fixed(size) and self.chance(0.8) else self.size(size)
            for axis, size in enumerate(shape)
        ]
        return self.op("Reshape", x, self.op("Concat", *parts, axis=0), shape=shape)

    def transpose(self, x, order):
        return self.op("Transpose", x, perm=order, shape=[x.shape[axis] for axis in order])

    def dense(self, x, width):
        flipped = self.op("Transpose", self.numbers(width, x.shape[-1]))
        weights = flipped if self.chance(0.2) else self.numbers(x.shape[-1], width)
        y = self.op("MatMul", x, weights, shape=(*x.shape[:-1], width))
        return self.op("Add", y, self.numbers(width)) if self.chance(0.7) else y

    def step_transpose(self, x):
        return self.transpose(x, self.random.sample(range(x.rank), x.rank))

    def step_reshape(self, x):
        axis, shape = self.axis(x), list(x.shape)
        if self.chance(0.2):
            shape = self.pick(*[y.shape for y in self.tensors if math.prod(y.shape) == math.prod(x.shape)])
        elif self.chance():
            shape[axis : axis + 2] = [math.prod(shape[axis : axis + 2])]
        else:
            first = self.pick(*divisors(shape[axis]))
            shape[axis : axis + 1] = [first, shape[axis] // first]
        return self.reshape(x, shape)

    def step_squeeze_or_unsqueeze(self, x):
        axis = self.axis(x)
        if x.shape[axis] == 1:
            return self.op("Squeeze", x, [axis], shape=x.shape[:axis] + x.shape[axis + 1 :])
        return self.op("Unsqueeze", x, [axis], shape=(*x.shape[:axis], 1, *x.shape[axis:]))

    def step_unary(self, x):
        return self.op(self.pick("Relu", "Neg", "Tanh", "Sigmoid", "Abs"), x)

    def step_clamp(self, x):
        if self.chance(0.3):
            return self.op("Clip", x, self.pick(-1.0, 0.0), self.pick(0.25, 6.0))
        return self.op(self.pick("Min", "Max"), x, self.pick(-0.5, 0.0, 0.5))

    def step_constant(self, x):
        type = self.pick("Add", "Sub", "Mul", "Div", "PRelu")
        return self.op(type, x, np.abs(self.along(x)) + 0.5 if type == "Div" else self.along(x))

    def step_binary(self, x):
        other = self.pick(*[y for y in self.tensors if y.shape == x.shape])
        return self.op(self.pick("Add", "Sub", "Mul", "Max"), x, other)

    def step_select(self, x):
        condition = self.op("Not", self.op("Greater", self.along(x), 0.0) if self.chance() else self.op("IsNaN", x))
        return self.op("Where", condition, x, self.op("Neg", x), shape=x.shape)

    def step_reduce(self, x):
        axes, keeps = {self.axis(x), self.axis(x)}, self.pick(0, 1)
        shape = [1 if axis in axes else size for axis, size in enumerate(x.shape) if keeps or axis not in axes]
        return self.op(self.pick("ReduceMean", "ReduceMax"), x, axes=sorted(axes), keepdims=keeps, shape=shape)

    def step_softmax(self, x):
        return self.op("Softmax", x, axis=self.pick(-1, self.axis(x)))

    def step_expand(self, x):
        shape = [self.pick(1, 2, LENGTH) if size == 1 else size for size in x.shape]
        source = x if shape != list(x.shape) or self.chance(0.2) else self.along(x)
        y = self.op("Expand", source, self.op("Concat", *map(self.size, shape), axis=0), shape=shape)
        return y if self.chance(0.3) else self.op("Add", y, self.pick(x, 1.0))

    def step_parts(self, x):
        if (axis := self.axis(x, fixed=True)) is None or (size := x.shape[axis]) < 2:
            return None
        cut, step = self.random.randrange(1, size), self.pick(self.step_constant, self.step_unary, lambda part: part)
        parts = [
            step(self.op("Slice", x, [a], [b], [axis], shape=(*x.shape[:axis], length, *x.shape[axis + 1 :])))
            for a, b, length in [(0, cut, cut), (cut - self.pick(0, size), END, size - cut)]
        ]
        self.tensors += parts
        return self.op("Concat", *self.pick(parts, parts[::-1]), axis=axis, shape=x.shape)

    def step_concat(self, x):
        axis, other = self.axis(x), self.pick(*[y for y in self.tensors if y.shape == x.shape])
        return self.op("Concat", x, other, axis=axis, shape=(*x.shape[:axis], 2 * x.shape[axis], *x.shape[axis + 1 :]))

    def step_dense(self, x):
        if not is_fixed(x.shape[-1]):
            return None
        if self.chance():
            return self.dense(x, self.pick(4, 6))
        rows = self.dense(self.reshape(x, (math.prod(x.shape[:-1]), x.shape[-1])), 4)
        return self.reshape(rows, (*x.shape[:-1], 4))

    def step_window(self, x):
        if x.rank not in (3, 4) or not is_fixed(channels := x.shape[1]):
            return None
        sides = x.rank - 2
        before = [self.pick(0, 1, 2) for _ in range(sides)]
        padded = self.op("Pad", x, [0, 0, *before, 0, 0, *[2 - n for n in before]], self.pick(0.0, 0.0, 0.5))
        if self.chance():
            return self.op(self.pick("MaxPool", "AveragePool"), padded, kernel_shape=[3] * sides)
        return self.op("Conv", padded, self.numbers(channels, channels, *[3] * sides) / 4, self.numbers(channels))

    def step_activation(self, x):
        op, near = self.op, self.near
        cubic = op("Add", x, op("Mul", op("Pow", x, 3.0), near(0.044715))) if self.chance(0.2) else None
        gate = self.pick(
            lambda: op("Add", op("Erf", op("Div", x, near(2**0.5))), near(1.0)),
            lambda: op("Sigmoid", op("Mul", x, self.pick(1.0, 1.702))),
            lambda: op("Clip", op("Add", x, near(3.0)), 0.0, near(6.0)),
            lambda: op("HardSigmoid", x, alpha=near(1 / 6)),
            lambda: op("Tanh", op("Softplus", x)),
        )
        factors = [x, op("Add", op("Tanh", op("Mul", cubic, 0.7978846)), 1.0) if cubic else gate()]
        factors.insert(self.random.randrange(3), self.pick(0.5, 1 / 6, 1.0, self.along(x)))
        return op("Mul", op("Mul", *factors[:2]), factors[2])

    def step_norm(self, x):
        op, axes = self.op, [self.pick(-1, self.axis(x))]
        centred = op("Sub", x, op("ReduceMean", x, axes=axes)) if self.chance(0.7) else x
        square = op("Mul", centred, centred) if self.chance() else op("Pow", centred, 2.0)
        variance = op("ReduceMean", square, axes=axes if self.chance(0.9) else [0])
        root = op("Sqrt", op("Add", variance, 0.1)) if self.chance(0.8) else op("Add", op("Sqrt", variance), 0.1)
        return op("Div", centred, root) if self.chance() else op("Mul", centred, op("Reciprocal", root))

    def step_attention(self, x):
        if x.rank != 3 or not is_fixed(x.shape[2]):
            if math.prod(x.shape) % (BATCH * LENGTH) or not is_fixed(rest := math.prod(x.shape) // (BATCH * LENGTH)):
                return None
            x = self.reshape(x, (BATCH, LENGTH, rest))
        op, (batch, length, _) = self.op, x.shape
        query, key, value = (
            self.transpose(self.reshape(self.dense(x, 6), (batch, length, 2, 3)), order)
            for order in ([0, 2, 1, 3], [0, 2, 3, 1], [0, 2, 1, 3])
        )
        scores = op("MatMul", op("Mul", query, self.pick(1.0, 0.5)), key, shape=(batch, 2, length, length))
        scores = op("Div", scores, self.pick(1.0, 3**0.5))
        hidden = op("Unsqueeze", op("Less", op("ReduceMax", x, axes=[2], keepdims=0), 1.1), [1, self.pick(2, 3)])
        fill = self.pick(-math.inf, -3e38, -5.0)
        if self.chance(0.4):
            scores = op("Add", scores, op("Where", hidden, fill, 0.0))
        elif self.chance():
            scores = op("Where", hidden, fill, scores, shape=scores.shape)
        weights = op("Softmax", scores, axis=self.pick(-1, -1, -1, 2))
        if fill == -math.inf or self.chance():
            weights = op("Where", op("IsNaN", weights), 0.0, weights)
        mixed = self.transpose(op("MatMul", weights, value, shape=value.shape), [0, 2, 1, 3])
        return self.reshape(mixed, (batch, length, 6))
