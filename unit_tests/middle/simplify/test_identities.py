import math

import pytest

from unit_tests.middle.structure import layers
from unit_tests.support import normal

NUMBERS = {"zero": 0.0, "half": 0.5, "six": 6.0, "i0": [0], "i1": [1], "i2": [2], "i4": [4], "i6": [6]}


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("a = Cast<to=11>(x)  b = Cast<to=1>(a)  y = Abs(b)", ["Abs"]),
        ("a = Cast<to=6>(x)  y = Cast<to=1>(a)", ["Convert", "Convert"]),
        ("c = Less(x, z)  a = Cast<to=7>(c)  y = Cast<to=1>(a)", ["Less", "Convert"]),
        ("a = Neg(x)  b = Neg(a)  y = Abs(b)", ["Abs"]),
        ("a = Abs(x)  y = Neg(a)", ["Abs", "Negative"]),
        ("a = Neg(x)  y = Add(a, z)", ["Subtract"]),
        ("c = Less(x, z)  n = Not(c)  y = Where(n, x, z)", ["Less", "Select"]),
        ("c = Less(x, z)  y = Not(c)", ["Less", "LogicalNot"]),
        ("a = Relu(x)  y = Min(a, six)", ["Clamp"]),
        ("a = Clip(x, zero, half)  y = Relu(a)", ["Clamp"]),
        ("a = Max(x, six)  y = Min(a, half)", ["Maximum", "Minimum"]),
    ],
)
def test_algebra(body, expected):
    assert layers("float[N,4] x, float[N,4] z", body, **NUMBERS) == expected


@pytest.mark.parametrize(("source", "last"), [("ReduceMean(x, i1)", "Multiply"), ("Abs(x)", "Add")])
def test_residual_is_factored_out_of_a_smaller_gate_only(source, last):
    body = f"m = {source}  g = Sigmoid(m)  p = Mul(x, g)  y = Add(x, p)"
    assert layers("float[N,4] x", body, **NUMBERS)[-1] == last


JOINED = "a = MatMul(x, w)  b = Abs(a)  c = Concat<axis=1>(a, b)"  # two parts of width 2


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("a = Slice(x, i0, i1, i0)  y = Slice(a, i1, i4, i1)", ["Slice"]),
        ("a = Slice(x, i1, i4, i1)  y = Slice(a, i1, i2, i1)", ["Slice", "Slice"]),
        (f"{JOINED}  y = Slice(c, i2, i4, i1)", ["MatMul", "Abs"]),
        (f"{JOINED}  y = Slice(c, i1, i4, i1)", ["MatMul", "Abs", "Concat", "Slice"]),
        ("a = Concat<axis=1>(x, z)  y = Concat<axis=-1>(z, a, x)", ["Concat"]),
        ("a = Concat<axis=1>(x, z)  b = Concat<axis=1>(z, x)  y = Concat<axis=0>(a, b)", ["Concat"] * 3),
        ("a, b = Split<axis=1, num_outputs=2>(x)  c = Concat<axis=1>(a, b)  y = Abs(c)", ["Abs"]),
        ("a, b = Split<axis=1, num_outputs=2>(x)  y = Concat<axis=1>(b, a)", ["Split", "Concat"]),
    ],
)
def test_parts(body, expected):
    assert layers("float[N,4] x, float[N,4] z", body, w=normal(4, 2), **NUMBERS) == expected


SPATIAL = [0, 0, 1, 0, 0, 0, 1, 1]


@pytest.mark.parametrize(
    ("before", "pads", "fill", "window", "folds"),
    [
        ("Abs", SPATIAL, 0.0, "Conv<pads=[1,1,0,0]>(p, w)", True),
        ("Abs", SPATIAL, 1.0, "Conv(p, w)", False),
        ("Abs", [1, 0, 1, 0, 0, 0, 1, 1], 0.0, "Conv(p, w)", False),
        ("Abs", [0, 0, -1, 0, 0, 0, 1, 1], 0.0, "Conv(p, w)", False),
        ("Abs", SPATIAL, 0.0, "AveragePool<kernel_shape=[3,3]>(p)", True),
        ("Abs", SPATIAL, 0.0, "AveragePool<kernel_shape=[3,3], pads=[1,1,1,1]>(p)", False),
        ("Neg", SPATIAL, -math.inf, "MaxPool<kernel_shape=[2,2], strides=[2,2]>(p)", True),
        ("Relu", SPATIAL, 0.0, "MaxPool<kernel_shape=[2,2]>(p)", True),
        ("Neg", SPATIAL, 0.0, "MaxPool<kernel_shape=[2,2]>(p)", False),
        ("Relu", SPATIAL, 0.0, "MaxPool<kernel_shape=[1,2]>(p)", False),
    ],
)
def test_pad_folds_into_a_window_that_would_see_the_same(before, pads, fill, window, folds):
    body = f"a = {before}(x)  p = Pad(a, pads, fill)  y = {window}"
    assert ("Pad" not in layers("float[N,2,5,5] x", body, pads=pads, fill=fill, w=normal(3, 2, 3, 3))) == folds
