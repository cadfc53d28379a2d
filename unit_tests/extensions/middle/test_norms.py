import pytest

from unit_tests.middle.structure import converted, layers
from unit_tests.support import normal

X = "float[N,L,6] x"
NUMBERS = {"eps": 1e-3, "two": 2.0, "minus_half": -0.5, "last": [-1], "middle": [1]}
NUMBERS |= {"gamma": normal(6), "beta": normal(6, seed=1)}
CENTRED = "m = ReduceMean(x, last)  d = Sub(x, m)"
VARIANCE = f"{CENTRED}  q = Pow(d, two)  v = ReduceMean(q, last)"
ROOT = "e = Add(v, eps)  r = Sqrt(e)"
AFFINE = "s = Mul(n, gamma)  y = Add(s, beta)"
SQUARES = "q = Mul(x, x)  v = ReduceMean(q, last)"


def kernels(ir):
    operations = ir.request.get_compiled_model().get_runtime_model().get_ordered_ops()
    return [operation.get_rt_info()["layerType"].astype(str) for operation in operations]


@pytest.mark.parametrize(
    "body",
    [
        f"{VARIANCE}  {ROOT}  n = Div(d, r)  {AFFINE}",
        f"{VARIANCE}  e = Add(v, eps)  i = Pow(e, minus_half)  n = Mul(i, d)  {AFFINE}",
        f"{VARIANCE}  r = Sqrt(v)  e = Add(r, eps)  s = Mul(gamma, d)  n = Div(s, e)  y = Add(n, beta)",
        f"""{VARIANCE}  {ROOT}  i = Reciprocal(r)  k = Mul(i, gamma)
            a = Mul(x, k)  o = Mul(m, k)  b = Sub(beta, o)  y = Add(a, b)""",
        f"""{CENTRED}  q = Mul(x, x)  a = ReduceMean(q, last)  b = Mul(m, m)  v = Sub(a, b)
            {ROOT}  n = Div(d, r)  {AFFINE}""",
    ],
)
def test_layer_norm_in_every_spelling(body):
    assert layers(X, body, **NUMBERS) == ["MVN", "Multiply", "Add"]


def test_norm_over_an_inner_axis():
    assert layers(X, f"{VARIANCE}  {ROOT}  y = Div(d, r)".replace("last", "middle"), **NUMBERS) == ["MVN"]


@pytest.mark.parametrize(
    "body",
    [
        f"{CENTRED}  q = Pow(d, two)  v = ReduceMean(q, middle)  {ROOT}  y = Div(d, r)",
        f"{CENTRED}  {SQUARES}  {ROOT}  y = Div(d, r)",
        f"{VARIANCE}  {ROOT}  i = Reciprocal(r)  a = Mul(x, i)  o = Mul(v, i)  b = Sub(beta, o)  y = Add(a, b)",
    ],
)
def test_other_statistics_are_no_layer_norm(body):
    assert "MVN" not in layers(X, body, **NUMBERS)


@pytest.mark.parametrize(
    "inverse", [f"{ROOT}  i = Reciprocal(r)", "e = Add(v, eps)  i = Pow(e, minus_half)"], ids=["reciprocal", "power"]
)
@pytest.mark.parametrize("end", ["y = Mul(gamma, n)", "s = Mul(gamma, n)  y = MatMul(s, w)"])
def test_rms_norm_runs_as_one_kernel(inverse, end):
    weights = NUMBERS | {"gamma": normal(16), "w": normal(16, 4)}
    ir = converted("float[N,L,16] x", f"{SQUARES}  {inverse}  n = Mul(x, i)  {end}", **weights)
    assert ir.compute_ops[:6] == ["Power", "ReduceMean", "Add", "Sqrt", "Divide", "Multiply"]
    assert "RMS" in kernels(ir)


def test_rms_norm_keeps_its_scale_for_other_runtimes():
    body = f"{SQUARES}  {ROOT}  n = Div(x, r)  s = Mul(gamma, n)  y = MatMul(s, w)"
    assert layers(X, body, {"target_runtime": "2024.6"}, w=normal(6, 4), **NUMBERS)[-2:] == ["Multiply", "MatMul"]


def test_root_of_another_value_is_not_respelled():
    body = f"{SQUARES}  {ROOT}  i = Reciprocal(r)  a = Abs(x)  y = Mul(a, i)"
    assert "Power" not in layers(X, body, **NUMBERS)


@pytest.mark.parametrize(
    ("groups", "options", "fuses"), [(2, {}, True), (4, {}, False), (2, {"target_runtime": "2022.3"}, False)]
)
def test_group_norm_needs_groups_of_whole_channels_and_a_runtime_that_has_it(groups, options, fuses):
    body = f"g = Reshape(x, to)  i = InstanceNormalization(g, ones, zeros)  h = Shape(x)  n = Reshape(i, h)  {AFFINE}"
    zeros = normal(groups) * 0
    weights = {"to": [0, groups, -1], "ones": zeros + 1, "zeros": zeros}
    found = layers("float[N,6,L,4] x", body, options, gamma=normal(6, 1, 1), beta=normal(6, 1, 1, seed=1), **weights)
    assert (found == ["GroupNormalization"]) == fuses


@pytest.mark.parametrize(("halves", "fuses"), [("n, a", True), ("a, n", False)])
def test_rotary_embedding_runs_as_one_kernel(halves, fuses):
    body = f"""a = Slice(x, i0, i4, i3)  b = Slice(x, i4, end, i3)  n = Neg(b)  t = Concat<axis=3>({halves})
        p = Mul(x, cos)  q = Mul(t, sin)  y = Add(p, q)"""
    inputs = "float[N,2,L,8] x, float[1,1,L,8] cos, float[1,1,L,8] sin"
    assert ("RoPE" in kernels(converted(inputs, body, i0=[0], i3=[3], i4=[4], end=[2**63 - 1]))) == fuses
