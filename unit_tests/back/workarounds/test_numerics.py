"""Graphs that the runtime would get wrong, and models that need more than its 32 bits."""

import numpy as np
import pytest

from mo.core.errors import UnsupportedError
from unit_tests.support import assert_same, check_node, convert, normal

INT64_MAX, INT64_MIN = np.int64(2**63 - 1), np.int64(-(2**63))


@pytest.mark.parametrize(("op", "sign"), [("ReduceMax", -1), ("ReduceMin", 1)])
def test_an_infinite_extreme_stays_infinite_and_the_last_finite_one_finite(op, sign):
    x = np.float32([[np.inf, np.inf], [np.inf, np.finfo("float32").max], [np.inf, 3]]) * sign
    check_node(op, [x], opset=13, axes=[1], rtol=0, atol=0)


def test_a_maximum_that_is_only_computed_with_costs_nothing_more():
    ir = convert("g (float[2,3] x) => (float[2,3] y) { m = ReduceMax<axes=[1]>(x)  y = Sub(x, m) }", 13)
    assert ir.compute_ops == ["ReduceMax", "Subtract"]


@pytest.mark.parametrize("last", ["Div(n, k)", "Div(k, n)", "Sub(n, k)"])
def test_integer_arithmetic_after_a_reduction_of_sizes(last):
    text = f"g (float[A,B] x) => (int64[1] y) {{ s = Shape(x)  n = ReduceProd(s)  y = {last} }}"
    convert(text, k=np.int64(9)).assert_matches_reference(A=2, B=4).assert_matches_reference(A=5, B=7)


def test_integer_arithmetic_after_a_sum_over_a_middle_axis():
    text = "g (int32[2,2,3] x) => (int32[2,1,3] y) { s = ReduceSum<axes=[1]>(x)  y = Sub(s, one) }"
    convert(text, 11, one=np.int32(1)).assert_matches_reference()


@pytest.mark.parametrize(("axis", "keep", "shape"), [(2, 1, (3, 1)), (2, 0, (3,)), (0, 1, (3, 1)), (0, 0, (3, 1))])
def test_a_bias_after_a_reduction_of_rank_three(axis, keep, shape):
    text = f"""g (float[1,3,4] x) => (float[{",".join("?" * (2 + keep))}] y) {{
        s = ReduceL2<axes=[{axis}], keepdims={keep}>(x)  y = Add(s, bias)
    }}"""
    convert(text, 13, bias=normal(*shape)).assert_matches_reference()


def test_slopes_by_channel_after_a_product():
    text = "g (float[N,3,2,3] x) => (float[N,3,2,3] y) { p = MatMul(x, w)  y = PRelu(p, slopes) }"
    convert(text, w=normal(3, 3), slopes=normal(3, 1, 1)).assert_matches_reference()


@pytest.mark.parametrize("shape", [(6,), (2, 6), (1, 2, 6), (3, 2, 6)])
def test_dynamic_data_broadcasts_to_a_stack_of_weights(shape):
    check_node("MatMul", [normal(*shape), normal(3, 6, 2)], constant=[1], dynamic=True)


def test_a_batched_gather_with_a_batch_of_one():
    check_node("ReverseSequence", [np.int32([[1, 2, 3, 4]]), np.int64([3])], batch_axis=0, time_axis=1)


def test_the_absolute_value_of_a_negative_multiple_of_a_size():
    text = """g (float[N] x) => (float[2] y) {
        s = Shape(x)  f = Cast<to=1>(s)  n = Sub(f, one)  p = Mul(n, k)  y = Abs(p)
    }"""
    convert(text, one=np.float32(1), k=np.float32([-0.5, -2])).assert_matches_reference(N=5)


SENTINELS = {
    "a bound of a slice": ("y = Slice(x, one, most)", {}),
    "a bound that is chosen": ("s = Shape(x)  c = Greater(s, one)  e = Where(c, most, s)  y = Slice(x, one, e)", {}),
    "a minimum": ("y = Min(x, most)", {}),
    "a clip": ("y = Clip(x, low, high)", {"low": INT64_MIN, "high": INT64_MAX}),
    "a comparison": ("c = Less(x, most)  y = Where(c, x, one)", {}),
}


def integer_model(body, options=None, **weights):
    weights = {"one": np.int64([1]), "most": np.int64([INT64_MAX])} | weights
    return convert(f"g (int64[N] x) => (int64[?] y) {{ {body} }}", options=options, **weights)


@pytest.mark.parametrize(("body", "weights"), SENTINELS.values(), ids=SENTINELS)
def test_a_sentinel_is_right_without_a_warning(body, weights):
    ir = integer_model(body, {"strict": True}, **weights)
    ir.assert_matches_reference({"x": np.int64([-(2**31) + 1, 7, 2**31 - 2])})
    assert ir.ir.warnings == []


