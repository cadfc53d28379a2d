"""The quirks that legalizing steers around."""

import numpy as np
from ml_dtypes import float4_e2m1fn

from mo import ops
from mo.core.dtype import boolean, f16, f32, u8
from unit_tests.quirks.showing import shows
from unit_tests.support import normal, one_node, parse, run_evaluator

X = normal(3, 4) * 3
SIGNED = {"x0": np.int32([7, -7, 7, -7]), "x1": np.int32([2, 2, -2, -2])}


def ints(*numbers, dtype="i4"):
    return np.array(numbers, dtype)


@shows("integers-in-f32", refuses=True)
def _():
    return one_node("Add", [ints(1, 2, 3), ints(2**24 + 2)], constant=[1])


@shows("unsigned-negation")
def _():
    return one_node("Min", [ints(3, 2, 1, dtype="u1"), ints(1, 4, 4, dtype="u1")])


@shows("crossed-bounds")
def _():
    text = "g (float[3,4] x) => (y) { a = Max(x, low)  y = Min(a, high) }"
    return parse(text, low=np.float32(2), high=np.float32(1)), {"x": X}


@shows("clamp-of-integers")
def _():
    text = "g (int32[1,4] x) => (y) { a = Max(x, low)  y = Min(a, high) }"
    return parse(text, low=np.int32(-1), high=np.int32(6)), {}


@shows("quotient-of-bytes", reference=lambda *_: [[4, 28]])
def _():
    return ops.divide, {"x0": ints(9, 200, dtype="u1"), "x1": ints(2, 7, dtype="u1")}


@shows("floor-division", reference=lambda *_: [[3, -4, -4, 3]])
def _():
    return lambda a, b: a // b, SIGNED


@shows("floor-mod-sign", reference=lambda *_: [[1, 1, -1, -1]])
def _():
    return ops.floor_mod, SIGNED


@shows("tangent")
def _():
    return one_node("Tan", [normal(1, 4, 8, 8)])


@shows("sign-of-nan", reference=run_evaluator)
def _():
    return one_node("Sign", [np.float32([0, -2.5, np.nan])])


@shows("float-tests-overwrite", isa="AVX2")
def _():
    text = "g (float[3,4] x) => (y) { a = Add(x, x)  bad = IsNaN(a)  y = Where(bad, x, a) }"
    return parse(text), {"x": X}


@shows("erf-overwrites")
def _():
    text = "g (float[3,4] x, float[3,4] z) => (y) { a = Add(x, z)  e = Erf(a)  y = Add(e, a) }"
    return parse(text), {"x": X, "z": X}


@shows("reduced-scalar")
def _():
    return parse("g (float[3,4] x) => (y) { top = ReduceMax<keepdims = 0>(x)  y = Mul(x, top) }"), {"x": X}


@shows("short-rms-norm", reference=run_evaluator)
def _():
    return one_node("RMSNormalization", [X, normal(4)], constant=[1], opset=23)


@shows("skipped-truncation", reference=lambda *_: [[0.0, 2, 100]])
def _():
    return lambda x: ops.cast(ops.cast(x, u8), f32), {"x0": np.float32([-1.7, 2.9, 100.5])}


@shows("saturating-cast")
def _():
    return one_node("Cast", [ints(-1, -129, 200, 70_000, 5)], to=3)


@shows("boolean-as-byte", reference=lambda *_: [[0.0, 1, 1, 1]])
def _():
    return lambda x: ops.cast(ops.cast(x, boolean), f32), {"x0": np.float32([0, 0.5, -1, 2])}


@shows("f4-ties", reference=lambda model, feeds: [feeds["x"].astype(float4_e2m1fn).astype("f4")], refuses=True)
def _():
    text = "g (float[6] x) => (y) { a = Cast<to = 23>(x)  y = Cast<to = 1>(a) }"
    return parse(text, 23), {"x": np.float32([0.25, 0.75, 1.25, 2.5, 3.5, 5])}


