import numpy as np
import pytest

from mo.api import convert
from mo.graph.context import Context
from mo.options.conversion import Options
from unit_tests.support import Converted, normal, parse

PRODUCT = "g (float[2,100] x) => (float[2,100] y) { y = MatMul(x, w) }"
QUOTIENT = "g (float[100,100] x) => (float[100,100] y) { y = Div(x, w) }"


def with_one(value):
    weight = normal(100, 100)
    weight[3, 4] = value
    return weight


def compress(text, weight):
    return Converted(parse(text, w=weight), compress_to_fp16=True)


def test_large_weights_are_stored_as_f16_behind_a_marked_convert():
    weight = with_one(1e-12)  # one tiny term among a hundred does not matter
    ir = compress(PRODUCT, weight)
    assert ir.ir.weights == weight.astype(np.float16).tobytes()
    assert ir.layers("Convert")[0].find("rt_info/attribute").get("name") == "decompression"
    assert [port.type for port in ir.ir.inputs + ir.ir.outputs] == ["f32", "f32"]
    ir.assert_matches_reference(atol=0.02)


def test_precision_is_kept_by_default():
    assert Converted(parse(PRODUCT, w=normal(100, 100))).ir.weights == normal(100, 100).tobytes()


def test_small_constants_stay_f32():
    assert compress(PRODUCT.replace("100", "64"), normal(64, 64)).compute_ops == ["MatMul"]


def test_a_narrow_layer_stays_f32_where_that_costs_little():
    text = "g (float[2,100] x) => (float[2,7000] y) { a = MatMul(x, w)  b = Tanh(a)  y = MatMul(b, v) }"
    ir = Converted(parse(text, w=normal(100, 100), v=normal(100, 7000)), compress_to_fp16=True)
    assert len(ir.ir.weights) == 4 * 100 * 100 + 2 * 100 * 7000


@pytest.mark.parametrize(
    ("text", "weight", "reason"),
    [
        (PRODUCT, with_one(1e5), "overflow"),
        (PRODUCT, with_one(-np.inf), "overflow"),
        (PRODUCT, with_one(np.nan), "overflow"),
        (PRODUCT, normal(100, 100) * np.float32(1e-9), "vanish"),
        (PRODUCT, normal(100, 100) * np.float32([1, 1e-9] * 50), "vanish"),
        (PRODUCT, normal(100, 100) * np.float32(2e-6), "vanish"),
        (QUOTIENT, with_one(1e-12), "vanish"),
    ],
)
def test_what_f16_cannot_hold_stays_f32_and_is_reported(text, weight, reason):
    context = Context(Options(compress_to_fp16=True))
    assert convert(parse(text, w=weight), context).weights == weight.tobytes()
    assert f"The constant 'w' stays f32: in f16 it would {reason}" in [note.message for note in context.notes]


@pytest.mark.parametrize(("mean", "is_halved"), [(0, True), (1000, False)])
def test_a_large_offset_stays_f32(mean, is_halved):
    model = parse("g (float[2,20000] x) => (y) { y = Sub(x, m) }", m=(m := normal(20000) + mean))
    converted, x = Converted(model, compress_to_fp16=True), normal(2, 20000, seed=1) + mean
    np.testing.assert_allclose(converted.run({"x": x})[0], x - m, atol=4e-3)
    assert (len(converted.ir.weights) < m.nbytes) == is_halved


def test_thresholds_stay_exact():
    ir = compress("g (float[100,100] x) => (bool[100,100] y) { y = Less(x, w) }", normal(100, 100))
    ir.assert_matches_reference({"x": normal(100, 100) * np.float32(1.00001)})


def every_tenth(value):
    return np.float32([value, *[1] * 9] * 10)


@pytest.mark.parametrize("transposed", [0, 1])
def test_behind_a_norm_only_faint_outputs_keep_a_weight_in_f32(transposed):
    text = (
        "g (float[2,100] x) => (float[2,100] y) {"
        f" n = LayerNormalization(x, gamma)  y = Gemm <transB = {transposed}> (n, w) }}"
    )
    dead_inputs = Converted(parse(text, gamma=every_tenth(1e-9), w=normal(100, 100)), compress_to_fp16=True)
    assert len(dead_inputs.ir.weights) < 3 * 100 * 100
    dead_inputs.assert_matches_reference(atol=0.02)

    weight = normal(100, 100) * every_tenth(1e-9)
    model = parse(text, gamma=every_tenth(2), w=weight.T if transposed else weight)
    Converted(model, compress_to_fp16=True).assert_matches_reference(rtol=1e-3, atol=0)


@pytest.mark.parametrize("transposed", [0, 1])
def test_one_input_feature_in_large_units_keeps_the_first_weight_in_f32(transposed):
    text = f"g (float[2,100] x) => (float[2,100] y) {{ y = Gemm <transB = {transposed}> (x, w) }}"
    unit = np.float32([1e8, *[1] * 99])
    weight = normal(100, 100) / unit
    ir = compress(text, weight if transposed else weight.T)
    ir.assert_matches_reference({"x": normal(2, 100) * unit}, atol=0.02)


@pytest.mark.parametrize(
    ("scale", "layers"),
    [(normal(100), ["Multiply", "Convert", "MatMul"]), (np.float32([0.125, -2] * 50), ["Convert", "MatMul"])],
)
def test_a_matrix_that_f16_holds_exactly_is_not_scaled_out_of_it(scale, layers):
    text = "g (float[2,100] x) => (float[2,100] y) { s = Mul(x, scale)  y = MatMul(s, w) }"
    model = parse(text, scale=scale, w=normal(100, 100).astype(np.float16).astype(np.float32))
    ir = Converted(model, compress_to_fp16=True)
    assert ir.compute_ops == layers
    ir.assert_matches_reference()
    assert Converted(model).compute_ops == ["MatMul"]
