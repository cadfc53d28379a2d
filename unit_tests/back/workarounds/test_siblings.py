"""Other graphs than the one in a quirk's own case, on which the runtime has the same fault."""

import numpy as np
import pytest

from unit_tests.quantized import codes
from unit_tests.support import convert, normal, positive


def test_a_reader_of_the_shape_does_not_keep_a_constant_out_of_a_reduction():
    text = "g (float[2,4,5] x) => (y, s) { m = ReduceMean(x, axes)  y = Add(m, k)  s = Shape(m) }"
    convert(text, axes=[-1], k=normal(4, 1)).assert_matches_reference()


def test_a_factor_stretches_the_channels_of_an_l2_norm():
    text = """g (float[2,c,5] x) => (y) {
        p = Pow(x, two)  s = ReduceSum(p, axes)  m = Max(s, least)  r = Sqrt(m)  n = Div(x, r)  y = Mul(n, k) }"""
    convert(text, two=np.float32(2), axes=[1], least=np.float32(0.01), k=normal(4, 1)).assert_matches_reference(c=1)


def test_a_convolution_of_a_part_is_joined_with_an_input():
    text = """g (float[1,4,5,5] x, float[1,2,5,5] z) => (y, b) {
        a, b = Split<axis=1, num_outputs=2>(x)  c = Conv(a, w)  y = Concat<axis=1>(c, z) }"""
    convert(text, w=normal(3, 2, 1, 1)).assert_matches_reference()


def test_convolutions_of_the_parts_of_a_second_part():
    text = """g (float[1,8,5,5] x) => (y, first) {
        first, second = Split<axis=1, num_outputs=2>(x)  a, b = Split<axis=1, num_outputs=2>(second)
        c = Conv(a, v)  d = Conv(b, w)  y = Concat<axis=1>(c, d) }"""
    convert(text, v=normal(3, 2, 1, 1), w=normal(3, 2, 1, 1, seed=1)).assert_matches_reference()


def test_computed_slopes_in_a_branch():
    text = """g (float[4,4] x, float[4,4] s, bool c) => (y) {
        y = If<then_branch = t () => (a) { k = Neg(s)  a = PRelu(x, k) },
            else_branch = e () => (b) { b = Abs(x) }>(c) }"""
    convert(text).assert_matches_reference({"c": np.array(True)})


def test_one_matrix_meets_a_stack_of_packed_weights():
    text = "g (float[n,5,16] x) => (y) { w = DequantizeLinear<axis=2>(codes, scales)  y = MatMul(x, w) }"
    convert(text, codes=codes(np.int8, 3, 16, 16), scales=positive(16) / 100).assert_matches_reference(n=1, atol=1e-4)


def test_transposed_filters_with_a_dynamic_number_of_inputs():
    convert("g (float[1,4,5] x, float[n,2,3] w) => (y) { y = ConvTranspose(x, w) }").assert_matches_reference(n=4)


@pytest.mark.parametrize(("op", "width", "angles"), [("Div", "n", "n"), ("Mul", 8, "one")])
def test_a_rotation_of_dynamic_width(op, width, angles):
    text = f"""g (float[2,3,5,{width}] x, float[1,1,5,{angles}] cos, float[1,1,5,{angles}] sin) => (y) {{
        a = Slice(x, start, half, axes)  b = Slice(x, half, end, axes)  n = Neg(b)  r = Concat<axis=-1>(n, a)
        p = Mul(x, cos)  q = {op}(r, sin)  y = Add(p, q) }}"""
    convert(text, start=[0], half=[4], end=[2**63 - 1], axes=[3]).assert_matches_reference(n=8, one=1)


@pytest.mark.parametrize(
    "layers",
    [
        "row = Softmax(x)",
        "e = Exp(x)  sums = ReduceSum(e, last)  row = Div(e, sums)",
        "v = Reshape(x, flat)  u = Neg(v)  row = MatMul(v, u)",
        "v = Reshape(x, shape)  row = InstanceNormalization(v, k, k)",
        "v = Reshape(x, shape)  row = PRelu(v, k)",
    ],
)
def test_each_iteration_sees_the_same_captured_value(layers):
    text = f"""g (float[2,16] x) => (rows) {{
        rows = Loop<body = b (int64 i, bool c) => (bool d, row) {{ d = Identity(c)  {layers} }}>(n, "") }}"""
    convert(text, n=np.array(3), shape=[2, 4, 4], flat=[32], last=[-1], k=normal(4)).assert_matches_reference()