@shows("folded-f16-in-body", reference=lambda *_: [np.full((80, 80), 4.0)])
def _():
    def summed(x):
        step = ops.filled(1.5, [80, 80], f16)
        return ops.loop(2, True, [x], lambda _, carried: (True, [carried[0] + step], []))

    return summed, {"x0": np.ones((80, 80), "f2")}


@shows("constant-first-in-concat")
def _():
    text = "g (float[1,3,5] x) => (y) { a = Concat<axis = 1>(token, x)  y = Add(a, one) }"
    return parse(text, token=normal(1, 1, 5), one=np.float32(1)), {"x": normal(1, 3, 5)}


@shows("select-all-of-an-input")
def _():
    text = "g (float[2,2] x) => (y) { shape = Shape(x)  all = Greater(shape, zero)  y = Where(all, x, fill) }"
    return parse(text, zero=0, fill=np.float32(0)), {"x": normal(2, 2)}


@shows("unique-slices", reference=lambda _, feeds: [np.unique(feeds["x0"], axis=1)], refuses=True)
def _():
    return lambda x: ops.unique(x, 1)[0], {"x0": np.float32([[1, 1, 0, 0], [1, 1, 0, 0], [2, 3, 4, 4]])}


@shows("idle-top-values")
def _():
    text = """g (float[3,4] x) => (y) {
        y = Loop(two, yes, x) <body = b (int64 i, bool going, float[3,4] s) => (bool on, float[3,4] t) {
            on = Identity(going)  top, order = TopK(s, four)  r = GatherElements<axis = 1>(s, order)  t = Neg(r) }>
    }"""
    return parse(text, two=2, yes=True, four=[4]), {"x": X}


@shows("negative-element-indices")
def _():
    return one_node("GatherElements", [X, np.array([[0, -1, 1, 2], [-2, 0, -3, 1]])])


@shows("fixed-batch")
def _():
    return parse("g (float[5,4,3,2] x) => (y) { a = Relu(x)  y = Reshape(a, flat) }", flat=[5, 24]), {}


@shows("attention-mask-broadcast", reference=lambda *_: [np.ones((2, 2, 5, 8), "f4")])
def _():
    heads = normal(2, 2, 5, 8)
    return ops.attention, {"x0": heads, "x1": heads, "x2": np.ones_like(heads), "x3": normal(2, 1, 1, 5)}


@shows("constant-keys", reference=run_evaluator)
def _():
    operands = [normal(2, 3, 4, 8), normal(2, 3, 6, 8), normal(2, 3, 6, 8, seed=1)]
    return one_node("Attention", operands, constant=[1, 2], opset=23)


@shows("constant-inner-product", reference=lambda *_: [X[0] @ X[1]])
def _():
    return lambda x: ops.as_scalar(x @ X[1:2].T), {"x0": X[:1]}


@shows("top-k-ties")
def _():
    return one_node("TopK", [np.round(normal(3, 40)), [20]], constant=[1], outputs=2)


@shows("select-in-f32")
def _():
    return one_node("Where", [np.array([True, False]), ints(2**24 + 1, 3), ints(2**31 - 1)])


@shows("infinite-bound-as-zero", reference=lambda _, feeds: [np.maximum(feeds["x0"], -1)])
def _():
    return lambda x: ops.clamp(x, min=-1.0, max=np.inf), {"x0": np.float32([-3, 2, np.inf])}


@shows("non-zero-without-sub-groups")
def _():
    return one_node("NonZero", [normal(3, 4, 5) > 0.5])


@shows("lost-output-name", also_off=("bf16-to-the-end",))
def _():
    return one_node("ArgMax", [X])


@shows("f16-interface-saturates", refuses=True)
def _():
    return one_node("Neg", [np.float16([1, np.inf])])


@shows("stack-of-vectors")
def _():
    return one_node("MatMul", [normal(3, 4, 2), normal(3, 2, 1)], constant=[1], dynamic=True)


@shows("constant-fused-into-matrix-reduction")
def _():
    return parse("g (float[3,4] x) => (y) { m = ReduceMean(x, zero)  y = Add(m, k) }", zero=[0], k=X[:1]), {"x": X}


