import numpy as np

from unit_tests.quantized import codes
from unit_tests.quirks.showing import shows
from unit_tests.support import normal, parse

_STEP = np.float32(2**-5)


def _before_int8_layer(shape, text, **constants):
    """The text computes `d`. The convolution is large enough to be worth an int8 kernel."""
    text = f"g (float[{shape}] x) => (y) {{ {text}  w = DequantizeLinear(codes, step)  y = Conv(d, w) }}"
    model = parse(text, codes=codes(np.int8, 64, 4, 3, 3, limit=60), step=_STEP, zero=np.uint8(120), **constants)
    return model, {"x": np.round(normal(1, 4, 32, 32) * 4) / 8}  # so that nothing is rounded


@shows("codes-padded-with-zero", also_off=("average-kept-as-code",))
def _():
    text = """q = QuantizeLinear(x, step, zero)  r = DequantizeLinear(q, step, zero)
        d = AveragePool<kernel_shape=[2,2], pads=[1,1,0,0], count_include_pad=1>(r)"""
    return _before_int8_layer("1,4,32,32", text)


@shows("channels-into-quantization")
def _():
    text = "m = Mul(x, k)  q = QuantizeLinear(m, step, zero)  d = DequantizeLinear(q, step, zero)"
    return _before_int8_layer("?,4,32,32", text, k=np.float32([0.5, -1, 1, 2]).reshape(4, 1, 1))


@shows("quantization-along-other-axes")
def _():
    text = """q = QuantizeLinear<axis=2>(x, steps, zeros)  r = DequantizeLinear<axis=2>(q, steps, zeros)
        p = QuantizeLinear(r, step, zero)  d = DequantizeLinear(p, step, zero)"""
    return _before_int8_layer(
        "?,4,32,32", text, steps=np.tile(_STEP * np.float32([1, 2]), 16), zeros=np.full(32, 120, np.uint8)
    )


@shows("constant-times-packed")
def _():
    text = """g (float[4] x) => (y) { t = DequantizeLinear<axis=0>(codes, steps, zeros)  w = Transpose(t)
        p = MatMul(a, w)  y = Add(p, x) }"""
    weights = {
        "codes": codes(np.int8, 4, 6),
        "steps": _STEP * np.float32([1, 2, 3, 4]),
        "zeros": np.full(4, 3, np.int8),
    }
    return parse(text, a=normal(1, 3, 6), **weights), {"x": normal(4)}


@shows("extreme-kept-as-code")
def _():
    text = """u = Unsqueeze(x, last)  n = Neg(u)  both = Concat<axis=4>(u, n)  a = Abs(both)
        m = ReduceMax<keepdims=0>(a, last)  q = QuantizeLinear(m, step, zero)  d = DequantizeLinear(q, step, zero)"""
    return _before_int8_layer("1,4,32,32", text, last=[4])


@shows("bounds-rounded-to-codes")
def _():
    text = """q = QuantizeLinear(x, coarse, zero)  r = DequantizeLinear(q, coarse, zero)  c = Clip(r, low, high)
        p = QuantizeLinear(c, step, zero)  d = DequantizeLinear(p, step, zero)"""
    return _before_int8_layer("?,4,32,32", text, high=_STEP * 10, coarse=_STEP * 4, low=_STEP * -10)


@shows("scales-moved-through-constants")
def _():
    text = """g (float[1,4,64,64] x) => (y) {
        q = QuantizeLinear(x, step, zero)  d = DequantizeLinear(q, step, zero)
        all = DequantizeLinear<axis=1>(codes, steps)  w = Reshape(all, shape)  y = Conv(d, w) }"""
    weights = {"codes": codes(np.int8, 16, 4, 4, 2, limit=60), "steps": _STEP * np.float32([1, 2, 3, 4])}
    model = parse(text, step=_STEP, zero=np.uint8(120), shape=[32, 4, 2, 2], **weights)
    return model, {"x": np.round(normal(1, 4, 64, 64) * 4) / 8}


@shows("minuend-as-zero-point")
def _():
    text = """g (float[1024,1] x, int8[1024] zeros) => (y) {
        q = QuantizeLinear(x, step, zero)  d = DequantizeLinear(q, step, zero)
        w = DequantizeLinear<axis=1>(codes, steps, zeros)  y = MatMul(d, w) }"""
    weights = {"codes": codes(np.int8, 1, 1024, limit=60), "steps": np.full(1024, _STEP)}
    feeds = {"x": np.round(normal(1024, 1) * 4) / 8, "zeros": np.full(1024, 3, np.int8)}
    return parse(text, step=_STEP, zero=np.uint8(120), **weights), feeds