def test_a_sentinel_among_the_inputs_bounds_a_slice():
    check_node("Slice", [normal(4, 5), *np.int64([[1, -1], [INT64_MAX, INT64_MIN], [0, 1], [1, -2]])])


RISKS = {
    "a sum": ("[risky] y = Add(x, k)", 2**40, "saturates"),
    "a chosen value": ("c = Less(x, one)  [risky] y = Where(c, k, x)", INT64_MAX, "saturates"),
    "a hash": ("[risky] y = Mul(x, k)", 1_000_003, "may well exceed"),
    "a long total": ("t = Add(x, k)  [risky] y = ReduceSum(t)", 2**25 + 1, r"exceed 2\*\*24"),
    "a slice backwards": ("n = Neg(one)  [risky] y = Slice(x, one, k, n, n)", INT64_MAX, "backwards"),
    "doubles": ("d = Cast<to=11>(x)  [risky] r = Sqrt(d)  f = Cast<to=1>(r)  y = Cast<to=7>(f)", 0, "f64 in f32"),
}


@pytest.mark.parametrize(("body", "number", "words"), RISKS.values(), ids=RISKS)
def test_a_risk_is_a_warning_by_node_and_with_strict_a_refusal(body, number, words):
    (warning,) = integer_model(body, k=np.int64([number])).ir.warnings
    assert warning.startswith("Node 'risky'")
    with pytest.raises(UnsupportedError, match=f"{words}.*'risky'"):
        integer_model(body, {"strict": True}, k=np.int64([number]))


def test_sizes_in_doubles_are_no_risk():
    body = "s = Shape(x)  d = Cast<to=11>(s)  h = Mul(d, half)  f = Floor(h)  y = Cast<to=7>(f)"
    ir = integer_model(body, {"strict": True}, half=np.float64(0.5))
    assert_same(ir.run({"x": np.arange(7)}), [np.int64([3])])


@pytest.mark.parametrize("first", ["2", "N"])
@pytest.mark.parametrize("keep", [0, 1])
@pytest.mark.parametrize("view", ["Unsqueeze(x, at)", "Reshape(x, to)"])
@pytest.mark.parametrize("axes", [[0, 1], [0, 4], [1], [-1]])
def test_a_reduction_keeps_an_added_axis_in_its_place(first, keep, view, axes):
    text = f"g (float[{first},3,4,6] x) => (y) {{ u = {view}  y = ReduceMean <keepdims = {keep}> (u, axes) }}"
    convert(text, at=[3], to=[0, 3, 4, 1, 6], axes=axes).assert_matches_reference()


@pytest.mark.parametrize("test", ["IsNaN", "IsInf"])
def test_a_test_for_special_values_leaves_its_operand_to_other_users(test):
    ir = convert(f"g (float[4] a, float[4] b) => (float[4] y) {{ x = Add(a, b)  c = {test}(x)  y = Where(c, b, x) }}")
    feeds = {"a": np.float32([1, np.nan, np.inf, -4]), "b": np.float32([5, 6, 7, 8])}
    expected = [6, 6, np.inf, 4] if test == "IsNaN" else [6, np.nan, 7, 4]
    np.testing.assert_array_equal(ir.run(feeds)[0], expected)
    assert test not in ir.compute_ops  # only processors without AVX-512 show the fault


@pytest.mark.parametrize("size", ["2", "N"])
@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("r = Equal(h, k)", [1, 0]),
        ("r = Add(h, k)", [-np.inf, -np.inf]),
        ("c = Less(x, zero)  r = Where(c, h, k)", [-np.inf, -np.inf]),
        ("r = Pad(h, pads, k)", [-np.inf, 3, -np.inf]),
        ("s = Shape(h)  e = Expand(k, s)  r = Concat<axis=0>(h, e)", [-np.inf, 3, -np.inf, -np.inf]),
    ],
)
def test_an_infinite_bfloat16_constant_stays_infinite(size, body, expected):
    text = f"g (float[{size}] x) => (y) {{ h = Cast<to=16>(x)  k = Cast<to=16>(low)  {body}  y = Cast<to=1>(r) }}"
    ir = convert(text, 20, low=np.float32(-np.inf), zero=np.float32(0), pads=[0, 1])
    np.testing.assert_array_equal(ir.run({"x": np.float32([-np.inf, 3])})[0], expected)
    stored = {layer.find("data").get("element_type") for layer in ir.layers("Const")}
    assert "bf16" not in stored  # only processors without AVX-512 show the fault
