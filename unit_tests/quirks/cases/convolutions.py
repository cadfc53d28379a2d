from unit_tests.quirks.showing import shows
from unit_tests.support import normal, parse


@shows("strides-moved-over-padding", also_off=("strides-over-all-data", "bf16-window-past-the-end"))
def _():
    text = "g (float[1,3,8,8] x) => (y) { r = Relu(x)  y = Conv<strides=[2,2], pads=[1,1,1,1]>(r, w) }"
    return parse(text, w=normal(4, 3, 1, 1)), {"x": normal(1, 3, 8, 8)}


@shows("strides-lost-at-split")
def _():
    text = """g (float[1,6,8,8] x) => (y) {
        a, b = Split<axis=1, num_outputs=2>(x)
        r = Relu(b)
        y = Conv<strides=[2,2]>(r, w)
    }"""
    return parse(text, w=normal(4, 3, 1, 1)), {"x": normal(1, 6, 8, 8)}


@shows("pad-into-strided-deconvolution")
def _():
    text = "g (float[1,2,4,4] x) => (y) { p = Pad(x, pads)  y = ConvTranspose<strides=[2,2], pads=[1,1,1,1]>(p, w) }"
    return parse(text, pads=[0, 0, 1, 1] * 2, w=normal(2, 3, 4, 4)), {"x": normal(1, 2, 4, 4)}


@shows("pad-into-automatic-padding")
def _():
    text = """g (float[1,2,H,W] x) => (y) {
        p = Pad(x, pads)
        y = Conv<strides=[2,2], auto_pad="SAME_LOWER">(p, w)
    }"""
    return parse(text, pads=[0, 0, 1, 1] * 2, w=normal(3, 2, 3, 3)), {"x": normal(1, 2, 5, 5)}


@shows("factor-into-filters")
def _():
    text = "g (float[1,2,8,3] x) => (y) { m = Mul(x, k)  y = Conv<pads=[1,1,1,1]>(m, w) }"
    return parse(text, k=normal(3), w=normal(4, 2, 3, 3)), {"x": normal(1, 2, 8, 3)}


@shows("split-convolutions-grouped")
def _():
    text = """g (float[1,4,5,5] x) => (y) {
        a, b = Split<axis=1, num_outputs=2>(x)
        c = Conv(b, v)
        d = Conv(a, w)
        y = Concat<axis=1>(c, d)
    }"""
    return parse(text, v=normal(3, 2, 3, 3), w=normal(3, 2, 3, 3, seed=1)), {"x": normal(1, 4, 5, 5)}


@shows("channel-order-into-filters")
def _():
    text = "g (float[1,4,4] x) => (y) { c = Gather<axis=1>(x, i)  y = Conv(c, w) }"
    return parse(text, i=[[3, 1], [0, 2]], w=normal(3, 2, 1, 3)), {"x": normal(1, 4, 4)}


@shows("one-column-of-one-channel", isa="AVX512", also_off=("one-strided-column",))
def _():
    text = "g (float[1,1,12,?] x) => (y) { y = Conv<strides=[1,2]>(x, w) }"
    return parse(text, w=normal(3, 1, 2, 3)), {"x": normal(1, 1, 12, 3)}
