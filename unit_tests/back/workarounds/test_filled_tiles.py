"""Filters whose rows would fill the tiles of AMX get one more channel, which must change no result."""

import numpy as np
import pytest

from unit_tests.support import convert, normal


def input_channels(ir):
    (layer,) = (layer for layer in ir.layers() if layer.get("type").endswith("Convolution"))
    return int(layer.findall("input/port")[0].findall("dim")[1].text)


@pytest.mark.parametrize("fp16", [False, True])
@pytest.mark.parametrize("groups", [1, 3])
def test_float_filters(groups, fp16):
    text = f"g (float[N,{16 * groups},T] x) => (y) {{ y = Conv<strides=[2], pads=[3,3], group={groups}>(x, w) }}"
    filters = (normal(6, 16, 8) / 12).astype("f2").astype("f4")
    ir = convert(text, options={"compress_to_fp16": fp16}, w=filters)
    ir.assert_matches_reference({"x": normal(2, 16 * groups, 20)})
    assert input_channels(ir) == 17 * groups


@pytest.mark.parametrize("zero", [0, 3])
def test_quantized_filters(zero):
    text = """g (float[1,16,20] x) => (y) { q = QuantizeLinear(x, step, center)  d = DequantizeLinear(q, step, center)
        w = DequantizeLinear<axis=0>(codes, steps, zeros)  y = Conv(d, w) }"""
    weights = {"codes": np.int8(normal(6, 16, 8) * 15), "steps": np.float32(np.arange(1, 7) / 512)}
    ir = convert(text, step=np.float32(1 / 32), center=np.uint8(128), zeros=np.full(6, zero, "i1"), **weights)
    ir.assert_matches_reference({"x": normal(1, 16, 20)})
    assert input_channels(ir) == 17