@shows("reflection-beside-a-single-row")
def _():
    return one_node("Pad", [normal(2, 3, 4, 1), [0, 0, 1, 0, 0, 0, 1, 0]], constant=[1], mode="reflect")


@shows("integer-mean-as-pooling", options={"allow_inexact": True})
def _():
    return one_node("ReduceMean", [np.int32(normal(12, 3, 4) * 9), [1]], constant=[1])


@shows("in-place-through-a-view")
def _():
    text = "g (float[2,3,6,6] x) => (y, z) { a = Exp(x)  u = Unsqueeze(a, zero)  y = Sub(u, k)  z = ReduceSum(a, one) }"
    return parse(text, zero=[0], one=[1], k=normal(6)), {"x": normal(2, 3, 6, 6)}


@shows("swap-of-second-and-third-axes")
def _():
    return one_node("Transpose", [normal(1, 64, 20)], perm=[0, 2, 1])


@shows("padded-selection")
def _():
    corners = abs(normal(1, 40, 2)) / 3
    operands = [np.concatenate([corners, corners + 0.3], 2), normal(1, 1, 40), [40], np.float32([0.3])]
    return one_node("NonMaxSuppression", operands, constant=[2, 3])


@shows("steep-leaky-relu")
def _():
    return parse("g (float[3,4] x) => (y) { a = Mul(x, k)  y = Max(x, a) }", k=np.float32(1.5)), {"x": X}


@shows("masked-row-as-uniform")
def _():
    text = "g (float[2,2,3,9] x) => (y) { s = Softmax<axis = 1>(x)  bad = IsNaN(s)  y = Where(bad, zero, s) }"
    return parse(text, zero=np.float32(0)), {"x": np.where(normal(2, 2, 3, 9) < 0, np.float32(-np.inf), np.float32(1))}


@shows("transpose-of-a-scalar")
def _():
    text = "g (float[?,?,2] x) => (y) { t = Transpose(x)  y = ReduceL2<keepdims = 0>(t) }"
    return parse(text), {"x": normal(8, 3, 2)}


@shows("backwards-from-the-first")
def _():
    text = "g (float[?,?] x) => (y) { y = Slice(x, zero, start, zero, back) }"
    return parse(text, zero=[0], start=[-(2**63)], back=[-1]), {"x": X}


@shows("spaces-around-commas-lost", refuses=True)
def _():
    model = parse("g (float[3,4] x) => (y) { y = Neg(x) }")
    model.graph.output[0].name = model.graph.node[0].output[0] = "scores, raw"
    return model, {"x": X}


@shows("nothing-before-the-end")
def _():
    text = "g (float[?,4] x) => (y) { s = Slice(x, zero, last)  y = Concat<axis = 0>(s, x) }"
    return parse(text, zero=[0], last=[-1]), {"x": X[:1]}


@shows("reshape-after-reduction-dropped")
def _():
    text = "g (float[4,4,?,?] x) => (y) { a = ReduceSum<keepdims = 0>(x, axes)  r = Reshape(a, column)  y = Sin(r) }"
    return parse(text, axes=[0, 1], column=[-1, 1]), {"x": normal(4, 4, 2, 3)}


@shows("epsilon-under-the-root")
def _():
    text = """g (float[3,4] x) => (y) {
        p = Pow(x, two)  s = ReduceSum(p, one)  r = Sqrt(s)  d = Add(r, eps)  y = Div(x, d) }"""
    return parse(text, two=np.float32(2), one=[1], eps=np.float32(0.1)), {"x": X / 50}


@shows("broadcast-dropped-twice")
def _():
    return parse("g (float[1,4] x) => (y) { b = Expand(x, shape)  y = Mul(b, b) }", shape=[3, 4]), {"x": X[:1]}


@shows("pixels-joined-in-place", isa="AVX2", also_off=("in-place-through-a-view",))
def _():
    text = """g (float[1,2,1] x) => (y) {
        a = Conv(x, v)  n = Neg(a)  b = Conv<strides = [2]>(n, w)  y = Concat<axis = 1>(n, a, b) }"""
    return parse(text, v=normal(2, 2, 1), w=normal(3, 2, 1)), {"x": normal(1, 2, 1)}


