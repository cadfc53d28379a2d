"""Seeded integer expressions, against NumPy. `MO_EXAMPLES` draws more of them."""

import os
import random

import numpy as np
import pytest

from unit_tests.back.numerics.models import check, whole

SHAPE = (4, 9)
NUMBERS = [1, 3, -7, 255, 1000, 36313, 65537, 2**24 + 1, 2**31 - 1, -(2**31), 2654435761, 1_700_000_000_123]


def toward_zero(a, b):
    return (a - np.fmod(a, b)) // b


BINARY = {
    "Add": np.add, "Sub": np.subtract, "Mul": np.multiply, "Min": np.minimum, "Max": np.maximum,
    "BitwiseXor": np.bitwise_xor, "BitwiseAnd": np.bitwise_and, "BitwiseOr": np.bitwise_or,
    "Div": toward_zero, "Mod": np.mod, "Mod<fmod=1>": np.fmod,
}  # fmt: skip
UNARY = {
    "Neg({})": np.negative,
    "Abs({})": np.abs,
    "Sign({})": np.sign,
    "BitwiseNot({})": np.invert,
    "CumSum({}, along)": lambda x: x.cumsum(1, x.dtype),
    "ReduceSum({}, last)": lambda x: x.sum(1, x.dtype, keepdims=True),
    "ReduceMax({}, last)": lambda x: x.max(1, keepdims=True),
    "ReduceMin({}, first)": lambda x: x.min(0, keepdims=True),
}


def drawn_step(draw, n, values, constants):
    """The nodes that give the next value, and that value."""
    a, b, dtype = f"v{n - 1}", draw.choice([*values]), constants["p"].dtype
    if (kind := draw.random()) < 0.25:
        text, function = draw.choice([*UNARY.items()])
        return f"{{}} = {text.format(a)}", function
    if kind < 0.35:
        b, first = "v0" if b == a else b, values["v0"]
        return f"c{n} = Less({a}, {b})  {{}} = Where(c{n}, v0, {a})", lambda x: np.where(x < values[b], first, x)
    op, function = draw.choice([*BINARY.items()])
    other = values[b]
    if kind < 0.7 or b == a or (op[:3] in ("Div", "Mod") and (abs(other) <= 1).any()):
        constants[b := f"k{n}"] = other = np.int64(draw.choice(NUMBERS)).astype(dtype)
    return f"{{}} = {op}({a}, {b})", lambda x: function(x, other)


def in_some_body(draw, n, text, function, x):
    """The step as it is, in a branch, or repeated in a loop."""
    a, kind = f"v{n - 1}", draw.random()
    if kind < 0.6 or function(x).shape != x.shape:
        return text.format(f"v{n}"), function(x)
    if kind < 0.8:
        then, otherwise = f"t () => (t{n}) {{ {text.format(f't{n}')} }}", f"e () => (e{n}) {{ e{n} = Neg({a}) }}"
        return f"v{n} = If<then_branch = {then}, else_branch = {otherwise}>(flag)", function(x)
    step = text.format(f"r{n}").replace(a, f"h{n}")
    head = f"l (int64 i{n}, bool go{n}, {'int64' if x.dtype == 'i8' else 'int32'}[?,?] h{n}) => (on{n}, r{n})"
    loop = f"v{n} = Loop<body = {head} {{ on{n} = Identity(go{n})  {step} }}>(three, flag, {a})"
    return loop, function(function(function(x)))


def drawn(seed):
    """Nodes, feeds, constants and the result, which ends in a way that fits 32 bits."""
    draw = random.Random(seed)
    dtype = np.dtype(draw.choice(["i8", "i8", "i8", "i4"]))
    given = [np.dtype(draw.choice([dtype, dtype, "i4", "u1", "f4" if dtype == "i8" else dtype])) for _ in range(2)]
    feeds = {"flag": True}
    for n, own in enumerate(given):
        bits = min(draw.choice([7, 17, 30, 45]), 45 if own == "f4" else 8 * own.itemsize - 1)
        x = whole(bits, *SHAPE, seed=seed + n, dtype="i8" if own == "f4" else own)
        feeds[f"x{n}"] = x.astype(own) * np.float32(0.75) if own == "f4" else x
    nodes = [f"v{n} = Cast<to={7 if dtype == 'i8' else 6}>(x{n})" for n in range(2)]
    values = {f"v{n}": feeds[f"x{n}"].astype(dtype) for n in range(2)}
    constants = {"along": np.int64(1), "last": [-1], "first": [0], "three": np.int64(3), "p": dtype.type(1_000_003)}
    for n in range(2, draw.randint(3, 7)):
        text, values[f"v{n}"] = in_some_body(draw, n, *drawn_step(draw, n, values, constants), values[f"v{n - 1}"])
        nodes.append(text)
    last, x = [*values.items()][-1]
    end, expected = draw.choice(
        [
            (f"Mod({last}, p)", x % constants["p"]),
            (f"Greater({last}, v1)", x > values["v1"]),
            (f"Cast<to=1>({last})", x.astype("f4")),
            (f"Cast<to=6>({last})", x.astype("i4")),
        ]
    )
    return "; ".join([*nodes, f"y = {end}"]), feeds, constants, expected


@pytest.mark.parametrize("seed", range(int(os.environ.get("MO_EXAMPLES", "12"))))
def test_a_drawn_expression(seed):
    with np.errstate(over="ignore"):
        nodes, feeds, constants, expected = drawn(seed)
    check(nodes, feeds, expected=expected, dynamic=seed % 2 == 1, rtol=1e-6, **constants)
