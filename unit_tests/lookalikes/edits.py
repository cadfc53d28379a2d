"""Small changes to a formula. Many make it invalid, and are then undone."""

import numpy as np
from onnx import AttributeProto, helper

from unit_tests.lookalikes.formula import END

EDITS = []
_FAMILIES = [
    ("Add", "Sub", "Mul", "Div", "Max", "Min"),
    ("Relu", "Sigmoid", "Tanh", "Neg", "Abs", "Gelu", "Exp", "Sin", "Cos"),
    ("ReduceSum", "ReduceMean", "ReduceMax", "ReduceMin", "ReduceL2", "ReduceProd"),
    ("Softmax", "LogSoftmax"),
    ("MaxPool", "AveragePool"),
    ("GlobalMaxPool", "GlobalAveragePool"),
    ("Conv", "ConvTranspose"),
    ("Less", "Greater", "Equal", "GreaterOrEqual"),
    ("DepthToSpace", "SpaceToDepth"),
]
_WORDS = [
    ("forward", "reverse"),
    ("constant", "edge", "reflect"),
    ("nearest", "linear", "cubic"),
    ("half_pixel", "asymmetric", "align_corners"),
    ("none", "add", "mul", "max"),
    ("DCR", "CRD"),
]


def edit(weight):
    """Registers a function that changes the variant, and says how. It gives None if it finds nothing to change."""

    def register(function):
        EDITS.extend([function] * weight)
        return function

    return register


@edit(2)
def swap_operands(v, node):
    if len(node.input) < 2:
        return None
    a, b = v.random.sample(range(len(node.input)), 2)
    node.input[a], node.input[b] = node.input[b], node.input[a]
    return f"{a} and {b}"


@edit(4)
def take_other_tensor(v, node):
    place, old = v.operand(node)
    fitting = [name for name in v.before(node) if name != node.input[place] and _is_like(v.values.get(name), old)]
    if not fitting:
        return None
    node.input[place] = v.random.choice(fitting)
    return f"{node.input[place]} at {place}"


def _is_like(a, b):
    return a is None or b is None or (a.dtype, a.shape) == (b.dtype, b.shape)


@edit(5)
def take_new_tensor(v, node):
    """An input or a constant, often one that broadcasts otherwise."""
    place, old = v.operand(node)
    if old is None or old.dtype != np.float32 or not old.size:
        return None
    shape = _other_shape(v, old.shape, v.values.get(node.output[0], old).shape)
    value = abs(v.f.normal(*shape)) * old.mean() + old.min() if old.min() > 0 else v.f.normal(*shape)
    node.input[place] = v.random.choice([v.f.fed, v.f.constant])(np.asarray(value, np.float32))
    return f"{node.input[place]} at {place}"


def _other_shape(v, own, result):
    return v.random.choice(
        [
            own,
            result,
            own[1:],
            (1, *own),
            [v.random.choice([1, n]) for n in own],
            [v.random.choice([1, n]) for n in result],
            [v.random.choice([1, 2, 3]) if n == 1 else n for n in own],
            _along_one_axis(v, result),
        ]
    )


def _along_one_axis(v, shape):
    axis = v.random.randint(0, len(shape))
    return [size if place == 0 else 1 for place, size in enumerate(shape[axis:])]


@edit(5)
def change_constant(v, node):
    place, _ = v.operand(node)
    if (old := v.f.constants.get(node.input[place])) is None or not old.size:
        return None
    if place == 1 and node.op_type.endswith("izeLinear"):  # a scale is positive
        new = old * 1.5
    elif old.dtype.kind == "f":
        new = v.random.choice([old * 1.5, -old, old * 0, old * 0 + 1])
    else:
        new = np.array(_other_numbers(v, old.ravel().tolist())).reshape(old.shape)
    node.input[place] = v.f.constant(np.asarray(new).astype(old.dtype))
    return f"{node.input[place]} at {place}"


def _other_numbers(v, numbers):
    if len(numbers) > 1 and v.random.random() < 0.5:
        return v.random.sample(numbers, len(numbers))
    place = v.random.randrange(len(numbers))
    n = numbers[place] if abs(numbers[place]) < END else 4
    return [*numbers[:place], v.random.choice([n + 1, n - 1, n * 2, -n, 0, 1, 2, -1, -2]), *numbers[place + 1 :]]


