import numpy as np

from unit_tests.quantized import codes
from unit_tests.quirks.showing import shows
from unit_tests.support import normal, parse

_STEP = np.float32(2**-5)
_REQUANTIZED = "p = QuantizeLinear(t, coarse, zero)  e = DequantizeLinear(p, coarse, zero)  y = Conv(e, filters)"


def _after_quantization(text, batch=1, zero=120):
    """The text reads `d`. Each product is large enough to be worth an int8 kernel."""
    text = f"""g (float[{batch},32,32,32] x) => (y) {{ q = QuantizeLinear(x, step, zero)
        d = DequantizeLinear(q, step, zero)  filters = DequantizeLinear(c4, step)  matrix = DequantizeLinear(c2, steps)
        {text} }}"""
    constants = {"c4": codes(np.int8, 32, 32, 1, 1, limit=60), "c2": codes(np.int8, 32, 32, limit=60)}
    constants |= {"step": _STEP, "coarse": _STEP * 8, "steps": _STEP * np.float32([1, 2] * 16) / 8}
    constants |= {"zero": np.uint8(zero), "number": np.float32(0.51), "row": normal(32), "pads": [0, 0, 0, 1] * 2}
    constants["channels"] = normal(32, 1, 1, seed=1)
    return parse(text, 18, **constants), {"x": np.round(normal(1, 32, 32, 32) * 4) / 8}  # so that nothing is rounded


@shows("joined-codes-requantized")
def _():
    return _after_quantization("""p = QuantizeLinear(x, coarse, zero)  e = DequantizeLinear(p, coarse, zero)
        t = Concat<axis=2>(d, e)  y = Conv(t, filters)""")


@shows("padding-rounded-to-code")
def _():
    return _after_quantization("t = Pad(d, pads, number)  y = Conv(t, filters)")


@shows("average-kept-as-code")
def _():
    return _after_quantization("t = AveragePool<kernel_shape=[3,3], pads=[1,1,1,1]>(d)  y = Conv(t, filters)")


@shows("rare-int8-product")
def _():
    return _after_quantization("m = DequantizeLinear(c2, step)  t = MatMul(m, d)  y = Mul(t, row)", zero=128)


@shows("column-scales-as-channels")
def _():
    return _after_quantization("t = MatMul(d, matrix)  y = MaxPool<kernel_shape=[3,3], pads=[1,1,1,1]>(t)")


@shows("column-scales-into-quantization", tolerance=0.6)
def _():
    return _after_quantization(f"t = MatMul(d, matrix)  {_REQUANTIZED}", zero=0)


@shows("arithmetic-on-codes")
def _():
    return _after_quantization("t = Add(d, channels)  u = Conv(t, filters)  v = Conv(d, filters)  y = Max(u, v)")


@shows("scales-moved-through-norm")
def _():
    return _after_quantization("t = Conv(d, filters)  y = LayerNormalization(t, row)", batch="N")


@shows("offset-across-scale")
def _():
    return _after_quantization("c = Conv(d, filters)  t = Mul(x, channels)  u = Add(t, row)  y = Max(c, u)")


@shows("gate-before-depth-to-space")
def _():
    return _after_quantization(
        f"h = Concat<axis=1>(x, x, x, x)  k = Mul(h, h)  t = DepthToSpace<blocksize=2>(k)  {_REQUANTIZED}"
    )


@shows("codes-astray", also_off=("joined-codes-requantized",))
def _():
    return _after_quantization("""r = Relu(d)  t = Concat<axis=1>(r, r)  w = Concat<axis=1>(c4, c4)
        f = DequantizeLinear(w, step)  y = Conv(t, f)""")


@shows("channel-codes-astray")
def _():
    text = """g (float[256,8,8,8] x) => (y, t) { q = QuantizeLinear(x, step, zero)  d = DequantizeLinear(q, step, zero)
        w = DequantizeLinear(codes, step)  t = Conv(d, w)
        p = QuantizeLinear(t, steps, zeros)  y = DequantizeLinear(p, steps, zeros) }"""
    constants = {"step": _STEP, "steps": np.float32([0.0722, 0.0154] * 4), "zeros": np.full(8, 100, np.uint8)}
    model = parse(text, codes=codes(np.int8, 8, 8, 1, 1, limit=20), zero=np.uint8(100), **constants)
    return model, {"x": np.round(normal(256, 8, 8, 8) * 8) / 8}


@shows("scales-through-dynamic-reshape")
def _():
    return _after_quantization(
        """c = Conv(d, filters)  t = Mul(x, channels)  to = Constant<value_ints=[-1, 32]>()  u = Reshape(t, to)
        v = Reshape(c, to)  s = Sigmoid(u)  y = Max(s, v)""",
        batch="N",
    )
