"""A graph that grows by random steps. onnxruntime runs each node as it is added.

It runs at every input size, on the true values and on two copies that gather noise well above the rounding that a
conversion may bring. A step is undone if it is invalid or if the copies drift apart. So a mismatch is a fault, and
never an ill-conditioned graph.
"""

import random
from typing import NamedTuple

import numpy as np
import onnxruntime
from onnx import helper, numpy_helper

END = 2**63 - 1
_MAX_ELEMENTS, _MAX_VALUE, _MAX_RANK = 10_000, 300, 6
_SIGNS = (0, 1, -1)  # of the noise on each copy
_BATCHES_AND_LENGTHS = [(2, 3), (1, 5), (3, 1)]
_OPTIONS = onnxruntime.SessionOptions()
_OPTIONS.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
_OPTIONS.log_severity_level, _OPTIONS.intra_op_num_threads = 4, 1

STEPS = []


def step(weight):
    """Registers a function from the graph and a float tensor to one or more float tensors."""

    def register(function):
        STEPS.extend([function] * weight)
        return function

    return register


class Unfit(Exception):
    """The step does not suit the tensor that it was given."""


def need(condition):
    if not condition:
        raise Unfit


def is_fixed(*sizes):
    return all(isinstance(size, int) for size in sizes)


class Tensor:
    """`runs` has an array for each input size and copy. A size that follows the inputs' is a tuple of its values."""

    def __init__(self, name, runs):
        self.name, self.runs, self.dtype, self.rank = name, runs, runs[0].dtype, runs[0].ndim
        self.values = runs[:: len(_SIGNS)]
        sizes = zip(*(array.shape for array in self.values))
        self.shape = [size if len(set(size)) > 1 else size[0] for size in sizes]

    def declared(self, shape=None):
        return helper.make_tensor_value_info(self.name, helper.np_dtype_to_tensor_dtype(self.dtype), shape)


class Precision(NamedTuple):
    noise: float
    drift: float
    tolerance: float


FP32, FP16 = Precision(1e-5, 1e-3, 1e-3), Precision(1e-3, 2e-2, 4e-2)


