"""Other graphs on which the runtime moves a scale wrongly."""

import numpy as np
import pytest

from mo.middle.quantization import kernels
from unit_tests.quantized import codes
from unit_tests.support import convert, normal

CONSTANTS = {
    "step": np.float32(2**-5),
    "steps": np.float32([1, 2, 3, 4]) / 32,
    "zero": np.int8(0),
    "k": np.float32([1, 2, 3, 4]).reshape(4, 1, 1) / 32,
    "filters": codes(np.int8, 4, 4, 3, 3, limit=50),
    "depthwise": codes(np.int8, 4, 1, 3, 3, limit=50),
    "pads": [0, 0, 1, 1, 0, 0, 1, 1],
    "fill": np.float32(0),
}
FEEDS = {"x": np.round(normal(2, 4, 4, 4) * 8) / 32}  # so that nothing is rounded


@pytest.fixture(autouse=True)
def every_layer_is_worth_int8(monkeypatch):
    monkeypatch.setattr(kernels, "_LEAST_WORK", 0)


def _quantized(x):
    return f"q = QuantizeLinear({x}, step, zero)  d = DequantizeLinear(q, step, zero)"


@pytest.mark.parametrize("readers", ["y = Abs(c)  z = Relu(c)", "m = Mul(c, k)  y = Abs(m)  z = Relu(m)"])
@pytest.mark.parametrize(("filters", "groups"), [("filters", 1), ("depthwise", 4)])
def test_two_readers_of_a_convolution_without_a_bias(filters, groups, readers):
    text = f"""g (float[N,4,4,4] x) => (y, z) {{ {_quantized("x")}
        w = DequantizeLinear<axis=0>({filters}, steps)  c = Conv<group={groups}>(d, w)  {readers} }}"""
    convert(text, **CONSTANTS).assert_matches_reference(FEEDS)


def test_a_factor_by_channel_is_transposed_for_two_quantizations():
    text = f"""g (float[N,4,4,4] x) => (y, q) {{ a = Div(x, step)  r = Round(a)  m = Mul(r, k)
        t = Transpose<perm=[0,3,1,2]>(m)  {_quantized("t")}  w = DequantizeLinear(filters, step)  y = Conv(d, w) }}"""
    convert(text, **CONSTANTS).assert_matches_reference(FEEDS)


def test_a_factor_by_channel_is_padded_for_a_shared_quantization():
    text = f"""g (float[2,4,4,4] x, uint8[4] zeros, bool c) => (y, z) {{ y, z = If<then_branch = t () => (a, b) {{
            p = QuantizeLinear<axis=1>(x, steps, zeros)  r = DequantizeLinear<axis=1>(p, steps, zeros)
            t = Pad(r, pads, fill)  {_quantized("t")}  w = DequantizeLinear(filters, step)  a = Conv(d, w)  b = Neg(d)
        }}, else_branch = e () => (a, b) {{ a = Abs(x)  b = Neg(x) }}>(c) }}"""
    feeds = {"x": FEEDS["x"] * 12, "zeros": np.full(4, 120, np.uint8), "c": np.array(True)}
    convert(text, **CONSTANTS).assert_matches_reference(feeds)


def test_the_parts_of_a_packed_constant_are_joined_in_another_order():
    text = f"""g () => (y) {{ e = DequantizeLinear(data, coarse, middle)  a, b = Split<axis=1, num_outputs=2>(e)
        c = Concat<axis=1>(b, a)  {_quantized("c")}  w = DequantizeLinear(filters, step)  y = Conv(d, w) }}"""
    data = {"data": codes(np.uint8, 2, 4, 4, 4), "coarse": np.float32(2**-5), "middle": np.uint8(128)}
    convert(text, **data, **CONSTANTS).assert_matches_reference()
