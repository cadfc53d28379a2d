"""The runtime's rewrites: other forms of the faults in quirks/cases, and the true patterns, which must pay nothing."""

import numpy as np
import pytest

from unit_tests.quantized import codes, executed
from unit_tests.support import EXACT, convert, core, normal

CONSTANTS = {
    "point": normal(4, 4, 1, 1),
    "other": normal(4, 4, 1, 1, seed=1),
    "half": normal(3, 2, 1, 1),
    "wide": normal(4, 4, 3, 3) / 6,
    "grey": normal(1, 4, 1, 1),
    "channels": normal(4, 1, 1),
    "batches": np.full((3, 1, 1, 1), 0.5, "f"),
    "raising": normal(1, 1, 1, 1, 1),
    "vector": normal(4),
    "square": normal(4, 4),
    "one": np.float32(1),
    "two": np.float32(2),
    "twelve": normal(2, 12, 1, 1),
    "order": [2, 1, 0, 3],
    "cycle": [2, 0, 3, 1],
    "twice": [3, -1, 0, 1],
    "thrice": [1, 3, 1, 1],
    "shift": [0, 1, 0, 0, 0, -1, 0, 0],
    "axis": 1,
    "at": [0],
    "by": [1],
    "mid": [2],
    "end": [4],
}
SPLIT = "a, b = Split<axis=1, num_outputs=2>(x)"
SLICES = "a = Slice(x, at, mid, by)  b = Slice(x, mid, end, by)"
POOLED = "c = Conv(x, wide)  p = MaxPool<kernel_shape=[2,2]>(c)"

LOOKALIKES = [
    "r = Relu(x)  c = Conv<pads=[1,0,0,1]>(r, point)  t = Tanh(c)  y = Conv<strides=[2,2]>(t, other)",
    f"{SLICES}  r = Relu(b)  c = Conv<strides=[2,2]>(r, half)  m = ReduceSum(a)  y = Add(c, m)",
    f"{SLICES}  c = Conv(a, half)  d = Conv(b, half)  y = Concat<axis=2>(c, d)",
    "m = ReduceSum(x, by)  d = Div(m, channels)  y = ConvTranspose(d, wide)",
    "c = Conv(x, point)  g = Conv(x, grey)  y = Add(c, g)",
    f"{POOLED}  t = Tanh(p)  y = Abs(t)",
    f"{POOLED}  y = LeakyRelu<alpha=-0.5>(p)",
    f"{POOLED}  f = Flatten(p)  y = HardSwish(f)",
    f"{POOLED}  k = Neg(two)  m = Mul(p, k)  y = Max(m, p)",
    "s = MatMul(x, x)  w = Softmax(s)  a = MatMul(w, square)  u = Unsqueeze(x, at)  y = Add(a, u)",
    "a = Relu(x)  n = Neg(x)  b = Relu(n)  c = Mul(b, batches)  y = Sub(a, c)",
    "m = Mul(x, batches)  s = Sigmoid(m)  y = Mul(x, s)",
    "m = Mul(x, vector)  n = Neg(m)  e = Exp(n)  d = Add(e, one)  y = Div(x, d)",
    "o = Gather<axis=1>(x, order)  p = PRelu(o, channels)  y = Conv(p, point)",
    "o = Gather<axis=1>(x, order)  p = Pad(o, shift)  y = Conv(p, point)",
    "o = Gather<axis=1>(x, cycle)  r = Relu(o)  y = Conv(r, point)",
    "o = Gather<axis=1>(x, twice)  r = Relu(o)  y = Conv(r, point)",
    "t = Tile(x, thrice)  p = Tanh(t)  q = CumSum(p, axis)  a, b, c = Split<axis=1, num_outputs=3>(q)"
    "  o = Concat<axis=1>(c, a, b)  y = Conv(o, twelve)",
    "m = Mul(x, raising)  y = Max(x, m)",
    "m = ReduceMean<keepdims=0>(x, mid)  d = Sub(x, m)  p = Pow(d, two)  v = ReduceMean(p, mid)  e = Add(v, one)"
    "  r = Sqrt(e)  y = Div(d, r)",
    "p = MatMul(vector, x)  y = Add(p, channels)",
    "p = MatMul(x, vector)  y = ReduceMax(p, mid)",
    "u = Unsqueeze(x, by)  p = MatMul(u, u)  y = PRelu(p, vector)",
    "t = Transpose(square)  p = MatMul(x, square)  y = MatMul(p, t)",
]

