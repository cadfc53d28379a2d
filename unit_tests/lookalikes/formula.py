"""A small ONNX graph, written as Python expressions."""

import numpy as np
from onnx import TensorProto, helper, numpy_helper

END = 2**63 - 1
FORMULAS = {}


def formula(write=None, **choices):
    """Registers a function from a `Formula` to its outputs, once for each value of a keyword."""

    def register(write):
        ((keyword, values),) = choices.items()
        FORMULAS.update({f"{write.__name__}-{n}": (write, {keyword: value}) for n, value in enumerate(values)})
        return write

    if write is None:
        return register
    FORMULAS[write.__name__] = write, {}
    return write


def _operator(op, reflected=False):
    return lambda a, b: getattr(a.formula, op)(*((b, a) if reflected else (a, b)))


class Name(str):
    """The name of a tensor."""

    __add__, __sub__, __mul__, __truediv__, __matmul__ = map(_operator, ("Add", "Sub", "Mul", "Div", "MatMul"))
    __radd__, __rsub__, __rmul__, __rtruediv__ = (_operator(op, True) for op in ("Add", "Sub", "Mul", "Div"))

    def __neg__(self):
        return self.formula.Neg(self)


class Formula:
    """`f.Relu(x)` adds a node. Data become constants, and None is an omitted operand."""

    def __init__(self, seed=0):
        self.numbers = np.random.default_rng(seed)
        self.nodes, self.feeds, self.constants, self.outputs, self.names = [], {}, {}, [], 0
        self.opsets = {"": 21}

    @classmethod
    def named(cls, name):
        f, (write, choice) = cls(), FORMULAS[name]
        outputs = write(f, **choice)
        f.outputs = [*map(str, [outputs] if isinstance(outputs, str) else outputs)]
        return f

    def name(self, prefix):
        self.names += 1
        name = Name(f"{prefix}{self.names}")
        name.formula = self
        return name

    def normal(self, *shape):
        return np.asarray(self.numbers.standard_normal(shape), np.float32)

    def input(self, *shape):
        return self.fed(self.normal(*shape))

    def weight(self, *shape, scale=0.5):
        return self.constant(self.normal(*shape) * scale)

    def fed(self, value):
        self.feeds[str(name := self.name("x"))] = _array(value)
        return name

    def constant(self, value):
        self.constants[str(name := self.name("k"))] = _array(value)
        return name

    def __getattr__(self, op):
        if not op[0].isupper():
            raise AttributeError(op)

        def add(*operands, outputs=0, **attributes):
            operands = [x if isinstance(x, str) else "" if x is None else self.constant(x) for x in operands]
            names = [self.name("t") for _ in range(outputs or attributes.get("num_outputs", 1))]
            self.nodes.append(helper.make_node(op, operands, names, **attributes))
            return names if outputs or len(names) > 1 else names[0]

        return add

    def part(self, x, start, stop, axis=-1, step=1):
        return self.Slice(x, *(n if isinstance(n, str) else [n] for n in (start, stop, axis, step)))

    def size(self, x, axis):
        return self.Gather(self.Shape(x), [axis])

    def shaped(self, x, *sizes):
        return self.Reshape(x, self.Concat(*(n if isinstance(n, str) else [n] for n in sizes), axis=0))

    def permuted(self, x, *order):
        return self.Transpose(x, perm=order)

    def body(self, write, *types):
        """The graph of a function of values with these types, each of which is a number or an ONNX type."""
        outer, self.nodes = self.nodes, []
        inputs = [self.name("p") for _ in types]
        results = [helper.make_empty_tensor_value_info(self.Identity(y)) for y in write(*inputs)]
        declared = [
            helper.make_tensor_value_info(name, type, None if type == TensorProto.FLOAT else [])
            for name, type in zip(inputs, types)
        ]
        graph, self.nodes = helper.make_graph(self.nodes, "body", declared, results), outer
        return graph

    def branch(self, condition, then, otherwise):
        then, otherwise = self.body(then), self.body(otherwise)
        return self.If(condition, then_branch=then, else_branch=otherwise, outputs=len(then.output))

    def loop(self, trips, initial, step):
        """`step` takes the counter, the condition and the carried floats."""
        body = self.body(step, TensorProto.INT64, TensorProto.BOOL, *[TensorProto.FLOAT] * len(initial))
        return self.Loop(trips, True, *initial, body=body, outputs=len(body.output) - 1)

    def model(self, outputs=None, shapes=None):
        inputs = [
            helper.make_tensor_value_info(
                name, helper.np_dtype_to_tensor_dtype(x.dtype), (shapes or {}).get(name, x.shape)
            )
            for name, x in self.feeds.items()
        ]
        results = [helper.make_empty_tensor_value_info(name) for name in outputs or self.outputs]
        weights = [numpy_helper.from_array(x, name) for name, x in self.constants.items()]
        graph = helper.make_graph(self.nodes, "g", inputs, results, weights)
        return helper.make_model(
            graph, opset_imports=[helper.make_opsetid(*x) for x in self.opsets.items()], ir_version=10
        )


def _array(value):
    is_plain = not isinstance(value, np.ndarray | np.generic)
    value = np.asarray(value)
    return value.astype(np.float32) if value.dtype == np.float64 and is_plain else value