def test_a_growing_value_is_dropped_beside_an_output_that_gains_an_axis():
    text = """g (float[2] x) => (y) {
        grown, sums = Loop<body = b (int64 i, bool c, float[?] s) => (bool d, t, sum) {
            d = Identity(c)  t = Concat<axis=0>(s, x)  sum = ReduceSum<keepdims=0>(t) }>(n, "", x)
        y = Unsqueeze(sums, axes) }"""
    convert(text, n=np.array(3), axes=[0]).assert_matches_reference()


def test_an_output_keeps_its_name_beside_its_conversion():
    convert("g (float[4] x) => (y, h) { h = Cast<to=10>(x)  y = Cast<to=1>(h) }").assert_matches_reference()


def test_a_factor_by_channel_follows_a_product_in_a_branch():
    text = """g (float[3,3,3,3] x, bool c) => (y) {
        y = If<then_branch = t () => (a) { p = MatMul(x, w)  a = Mul(p, k) },
            else_branch = e () => (b) { b = Abs(x) }>(c) }"""
    convert(text, w=normal(3, 3), k=normal(3, 1, 1)).assert_matches_reference({"c": np.array(True)})


def test_a_function_of_packed_weights_is_read_both_ways():
    text = """g (float[3,4] x) => (y, z) {
        d = DequantizeLinear(codes, scales)  w = Tanh(d)  t = Transpose(w)  y = MatMul(x, w)  z = MatMul(x, t) }"""
    convert(text, codes=codes(np.int8, 4, 4), scales=positive(4) / 100).assert_matches_reference()


def test_the_first_part_of_a_gate_keeps_its_strides():
    text = """g (float[1,8,6,6] x) => (y) { a, b = Split<axis=1, num_outputs=2>(x)  s = Sigmoid(b)  g = Mul(a, s)
        y = Conv<strides=[2,2]>(g, w) }"""
    convert(text, w=normal(3, 4, 1, 1)).assert_matches_reference()


def test_a_remainder_by_a_constant_of_a_higher_rank():
    text = "g (int32[2,3] x) => (y) { t = Transpose(x)  y = Mod(t, k) }"
    convert(text, k=np.int32([[[2]]])).assert_matches_reference({"x": np.int32([[1, 2, 3], [4, 5, 7]])})


def test_a_bias_restores_the_axis_that_a_vector_lacks():
    text = "g (float[4] x) => (y) { p = MatMul(x, w)  a = Add(p, b)  y = Mul(a, k) }"
    convert(text, w=normal(4, 3), b=normal(1, 3), k=normal(2, 1)).assert_matches_reference()


def test_a_constant_stretches_a_dynamic_axis_that_an_earlier_operand_has_fixed():
    text = "g (float[1,3,4,4] x, float[N,3,1,1] w) => (y) { c = Conv(x, w)  a = Add(c, b)  y = Mul(a, k) }"
    convert(text, b=normal(4, 1, 1), k=normal(4, 1, 1, seed=1)).assert_matches_reference(N=1)


def test_a_captured_value_is_joined_and_then_overwritten():
    text = """g (float[2,16] x, float[2,16] z) => (rows) { rows = Loop<body = b (int64 i, bool c) => (bool d, row) {
        d = Identity(c)  both = Concat<axis=0>(x, z)  row = Softmax(both) }>(n, "") }"""
    convert(text, n=np.array(3)).assert_matches_reference()


@pytest.mark.parametrize(
    "layers",
    [
        "s = Mish(x)  n = Neg(s)  y = Log(n)",
        "s = Softplus(x)  t = Tanh(s)  y = Log(t)",
        "s = Softplus(x)  y = Greater(s, zero)",
        "s = Softplus(x)  y = Sign(s)",
        "s = Softplus(x)  t = MatMul(s, w)  y = Log(t)",
        "s = Softplus(x)  t = Tile(s, twice)  y = Log(t)",
    ],
)
def test_the_tail_of_softplus_is_magnified(layers):
    ir = convert(f"g (float[1,4] x) => (y) {{ {layers} }}", zero=np.float32(0), w=positive(4, 2), twice=[2, 1])
    ir.assert_matches_reference({"x": np.float32([[-30, -25, -20, -18]])})


def test_attention_of_matrices_over_any_number_of_keys():
    text = (
        "g (float[4,4] q, float[n,4] d) => (y) { t = Transpose(d)  s = MatMul(q, t)  p = Softmax(s)  y = MatMul(p, d) }"
    )
    ir = convert(text)
    for keys in (3, 0, 2):
        ir.assert_matches_reference({"d": normal(keys, 4)})


def test_a_dynamic_term_may_be_smaller_than_a_fixed_convolution():
    text = "g (float[2,4,5,6] x, float[?,4,?,?] z) => (y) { c = Conv(x, w)  y = Add(c, z) }"
    convert(text, w=normal(4, 4, 4, 2)).assert_matches_reference({"z": normal(1, 4, 1, 1)})
