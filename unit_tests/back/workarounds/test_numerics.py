"""Graphs that the runtime would get wrong."""

import numpy as np
import pytest

from unit_tests.support import check_node, convert, normal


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
