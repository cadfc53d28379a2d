import numpy as np

from unit_tests.quirks.showing import shows
from unit_tests.support import normal, parse

ON_AMX = {"isa": "AMX", "settings": "default", "tolerance": 0.1}


def _in_int8(layer, declared, shape, filters, zero=128):
    text = f"""g (float[{declared}] x) => (y) {{ q = QuantizeLinear(x, step, zero)  d = DequantizeLinear(q, step, zero)
        w = DequantizeLinear(codes, step)  y = {layer}(d, w) }}"""
    model = parse(text, codes=np.int8(normal(*filters) * 12), step=np.float32(2**-5), zero=np.uint8(zero))
    return model, {"x": np.round(normal(*shape) * 4) / 8}


@shows("one-strided-column", **ON_AMX)
def _():
    text = "g (float[1,8,H,W] x) => (y) { y = Conv<strides=[2,2], pads=[1,1,1,1]>(x, w) }"
    return parse(text, w=normal(4, 8, 3, 3) / 8), {"x": normal(1, 8, 20, 2)}


@shows("one-padded-slice", **ON_AMX)
def _():
    text = "g (float[1,3,T,3,6] x) => (y) { y = Conv<pads=[1,1,1,1,1,1]>(x, w) }"
    return parse(text, w=normal(4, 3, 3, 3, 3) / 8), {"x": normal(1, 3, 1, 3, 6)}


@shows("rare-int8-groups", isa="AVX2")
def _():
    return _in_int8("Conv<group=3, pads=[1,0,1,1,0,1]>", "1,48,D,H,W", (1, 48, 4, 6, 8), (9, 16, 3, 1, 3), zero=100)


@shows("int8-window-straddles-data", isa="AVX512", also_off=("one-padded-slice", "one-column-of-one-channel"))
def _():
    layer = "Conv<strides=[1,2,1], dilations=[1,1,2], pads=[1,1,1,2,0,1]>"
    return _in_int8(layer, "1,1,D,H,W", (1, 1, 1, 11, 1), (3, 1, 4, 3, 2))


@shows("signed-codes-cropped", isa="AVX512")
def _():
    return _in_int8("ConvTranspose<strides=[1,2], pads=[2,1,1,0]>", "1,8,H,W", (1, 8, 2, 3), (8, 33, 3, 4))


@shows("int8-row-between-taps", **ON_AMX)
def _():
    return _in_int8("ConvTranspose<dilations=[2,2], pads=[1,0,1,1]>", "N,3,H,W", (1, 3, 1, 7), (3, 1, 2, 4), zero=0)


@shows("group-norm-without-kernel", isa="SSE4")
def _():
    text = "g (float[16,16,5,6] x) => (y) { y = GroupNormalization<num_groups=8>(x, scale, bias) }"
    return parse(text, 21, scale=normal(16), bias=normal(16, seed=1)), {"x": normal(16, 16, 5, 6)}


@shows("pool-of-constants", **ON_AMX)
def _():
    text = """g (float[2,1,1,1] x) => (y) {
        p = AveragePool<kernel_shape=[2,2], pads=[1,1,0,0], count_include_pad=1>(data)
        c = Conv(p, w)  y = Add(c, x) }"""
    return parse(text, data=normal(2, 1, 1, 1), w=normal(1, 1, 1, 1)), {"x": normal(2, 1, 1, 1)}