@shows("shared-constant-fused")
def _():
    text = """g (float[2,2,3,3] x, float[2,5,6] steps) => (y, states) {
        a = Conv<group = 2>(x, w, bias)  r = Abs(a)  y = InstanceNormalization(r, gain, bias)
        s, h = RNN<hidden_size = 6>(steps, u, u)  e = Squeeze(s, one)  t, k = RNN<hidden_size = 6>(e, u, u)
        states = Concat<axis = 0>(h, k) }"""
    model = parse(text, w=normal(2, 1, 1, 1), bias=normal(2), gain=normal(2, seed=1), u=normal(1, 6, 6) / 3, one=[1])
    return model, {"x": normal(2, 2, 3, 3), "steps": normal(2, 5, 6)}


@shows("dynamic-scalar")
def _():
    return parse("g (int64[?,?] x) => (y) { y = ReduceSum<keepdims = 0>(x) }"), {"x": np.arange(6).reshape(2, 3)}


@shows("memory-for-slice-bounds")
def _():
    text = "g (float[?,?] x) => (y) { s = Slice(x, starts, stops)  y = Softmax(s) }"
    return parse(text, starts=[1, 1], stops=[10**9, 10**9]), {"x": X}


@shows("second-bias-as-sum")
def _():
    text = "g (float[?,4,?,?] x) => (y) { c = Conv<group = 4>(x, w, b)  r = Relu(c)  y = Add(r, k) }"
    return parse(text, w=normal(4, 1, 3, 3), b=normal(4), k=normal(1, 4, 1, 1)), {"x": normal(1, 4, 5, 5)}


@shows("shared-number-reshaped")
def _():
    text = """g (float[?] x, float a, float b) => (y) {
        d = Sub(a, b)  u = Unsqueeze(d, zero)  e = Add(u, k)  y = Concat<axis = 0>(x, e, k) }"""
    return parse(text, zero=[0], k=np.float32([3])), {"x": normal(5), "a": np.array(2, "f4"), "b": np.array(7, "f4")}


@shows("pad-of-one-element")
def _():
    return one_node("Pad", [normal(1, 1, 1, 1), np.array([0, 0, 0, 1, 0, 0, 0, 1])], constant=[1])


@shows("window-past-the-end", isa="AVX2", also_off=("bf16-window-past-the-end", "one-padded-slice"))
def _():
    text = "g (float[1,3,1,4,4] x) => (y) { y = Conv<pads = [0, 2, 1, 1, 2, 2]>(x, w, b) }"
    return parse(text, w=normal(3, 3, 1, 3, 3), b=normal(3)), {"x": normal(1, 3, 1, 4, 4)}


@shows("shared-f16-weights", options={"compress_to_fp16": True}, tolerance=1e-2)
def _():
    text = "g (float[3,256] x) => (y) { a = MatMul(x, w)  r = Relu(a)  y = MatMul(r, w) }"
    return parse(text, w=normal(256, 256) / 16), {"x": normal(3, 256)}


@shows("equal-strides-as-dense")
def _():
    return one_node("Transpose", [normal(6, 4, 16, 6)], perm=[1, 3, 2, 0])


@shows("broadcast-erf")
def _():
    text = "g (float[?,3,1,?] x, float[?,1] e) => (y, z) { z = Concat<axis = 2>(x, x)  r = Erf(e)  y = Sub(x, r) }"
    return parse(text), {"x": normal(2, 3, 1, 3), "e": normal(2, 1)}


@shows("padded-selection-on-cpu")
def _():
    corners = abs(normal(1, 40, 2)) / 3
    text = "g (float[1,40,4] b, float[1,1,40] s) => (y) { kept = NonMaxSuppression(b, s, most, iou)  y = Shape(kept) }"
    feeds = {"b": np.concatenate([corners, corners + 0.3], 2), "s": normal(1, 1, 40)}
    return parse(text, most=[40], iou=np.float32([0.3])), feeds
