"""Models from onnxruntime's quantizers, and the form that each quantization in them takes."""

import logging

import numpy as np
import onnx
import pytest
from onnxruntime import quantization
from onnxruntime.quantization import QuantFormat, QuantType

from unit_tests.devices import cpu
from unit_tests.quantized import codes, executed
from unit_tests.support import Converted, assert_same, convert, core, normal, parse, run_onnxruntime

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
    kernels = executed(ir)
    assert kernels["FullyConnected", "i8"] + kernels["FullyConnected", "u8"] + kernels["Convolution", "u8"] == 2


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


def test_weights_that_could_overflow_only_with_unusual_activations_draw_a_warning():
    text = """g (float[64,256] x) => (float[64,256] y) {
        r = Relu(x)  q = QuantizeLinear(r, scale, zero)  d = DequantizeLinear(q, scale, zero)
        f = DequantizeLinear(w, scale)  y = MatMul(d, f)
    }"""
    ir = convert(text, w=codes(np.int8, 256, 256), scale=np.float32(0.05), zero=np.uint8(0))
    assert "without VNNI" in ir.ir.warnings[0]
    assert executed(ir)["FullyConnected", "u8"] == 1


FULL_RANGE = {
    "a matrix": ("[64,256]", "y = MatMul(d, f)", (256, 256)),
    "a transposed matrix": ("[64,256]", "y = Gemm<transB=1>(d, f)", (128, 256)),
    "a matrix behind a Transpose": ("[64,255]", "t = Transpose(f) y = MatMul(d, t)", (128, 255)),
    "filters": ("[1,16,32,32]", "y = Conv<pads=[1,1,1,1]>(d, f)", (16, 16, 3, 3)),
    "groups of filters": ("[1,32,32,32]", "y = Conv<group=2>(d, f)", (32, 16, 3, 3)),
    "a filter for each channel": ("[1,32,70,70]", "y = Conv<group=32>(d, f)", (32, 1, 3, 3)),
    "transposed filters": ("[1,16,32,32]", "y = ConvTranspose(d, f)", (16, 16, 3, 3)),
    "two activations": (
        "[2,128,128]",
        "p = QuantizeLinear(x, scale, none) e = DequantizeLinear(p, scale, none) y = MatMul(d, e)",
        (1,),
    ),
}


@pytest.mark.parametrize("zero", [np.uint8(128), np.int8(0)])
@pytest.mark.parametrize("name", FULL_RANGE)
def test_operands_of_the_full_range_do_not_overflow(name, zero, open_device, tmp_path):
    shape, layer, weights = FULL_RANGE[name]
    text = f"""g (float{shape} x) => (y) {{
        q = QuantizeLinear(x, scale, zero)  d = DequantizeLinear(q, scale, zero)
        f = DequantizeLinear(w, scale)  {layer}
    }}"""
    ir = convert(text, w=codes(np.int8, *weights), scale=np.float32(0.5), zero=zero, none=np.int8(0))
    assert not ir.ir.warnings
    ir.ir.save(tmp_path / "model.xml")
    feeds = {"x": np.float32(codes(np.int8, *ir.ir.inputs[0].shape)) / 2}
    found = open_device(cpu, "current", "exact", "AVX2").run(tmp_path / "model.xml", feeds)
    assert_same([found["y"]], run_onnxruntime(ir.source, feeds), atol=0.1)


@pytest.mark.parametrize(("source", "strict", "size"), [("d", False, 0), ("x", False, 32), ("x", True, 0)])
def test_the_runtime_quantizes_no_activations_twice(source, strict, size):
    text = f"""g (float[2,64] x) => (float[2,8] y) {{
        q = QuantizeLinear(x, scale)  d = DequantizeLinear(q, scale)
        f = DequantizeLinear(w, scale)  y = MatMul({source}, f)
    }}"""
    ir = convert(text, options={"strict": strict}, w=codes(np.int8, 64, 8), scale=np.float32(0.5))
    assert core().compile_model(ir.read(), "CPU").get_property("DYNAMIC_QUANTIZATION_GROUP_SIZE") == size