class RandomGraph(random.Random):
    """Also the source of its own choices. `sizing` says how the inputs' sizes are declared, and whether they change."""

    def __init__(self, seed):
        super().__init__(seed)
        self.numbers, self.opset = np.random.default_rng(seed), self.pick(13, 18, 18, 21)
        self.precision = FP16 if self.chance(0.2) else FP32
        self.sizing = self.pick("fixed", "fixed", "undeclared", "dynamic", "dynamic", "reshaped")
        self.size_count = {"dynamic": 3, "reshaped": 2}.get(self.sizing, 1)
        self.nodes, self.inputs, self.tensors, self.constants, self.declarations = [], [], [], [], {}
        shape = self._first_shape()
        self.pool = [self.input([size if self.chance(0.9) else 1 for size in shape]) for _ in range(self.pick(1, 1, 2))]
        self._grow(self.randint(2, 10))
        used = {name for node in self.nodes for name in node.input}
        made = [y for y in dict.fromkeys(self.pool) if y not in self.inputs]
        self.outputs = [y for y in made if y.name not in used or self.chance(0.05)]
        if self.chance(0.1):  # a use from outside, in the middle of a pattern
            inner = [y for y in self.tensors if y.name in used and y not in self.outputs and self._is_tame(y)]
            self.outputs += self.sample(inner, min(1, len(inner)))
        self.inputs = [x for x in self.inputs if x.name in used]
        self.constants = [x for x in self.constants if x.name in used]

    def _first_shape(self):
        shape = [self.pick(1, 1, 2, 3), *self.choices([1, 2, 3, 4, 4, 6, 8], k=self.pick(1, 2, 2, 3, 3, 3, 4))]
        if self.size_count > 1:
            shape[0], length = zip(*_BATCHES_AND_LENGTHS[: self.size_count])
            if len(shape) > 2:
                shape[self.randrange(1, len(shape))] = length
        return shape

    def _grow(self, steps):
        favoured = STEPS + self.sample(STEPS, 2) * 15
        while steps:
            x = self.pool[-1] if self.chance(0.75) else self.choice(self.pool)
            nodes, tensors = len(self.nodes), len(self.tensors)
            try:
                made = self.choice(favoured)(self, x)
                made = [made] if isinstance(made, Tensor) else made
                need(all(map(self._is_tame, made)) and len(self.nodes) > nodes)
            except Unfit:
                del self.nodes[nodes:], self.tensors[tensors:]
            else:
                self.pool += made
                steps -= 1

    @staticmethod
    def _is_tame(y):
        return y.dtype == np.float32 and all(np.abs(array).max() < _MAX_VALUE for array in y.values)

    def model(self):
        inputs = [x.declared(self.declarations[x]) for x in self.inputs]
        return self._model(self.nodes, inputs, [y.declared() for y in self.outputs], self.constants)

    def cases(self):
        """The feeds and the right outputs at each input size."""
        for size in range(self.size_count):
            yield {x.name: x.values[size] for x in self.inputs}, [y.values[size] for y in self.outputs]

    def _model(self, nodes, inputs, outputs, constants=()):
        weights = [numpy_helper.from_array(x.values[0], x.name) for x in constants]
        graph = helper.make_graph(nodes, "g", inputs, outputs, weights)
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", self.opset)], ir_version=10)

    def pick(self, *choices):
        return self.choice(choices)

    def chance(self, share=0.5):
        return self.random() < share

    def axis(self, x, fixed=False):
        """Counted from the front."""
        need(axes := [axis for axis, size in enumerate(x.shape) if is_fixed(size) or not fixed])
        return self.choice(axes)

    def axes(self, x):
        """Counted from either end."""
        need(x.rank)
        return [axis - x.rank * self.chance() for axis in self.sample(range(x.rank), self.randint(1, min(x.rank, 3)))]

    def near(self, number):
        return number if self.chance(0.9) else number * 1.1

    def input(self, shape):
        shapes = [[size if is_fixed(size) else size[n] for size in shape] for n in range(self.size_count)]
        values = [self.numbers.standard_normal(sizes).astype(np.float32) for sizes in shapes]
        x = self._noisy(f"x{len(self.inputs)}", [array for array in values for _ in _SIGNS])
        self.inputs.append(x)
        self.declarations[x] = [self._declared(size) for size in shape]
        return x

    def _declared(self, size):
        if not is_fixed(size):
            return size[0] if self.sizing == "reshaped" else self.pick(None, "n" + "_".join(map(str, size)))
        return self.pick(None, f"n{size}", size) if self.sizing == "undeclared" else size

    def constant(self, value):
        value = np.asarray(value)
        value = value.astype(np.float32) if value.dtype.kind == "f" else value
        self.constants.append(Tensor(f"k{len(self.constants)}", [value] * (self.size_count * len(_SIGNS))))
        return self.constants[-1]

    def weight(self, *shape, scale=1, positive=False):
        """Random, or shared with an earlier node, or one value throughout."""
        need(is_fixed(*shape))
        known = [k for k in self.constants if k.shape == [*shape] and self._is_tame(k)]
        known = [k for k in known if not positive or k.values[0].min() > 0.2]
        if known and self.chance(0.3):
            return self.choice(known)
        if self.chance(0.1):
            return self.constant(np.full(shape, self.pick(1.0, 2.0, 0.5) if positive else self.pick(0.0, 1.0, -1.0)))
        return self.constant(
            self.numbers.uniform(0.5, 1.5, shape) if positive else self.numbers.normal(0, scale, shape)
        )

    def along(self, x, positive=False):
        """A constant that broadcasts against `x`, and now and then enlarges it."""
        kept = self.pick([], [1], [x.rank - 1], self.sample(range(x.rank), self.randint(0, x.rank)))
        sizes = [size if axis in kept and is_fixed(size) else 1 for axis, size in enumerate(x.shape)]
        if self.chance(0.1):
            sizes = [self.pick(1, 3) if own == 1 else size for own, size in zip(x.shape, sizes)]
        leading = next((axis for axis, size in enumerate(sizes) if size != 1), x.rank)
        return self.weight(
            *([1, *sizes] if self.chance(0.07) else sizes[self.randint(0, leading) :]), positive=positive
        )

    def partner(self, x):
        """A constant, an input or an earlier tensor that broadcasts with `x`."""
        if self.chance(0.55):
            return self.along(x, positive=self.chance(0.3))
        if self.chance(0.25):
            return self.input([size if self.chance(0.7) else 1 for size in x.shape][self.pick(0, 0, 1) :])
        fitting = (y for y in self.pool if all(a == b or 1 in (a, b) for a, b in zip(x.shape[::-1], y.shape[::-1])))
        return self.choice([*fitting, x])

    def size(self, size):
        """As a vector of one element, measured on some tensor."""
        places = [(x, axis) for x in self.pool for axis, own in enumerate(x.shape) if own == size]
        if not places or (is_fixed(size) and self.chance(0.7)):
            need(is_fixed(size))
            return [size]
        x, axis = self.choice(places)
        shape = self("Shape", x)
        shape = self("Cast", self("Cast", shape, to=6), to=7) if self.chance(0.2) else shape
        if self.chance():
            return self("Slice", shape, [axis], [axis + 1])
        return self("Unsqueeze", self("Gather", shape, axis - self.pick(0, x.rank)), [0])

    def __call__(self, op, *operands, outputs=0, **attributes):
        """Adds a node. Data become constants, and None is an omitted operand. With `outputs`, gives a list."""
        if op.startswith("Reduce") and op != "ReduceSum" and self.opset < 18:
            *operands, attributes["axes"] = operands
        operands = [x if x is None or isinstance(x, Tensor) else self.constant(x) for x in operands]
        if op in ("Add", "Mul") and self.chance():
            operands.reverse()
        names = [f"t{len(self.nodes)}_{port}" for port in range(outputs or 1)]
        node = helper.make_node(op, [x.name if x else "" for x in operands], names, **attributes)
        results = [self._noisy(name, runs) for name, runs in zip(names, self._run(node, {*filter(None, operands)}))]
        self.nodes.append(node)
        self.tensors += results
        return results if outputs else results[0]

    def _run(self, node, operands):
        results = [helper.make_empty_tensor_value_info(name) for name in node.output]
        alone = self._model([node], [x.declared() for x in operands], results).SerializeToString()
        try:
            session = onnxruntime.InferenceSession(alone, _OPTIONS)
            count = self.size_count * len(_SIGNS)
            return zip(*[session.run(None, {x.name: x.runs[n] for x in operands}) for n in range(count)])
        except Exception as error:  # onnxruntime's errors share no base class
            raise Unfit from error

    def _noisy(self, name, runs):
        copies, (noise, drift, _) = [], self.precision
        for first in range(0, len(runs), len(_SIGNS)):
            true, *others = runs[first : first + len(_SIGNS)]
            need(0 < true.size <= _MAX_ELEMENTS and true.ndim == runs[0].ndim <= _MAX_RANK)
            need(all(y.shape == true.shape for y in others))
            if true.dtype.kind != "f":
                need(all((y == true).all() for y in others))
                copies += [true, *others]
                continue
            finite = np.isfinite(true)
            size = np.where(finite, np.abs(true), 0)
            need(all((np.abs(y[finite] - true[finite]) <= drift * (size[finite] + 0.5)).all() for y in others))
            error = noise * self.numbers.uniform(-1, 1, true.shape) * (size + 0.1)
            copies += [np.asarray(y + sign * error, y.dtype) for y, sign in zip((true, *others), _SIGNS)]
        return Tensor(name, copies)
