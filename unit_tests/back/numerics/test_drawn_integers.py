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


def drawn(seed):
    """Nodes, feeds, constants and the result, which ends in a way that fits 32 bits."""
    draw = random.Random(seed)
    dtype = np.dtype(draw.choice(["i8", "i8", "i8", "i4"]))
    given = [draw.choice([dtype, dtype, np.dtype("i4"), np.dtype("u1")]) for _ in range(2)]
    feeds = {
        f"x{n}": whole(min(draw.choice([7, 17, 30, 45]), 8 * own.itemsize - 1), *SHAPE, seed=seed + n, dtype=own)
        for n, own in enumerate(given)
    }
    nodes = [f"v{n} = Cast<to={7 if dtype == 'i8' else 6}>(x{n})" for n in range(2)]
    values = {f"v{n}": x.astype(dtype) for n, x in enumerate(feeds.values())}
    constants = {"along": np.int64(1), "last": [-1], "first": [0], "p": dtype.type(1_000_003)}
    for n in range(2, draw.randint(3, 7)):
        a, b = f"v{n - 1}", draw.choice([*values])
        if (kind := draw.random()) < 0.25:
            text, function = draw.choice([*UNARY.items()])
            text, result = text.format(a), function(values[a])
        elif kind < 0.35:
            nodes.append(f"c{n} = Less({a}, {b})")
            text, result = f"Where(c{n}, v0, {a})", np.where(values[a] < values[b], values["v0"], values[a])
        else:
            op, function = draw.choice([*BINARY.items()])
            other = values[b]
            if kind < 0.7 or (op[:3] in ("Div", "Mod") and (abs(other) <= 1).any()):
                constants[b := f"k{n}"] = other = np.int64(draw.choice(NUMBERS)).astype(dtype)
            text, result = f"{op}({a}, {b})", function(values[a], other)
        nodes.append(f"v{n} = {text}")
        values[f"v{n}"] = result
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