def image_layer(colors, zero):
    text = """g (float[1,3,64,64] x) => (float[1,16,64,64] y) {
        q = QuantizeLinear(x, scale, zero)  d = DequantizeLinear(q, scale, zero)
        f = DequantizeLinear(w, scale)  y = Conv<pads=[1,1,1,1]>(d, f)
    }"""
    filters = np.tile(np.int8(colors).reshape(-1, 3, 1, 1), (16 // len(colors), 1, 3, 3))
    return convert(text, w=filters, scale=np.float32(0.5), zero=np.uint8(zero))


@pytest.mark.parametrize("zero", [0, 114])
@pytest.mark.parametrize(
    ("colors", "channels"),
    [
        ([[64, 64, 64]], 3),
        ([[127, 127, 127]], 4),
        ([[127, 127, 127], [127, 127, -127]], 4),
        ([[-127, -127, -127], [-127, 127, 127]], 4),
        ([[127, 127, -127], [-127, 127, 127]], 6),
        ([[-128, -128, -128]], 6),
    ],
)
def test_a_convolution_that_would_overflow_stays_in_int8_on_more_channels(colors, channels, zero):
    ir = image_layer(colors, zero)
    ir.assert_matches_reference({"x": np.where(normal(1, 3, 64, 64) > -1, 255 - zero, -zero).astype("f4") / 2})
    assert executed(ir)["Convolution", "u8"] == 1
    (filters,) = (
        op.get_data()
        for op in ir.read().get_ops()
        if op.get_type_name() == "Constant" and op.output(0).element_type.bitwidth == 8
    )
    assert filters.shape[1] == channels
    assert np.abs(filters[:, 0:-1:2].astype(int) + filters[:, 1::2]).max() <= 128
    assert not ir.ir.warnings


@pytest.mark.parametrize("test", ["y = Sign(d)", "p = Mul(d, x)  y = Cast<to=9>(p)", "y = LpNormalization<axis=1>(d)"])
@pytest.mark.parametrize("moved", ["Identity(q)", "Transpose<perm=[0,1,3,2]>(q)"])
def test_a_quantized_zero_is_exact_for_a_layer_that_tells_it(moved, test):
    text = f"""g (float[1,16,64,64] x) => (y, z) {{ q = QuantizeLinear(x, scale, zero)  m = {moved}
        d = DequantizeLinear(m, scale, zero)  f = DequantizeLinear(w, scale)  z = Conv(d, f)  {test} }}"""
    ir = convert(text, w=codes(np.int8, 16, 16, 1, 1, limit=60), scale=np.float32(0.0313), zero=np.uint8(110))
    ir.assert_matches_reference({"x": np.full((1, 16, 64, 64), 0.001, np.float32)})


@pytest.mark.parametrize(("groups", "kernels"), [(1, 0), (2, 0), (32, 1)])
def test_only_a_depthwise_convolution_takes_a_scale_for_each_channel_in_int8(groups, kernels):
    text = f"""g (float[N,32,64,64] x) => (y) {{ q = QuantizeLinear(x, scales)  d = DequantizeLinear(q, scales)
        f = DequantizeLinear(w, scale)  y = Conv<group={groups}>(d, f) }}"""
    scale, w = np.float32(2**-5), codes(np.int8, 32, 32 // groups, 3, 3, limit=60)
    ir = convert(text, w=w, scale=scale, scales=scale * np.float32([1, 2] * 16))
    ir.assert_matches_reference({"x": np.round(normal(1, 32, 64, 64) * 4) / 8})
    assert ir.compute_ops.count("FakeQuantize") == kernels


def test_int8_kernels_in_a_branch_leave_the_layers_outside_it_right():
    text = """g (float[1,32,32,32] x, bool flag) => (y, z) { t = Mul(x, channels)  y = Add(t, row)
        z = If<then_branch = a () => (c) { q = QuantizeLinear(x, scale)  d = DequantizeLinear(q, scale)
            f = DequantizeLinear(w, scale)  c = Conv(d, f) }, else_branch = b () => (n) { n = Neg(x) }>(flag) }"""
    constants = {"channels": normal(32, 1, 1), "row": normal(32, seed=1), "scale": np.float32(2**-5)}
    ir = convert(text, w=codes(np.int8, 32, 32, 1, 1, limit=60), **constants)
    ir.assert_matches_reference({"x": np.round(normal(1, 32, 32, 32) * 4) / 8, "flag": np.array(True)})
    assert 'type="FakeQuantize"' in ir.ir.xml