TRUE_PATTERNS = [
    "r = Relu(x)  y = Conv<strides=[2,2]>(r, point)",
    f"{SPLIT}  c = Conv(a, half)  d = Conv(b, half)  y = Concat<axis=1>(c, d)",
    f"{POOLED}  y = Relu(p)",
    "c = Conv(x, point)  r = Relu(x)  y = Add(c, r)",
    "a = Relu(x)  n = Neg(x)  b = Relu(n)  c = Mul(b, vector)  y = Sub(a, c)",
    "o = Gather<axis=1>(x, order)  r = Relu(o)  y = Conv(r, point)",
    "e = Exp(x)  s = ReduceSum(e, mid)  y = Div(e, s)",
    "r = Relu(x)  s = MatMul(r, r)  w = Softmax(s)  a = MatMul(w, r)  m = Mul(a, channels)  y = MatMul(m, square)",
    "s = Softplus(x)  y = Mul(s, channels)",
    "d = Sub(one, x)  y = Mul(d, two)",
]


def converted(body, sizes="1,4,4,4"):
    return convert(f"g (float[{sizes}] x) => (y) {{ {body} }}", **CONSTANTS)


@pytest.mark.parametrize("sizes", ["1,4,4,4", "N,4,H,4"])
@pytest.mark.parametrize("body", LOOKALIKES)
def test_a_lookalike_keeps_its_meaning(body, sizes):
    converted(body, sizes).assert_matches_reference(atol=1e-4, N=1, H=4)


@pytest.mark.parametrize("body", TRUE_PATTERNS)
def test_a_true_pattern_gets_no_more_layers(body):
    assert len(converted(body).assert_matches_reference(atol=1e-4).compute_ops) <= body.count(" = ")


def test_a_fence_is_gone_when_the_model_runs():
    ir = converted("m = Mul(x, vector)  y = Conv(m, wide)")
    assert ir.compute_ops.count("Convert") == 2
    assert "Convert" not in {kind for kind, _ in executed(ir)}


@pytest.mark.parametrize("fp16", [False, True])
def test_equal_weights_under_two_names_are_read_both_ways(fp16):
    w = np.float32(np.float16(normal(160, 160) / 12))
    text = "g (float[3,160] x) => (y) { p = MatMul(x, w)  y = Gemm<transB=1>(p, same) }"
    convert(text, options={"compress_to_fp16": fp16}, w=w, same=w.copy()).assert_matches_reference(atol=1e-4)


def test_quantized_weights_are_read_both_ways():
    text = "g (float[3,32] x) => (y) { w = DequantizeLinear(q, scale)  p = MatMul(x, w)  y = Gemm<transB=1>(p, w) }"
    convert(text, q=codes(np.int8, 32, 32), scale=np.float32(0.002)).assert_matches_reference(atol=1e-4)


def test_integers_that_are_all_alike_still_follow_a_new_input_size():
    model = convert("g (int64[2] x) => (y) { low = Min(x, at)  y = Max(low, by) }", **CONSTANTS).read()
    model.reshape([3])
    assert core().compile_model(model, "CPU", EXACT)(np.int64([5, -5, 0]))[0].tolist() == [1, 1, 1]


@pytest.mark.parametrize("left", ["a = Neg(z)", "s = MatMul(z, z)  a = Softmax(s)"])
def test_a_factor_by_channel_behind_two_products(left):
    text = f"""g (float[?,?,?,?] x, float[1,3,4,4] z) => (y) {{
        p = MatMul(x, w)  {left}  q = MatMul(a, p)  y = Mul(q, k)
    }}"""
    convert(text, w=normal(2, 4), k=normal(3, 1, 1)).assert_matches_reference({"x": normal(1, 3, 4, 2)})