@edit(4)
def change_attribute(v, node):
    if not node.attribute:
        return None
    old = v.random.choice(node.attribute)
    value = helper.get_attribute_value(old)
    if old.type == AttributeProto.INT and old.name not in ("to", "num_outputs"):
        (value,) = _other_numbers(v, [value]) if "axis" in old.name or value > 1 else [1 - value]
    elif old.type == AttributeProto.INTS:
        value = _other_numbers(v, value)
    elif old.type == AttributeProto.FLOAT:
        value *= v.random.choice([-1, 3])
    elif old.type == AttributeProto.STRING:
        value = v.random.choice(next((words for words in _WORDS if value.decode() in words), [value]))
    else:
        return None
    old.CopyFrom(helper.make_attribute(old.name, value))
    return f"{old.name}={value}"


@edit(2)
def change_operator(v, node):
    if others := [op for family in _FAMILIES if node.op_type in family for op in family if op != node.op_type]:
        node.op_type = v.random.choice(others)
        return node.op_type
    return None


@edit(1)
def skip_node(v, node):
    del node.input[1:], node.attribute[:]
    node.op_type = "Identity"
    return "Identity"


@edit(3)
def use_elsewhere(v, node):
    if (name := v.random.choice(node.output)) in v.values and name not in v.f.outputs:
        reader = v.random.choice([None, v.f.Neg, v.f.Shape])
        v.f.outputs.append(str(reader(name)) if reader else name)
        return v.f.outputs[-1]
    return None


@edit(2)
def fix_or_feed(v, node):
    """An input becomes a constant, or the reverse."""
    name = node.input[v.operand(node)[0]]
    for source, target in (v.f.feeds, v.f.constants), (v.f.constants, v.f.feeds):
        if name in source:
            target[name] = source.pop(name)
            return name
    return None


@edit(4)
def add_layer(v, node):
    """Behind the node, or behind the first output."""
    node = v.random.choice([node, *(last for last in v.f.nodes if v.f.outputs[0] in last.output)])
    if (y := v.values.get(node.output[0])) is None or y.dtype != np.float32:
        return None
    f, end, x = v.f, len(v.f.nodes), v.f.name("t")
    other = v.random.choice([f.weight, f.weight, f.input])(*_other_shape(v, _along_one_axis(v, y.shape), y.shape))
    v.random.choice(
        [
            lambda: getattr(f, v.random.choice(_FAMILIES[0]))(*v.random.sample([x, other], 2)),
            lambda: getattr(f, v.random.choice(["Add", "Mul"]))(x, other),
            lambda: getattr(f, v.random.choice(_FAMILIES[1]))(x),
            lambda: f.Clip(x, -0.5, 1.0),
            lambda: f.Transpose(x, **{"perm": v.random.sample(range(y.ndim), y.ndim)} if y.ndim else {}),
        ]
    )()
    added = f.nodes.pop(end)
    added.output[0], node.output[0] = node.output[0], x
    f.nodes.insert(f.nodes.index(node) + 1, added)
    return f"{added.op_type} for {added.output[0]}"


@edit(4)
def change_size(v, _):
    """Wherever it occurs."""
    sizes = sorted({size for x in (*v.f.feeds.values(), *v.f.constants.values()) for size in x.shape})
    old, new = v.random.choice(sizes or [1]), v.random.choice([1, 1, 2, 16, 17, *sizes])
    for tensors in v.f.feeds, v.f.constants:
        for name, x in tensors.items():
            if x.dtype == np.int64 and x.ndim < 2 and tensors is v.f.constants:
                tensors[name] = np.where((x == old) & (old > 2), new, x)
            else:
                tensors[name] = resized(x, old, new)
    return None if old == new else f"{old} to {new}"


def resized(x, old, new):
    shape = [new if size == old else size for size in x.shape]
    return x if shape == [*x.shape] or not x.size else np.random.default_rng(shape).choice(x.ravel(), shape)