@shows("scales-moved-through-gather")
def _():
    text = """a = Add(x, k)  r = Abs(a)  m = Mul(r, k)  g = Gather<axis=1>(m, order)
        q = QuantizeLinear(g, step, zero)  d = DequantizeLinear(q, step, zero)"""
    return _before_int8_layer(
        "1,4,32,32", text, k=np.float32([0.25, 0.5, 1, 2]).reshape(1, 4, 1, 1), order=[2, 0, 1, 1]
    )


@shows("total-of-packed-constant")
def _():
    text = """g (float[1,4,4096,1] x) => (all) {
        all = Loop(twice, yes) <body = b (int64 i, bool on) => (bool still, y) {
            still = Identity(on)  k = DequantizeLinear<axis=1>(terms, steps)  s = ReduceSum(k, axes)
            p = QuantizeLinear(x, step, zero)  r = DequantizeLinear(p, step, zero)  a = Add(r, s)
            q = QuantizeLinear(a, coarse, zero)  d = DequantizeLinear(q, coarse, zero)
            w = DequantizeLinear(codes, step)  y = Conv(d, w)
        }> }"""
    weights = {"codes": codes(np.int8, 64, 4, 1, 1, limit=60), "terms": np.full((1, 4, 4, 1), 64, np.int8)}
    scales = {"step": _STEP, "coarse": _STEP * 2, "steps": _STEP / np.float32([4, 8, 16, 32]), "zero": np.uint8(120)}
    model = parse(text, twice=np.int64(2), yes=np.bool_(True), axes=[0, 2], **weights, **scales)
    return model, {"x": np.round(normal(1, 4, 4096, 1) * 4) / 8}


@shows("scale-fused-for-all-readers")
def _():
    text = """g (float[N,4,32,32] x) => (y, z) { q = QuantizeLinear(x, step, zero)  d = DequantizeLinear(q, step, zero)
        w = DequantizeLinear(codes, step)  c = Conv(d, w)  y = Abs(c)  z = Neg(c) }"""
    model = parse(text, codes=codes(np.int8, 64, 4, 3, 3, limit=60), step=_STEP, zero=np.uint8(120))
    return model, {"x": np.round(normal(1, 4, 32, 32) * 4) / 8}


@shows("signed-codes-on-few-pixels", isa="AMX")
def _():
    text = """g (float[N,32,H,W] x) => (y) { q = QuantizeLinear(x, step, zero)  d = DequantizeLinear(q, step, zero)
        w = DequantizeLinear(codes, step)  y = Conv(d, w) }"""
    model = parse(text, codes=codes(np.int8, 32, 32, 1, 1, limit=60), step=_STEP, zero=np.int8(0))
    return model, *({"x": np.round(normal(1, 32, side, side) * 4) / 8} for side in (16, 2))


@shows("quantized-vector-gains-axis")
def _():
    text = """g (float[1024] x) => (y) { q = QuantizeLinear(x, step, zero)  d = DequantizeLinear(q, step, zero)
        w = DequantizeLinear(codes, steps)  y = MatMul(d, w) }"""
    weights = {"codes": codes(np.int8, 1024, 1024, limit=60), "steps": np.tile(_STEP * np.float32([1, 2]), 512)}
    model = parse(text, step=_STEP, zero=np.uint8(120), **weights)
    return model, {"x": np.round(normal(1024) * 4) / 8}


@shows("shape-of-quantized-scores", tolerance=0.05)
def _():
    def quantized(x, y):
        return f"{y}_codes = QuantizeLinear({x}, step, zero)  {y} = DequantizeLinear({y}_codes, step, zero)"

    text = f"""g (float[N,32,3,32] x, float[N,32,3,32] z) => (y, sizes) {{ {quantized("x", "a")}  {quantized("z", "b")}
        q = Transpose<perm=[0,2,1,3]>(a)  k = Transpose<perm=[0,2,3,1]>(b)  v = Transpose<perm=[0,2,1,3]>(b)
        s = MatMul(q, k)  m = Mul(s, step)  p = Softmax(m)
        {quantized("p", "w")}  y = MatMul(w, v)  sizes = Shape(s) }}"""
    feeds = {name: np.round(normal(2, 32, 3, 32, seed=seed) * 4) / 8 for seed, name in enumerate("xz")}
    return parse(text, step=_STEP, zero=np.int8(0)), feeds
