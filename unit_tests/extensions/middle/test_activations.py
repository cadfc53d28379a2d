import math

import pytest

from unit_tests.middle.structure import layers
from unit_tests.support import normal

NUMBERS = {
    "zero": 0.0, "half": 0.5, "one": 1.0, "three": 3.0, "six": 6.0, "root2": math.sqrt(2),
    "minus_root_half": -math.sqrt(0.5), "cubic": 0.044715, "k": math.sqrt(2 / math.pi), "quick": 1.702,
}  # fmt: skip
ERF = "d = Div(x, root2)  e = Erf(d)  g = Add(e, one)"
TANH = "s = Mul(i, k)  t = Tanh(s)  g = Add(one, t)  h = Mul(half, x)  y = Mul(h, g)"
RAMP = "a = Add(x, three)  c = Clip(a, zero, six)"

SPELLINGS = [
    ("Gelu", f"{ERF}  p = Mul(x, g)  y = Mul(p, half)"),
    ("Gelu", f"{ERF}  p = Mul(half, g)  y = Mul(x, p)"),
    ("Gelu", f"{ERF}  p = Mul(x, half)  y = Mul(g, p)"),
    ("Gelu", "d = Mul(x, minus_root_half)  e = Erf(d)  g = Sub(one, e)  p = Mul(x, half)  y = Mul(p, g)"),
    ("Gelu", f"p = Pow(x, three)  c = Mul(p, cubic)  i = Add(x, c)  {TANH}"),
    ("Gelu", f"p = Mul(x, cubic)  q = Mul(p, x)  c = Add(q, one)  i = Mul(x, c)  {TANH}"),
    ("Swish", "s = Sigmoid(x)  y = Mul(s, x)"),
    ("Swish", "q = Mul(x, quick)  s = Sigmoid(q)  y = Mul(x, s)"),
    ("HSigmoid", f"{RAMP}  y = Div(c, six)"),
    ("HSigmoid", "y = HardSigmoid<alpha=0.16666667>(x)"),
    ("HSwish", f"{RAMP}  p = Mul(x, c)  y = Div(p, six)"),
    ("HSwish", "a = Add(x, three)  r = Relu(a)  c = Min(r, six)  g = Div(c, six)  y = Mul(x, g)"),
    ("HSwish", "g = HardSigmoid<alpha=0.16666667>(x)  y = Mul(x, g)"),
    ("Mish", "s = Softplus(x)  t = Tanh(s)  y = Mul(x, t)"),
    ("Mish", "e = Exp(x)  a = Add(e, one)  s = Log(a)  t = Tanh(s)  y = Mul(x, t)"),
    ("PReLU", "h = Mul(x, half)  y = Max(h, x)"),
]
NEAR_MISSES = [
    ("Gelu", "d = Div(x, quick)  e = Erf(d)  g = Add(e, one)  y = Mul(x, g)"),
    ("Gelu", f"{ERF}  y = Mul(z, g)"),
    ("Gelu", f"{ERF}  p = Mul(x, g)  y = Add(p, e)"),
    ("Gelu", f"p = Pow(x, three)  c = Mul(p, half)  i = Add(x, c)  {TANH}"),
    ("Swish", "s = Sigmoid(z)  y = Mul(s, x)"),
    ("Swish", "a = Add(x, one)  s = Sigmoid(a)  y = Mul(s, x)"),
    ("HSigmoid", "a = Add(x, one)  c = Clip(a, zero, six)  y = Div(c, six)"),
    ("HSigmoid", "y = HardSigmoid(x)"),
    ("HSwish", f"{RAMP}  y = Mul(z, c)"),
    ("Mish", "s = Softplus(z)  t = Tanh(s)  y = Mul(x, t)"),
    ("SoftPlus", "e = Exp(x)  a = Add(e, half)  y = Log(a)"),
    ("PReLU", "h = Mul(x, three)  y = Max(h, x)"),
]


def activation(body, options=None, **weights):
    return layers("float[N,4,L] x, float[N,4,L] z", body, options, **NUMBERS | weights)


@pytest.mark.parametrize(("layer", "body"), SPELLINGS)
def test_every_spelling_is_one_layer(layer, body):
    assert activation(body) == [layer]


@pytest.mark.parametrize(("layer", "body"), NEAR_MISSES)
def test_near_miss_is_not_fused(layer, body):
    assert layer not in activation(body)


def test_other_factors_are_kept():
    assert activation(f"{ERF}  p = Mul(x, z)  y = Mul(p, g)") == ["Gelu", "Multiply", "Multiply"]


def test_slope_of_a_hard_sigmoid_folds_into_a_convolution():
    found = activation("c = Conv(x, w, b)  y = HardSigmoid(c)", w=normal(3, 4, 1), b=normal(3))
    assert found == ["Convolution", "Add", "HSigmoid"]


@pytest.mark.parametrize("mish", ["y = Mish(a)", "p = Softplus(a)  t = Tanh(p)  y = Mul(a, t)"])
def test_mish_after_attention_compiles(mish):
    attention = "k = Transpose<perm=[0,2,1]>(z)  s = MatMul(x, k)  w = Softmax(s)  a = MatMul(w, z)"
    assert "Mish" not in layers("float[N,L,4] x, float[N,L,4] z", f"{attention}  {mish}")
