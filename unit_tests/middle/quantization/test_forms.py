"""Models from onnxruntime's quantizers, and the form that each quantization in them takes."""

import logging

import numpy as np
import onnx
import pytest
from onnxruntime import quantization
from onnxruntime.quantization import QuantFormat, QuantType

from unit_tests.quantized import executed
from unit_tests.support import Converted, assert_same, convert, normal, parse, run_onnxruntime

NETWORK = """g (float[N,16,16,16] x) => (float[N,10] y) {
    a = Conv<pads=[1,1,1,1]>(x, w1, b1)
    r = Relu(a)
    c = Conv<pads=[1,1,1,1]>(r, w2)
    s = Add(c, r)
    p = MaxPool<kernel_shape=[2,2], strides=[2,2]>(s)
    f = Flatten(p)
    m = MatMul(f, w3)
    h = Sigmoid(m)
    y = Gemm<transB=1>(h, w4, b4)
}"""
WEIGHTS = {
    "w1": normal(32, 16, 3, 3) / 12,
    "b1": normal(32),
    "w2": normal(32, 32, 3, 3) / 17,
    "w3": normal(2048, 64) / 90,
    "w4": normal(10, 64) / 8,
    "b4": normal(10),
}
FEEDS = {"x": normal(2, 16, 16, 16)}


class Calibration(quantization.CalibrationDataReader):
    def __init__(self):
        self._feeds = iter([FEEDS])

    def get_next(self):
        return next(self._feeds, None)


@pytest.fixture
def quantized(tmp_path, caplog):
    """The weights have 7 bits, with which no CPU's int8 kernel overflows."""

    def run(quantizer, *arguments, **settings):
        caplog.set_level(logging.ERROR)
        onnx.save(parse(NETWORK, **WEIGHTS), tmp_path / "float.onnx")
        quantizer(tmp_path / "float.onnx", tmp_path / "int8.onnx", *arguments, reduce_range=True, **settings)
        return onnx.load(tmp_path / "int8.onnx")

    return run


def assert_within_steps(ir, steps):
    """A step is a 255th of the output's range."""
    ir.assert_matches_reference(FEEDS, rtol=0, atol=steps * np.ptp(run_onnxruntime(ir.source, FEEDS)[0]) / 255)


@pytest.mark.parametrize("form", [QuantFormat.QDQ, QuantFormat.QOperator])
@pytest.mark.parametrize("per_channel", [False, True])
@pytest.mark.parametrize(
    ("activations", "weights"),
    [(QuantType.QUInt8, QuantType.QInt8), (QuantType.QInt8, QuantType.QInt8), (QuantType.QUInt8, QuantType.QUInt8)],
)
def test_static_quantization_runs_on_int8_kernels(quantized, form, per_channel, activations, weights):
    types = {"activation_type": activations, "weight_type": weights}
    model = quantized(quantization.quantize_static, Calibration(), quant_format=form, per_channel=per_channel, **types)
    ir = Converted(model)
    assert_within_steps(ir, 2.5)
    assert len(ir.ir.weights) <= model.ByteSize()
    if weights is QuantType.QInt8:
        assert executed(ir)["Convolution", "u8"] + executed(ir)["Convolution", "i8"] == 2


@pytest.mark.parametrize("form", [QuantFormat.QDQ, QuantFormat.QOperator])
def test_strict_leaves_no_fake_quantize(quantized, form):
    model = quantized(quantization.quantize_static, Calibration(), quant_format=form, activation_type=QuantType.QUInt8)
    ir = Converted(model, strict=True)
    assert "FakeQuantize" not in ir.compute_ops
    assert len(ir.ir.weights) <= model.ByteSize()
    assert_within_steps(ir, 1.5)


@pytest.mark.parametrize("weights", [QuantType.QInt8, QuantType.QUInt8])
@pytest.mark.parametrize("per_channel", [False, True])
def test_dynamic_quantization_keeps_its_weights_packed(quantized, weights, per_channel):
    model = quantized(quantization.quantize_dynamic, weight_type=weights, per_channel=per_channel)
    ir = Converted(model)
    assert_within_steps(ir, 1)
    assert len(ir.ir.weights) <= model.ByteSize()
    assert executed(ir)["FullyConnected", "i8" if weights is QuantType.QInt8 else "u8"] == 2


TIES = (np.arange(-512, 512, dtype=np.float32) % 300 - 150).reshape(1, 1024) / 2 * np.float32(0.1)
PAIRS = """g (float[1,1024] x) => (float[1,1024] alone, float[1,1024] y) {
    n = Neg(x)  p = QuantizeLinear(n, scale, zero)  alone = DequantizeLinear(p, scale, zero)
    q = QuantizeLinear(x, scale, zero)  d = DequantizeLinear(q, scale, zero)
    f = DequantizeLinear(w, one)  y = MatMul(d, f)
}"""


def pairs(weight, **options):
    constants = {"scale": np.float32(0.1), "zero": np.uint8(101), "one": np.float32(1)}
    return convert(PAIRS, options=options, w=np.eye(1024, dtype=np.int8) * weight, **constants)


def test_only_a_pair_that_feeds_a_kernel_becomes_fake_quantize():
    ir = pairs(1)
    assert ir.compute_ops.count("FakeQuantize") == 1
    assert not ir.ir.warnings
    found, expected = ir.run({"x": TIES}), run_onnxruntime(ir.source, {"x": TIES})
    assert_same(found[:1], expected[:1], rtol=0, atol=0)
    assert_same(found[1:], expected[1:], rtol=0, atol=0.1001)


def test_strict_rounds_every_tie_as_onnx_does():
    pairs(1, strict=True).assert_matches_reference({"x": TIES}, rtol=0, atol=0)


def test_weights_that_may_overflow_a_kernel_draw_a_warning():
    assert "without VNNI" in pairs(127).ir.warnings[0]


def image_layer(weight):
    text = """g (float[1,3,64,64] x) => (float[1,16,62,62] y) {
        q = QuantizeLinear(x, scale, zero)  d = DequantizeLinear(q, scale, zero)
        f = DequantizeLinear(w, scale)  y = Conv(d, f)
    }"""
    return convert(text, w=np.full((16, 3, 3, 3), weight, np.int8), scale=np.float32(0.5), zero=np.uint8(0))


@pytest.mark.parametrize(("weight", "kernel_type"), [(64, "u8"), (127, "f32")])
def test_a_convolution_over_an_image_runs_in_floats_if_it_could_overflow(weight, kernel_type):
    ir = image_layer(weight)
    ir.assert_matches_reference({"x": np.full((1, 3, 64, 64), 255, np.float32)})
    assert executed(ir)["Convolution", kernel_type] == 1
    assert not ir.ir.warnings
