"""Sizes past 2**24, as twenty minutes of audio have."""

import numpy as np
import pytest

from unit_tests.back.numerics.models import check, converted

LENGTH = 2**24 + 2**22 + 3
NUMBERS = {"one": 1, "four": 4, "hop": 160, "rate": 16000, "milli": 1000, "window": 400, "near": LENGTH + 1}
CONSTANTS = {name: np.int64([number]) for name, number in (NUMBERS | {"most": 2**63 - 1}).items()}


@pytest.mark.parametrize(
    ("nodes", "expected"),
    [
        ("y = Div(n, four)", LENGTH // 4),
        ("y = Mod(n, hop)", LENGTH % 160),
        ("s = Sub(window, n); y = Div(s, four)", -((LENGTH - 400) // 4)),
        ("m = Mul(n, milli); q = Div(m, rate); y = Add(q, one)", LENGTH // 16 + 1),
        ("k = Shape(z); y = Mod(n, k)", LENGTH % 7),
        ("y = Less(n, near)", True),
        ("y = Less(n, most)", True),
        ("c = Greater(n, one); e = Where(c, most, hop); s = Slice(x, four, e); y = Shape(s)", LENGTH - 4),
        ("k = Shape(z); c = Concat<axis=0>(n, k); y = ReduceMax(c)", LENGTH),
        ("c = Cast<to=9>(x); i = Cast<to=7>(c); y = ReduceSum(i)", LENGTH),
        ("s = Slice(x, start, n); y = Shape(s)", 2),
    ],
)
def test_arithmetic_on_a_long_size(nodes, expected):
    feeds = {"x": np.ones(LENGTH, "u1"), "z": np.zeros(7, "u1"), "start": np.int64([LENGTH - 2])}
    check(f"n = Shape(x); {nodes}", feeds, dynamic=True, expected=np.array([expected]), **CONSTANTS)


def test_a_count_over_a_long_fixed_size():
    nodes = "i = Cast<to=7>(x); y = ReduceSum(i)"
    check(nodes, {"x": np.ones(LENGTH, bool)}, expected=np.int64([LENGTH]))


def test_a_size_beside_many_features_is_short():
    nodes = "p = MatMul(x, w); n = Shape<end=1>(x); q = Div(n, hop); both = Concat<axis=0>(q, one); y = Tile(p, both)"
    ir = converted(nodes, {"x": np.ones((3, 2), "f4")}, dynamic=True, w=np.ones((2, 256), "f4"), **CONSTANTS)
    assert ir.compute_ops.count("Divide") == 1


def test_the_runtime_still_follows_a_divided_size():
    nodes = "n = Shape(x); q = Div(n, four); y = ConstantOfShape(q)"
    model = converted(nodes, {"x": np.ones(8, "f4")}, dynamic=True, **CONSTANTS).read()
    model.reshape({"x": [(2**22, 2**25)]})
    model.reshape({"x": [50]})
    assert list(model.output().shape) == [12]


def test_a_long_size_stops_a_rounding_in_f64():
    nodes = "n = Shape(x); f = Cast<to=11>(n); q = Div(f, seven); up = Ceil(q); y = Cast<to=7>(up)"
    ir = check(nodes, {"x": np.ones(21, "u1")}, dynamic=True, seven=np.float64(7))
    ir.assert_stops({"x": np.ones(LENGTH, "u1")})
