import numpy as np
import onnx
import pytest
from onnxruntime.quantization import quantize_dynamic

from unit_tests.language import decoders
from unit_tests.quantized import codes, executed
from unit_tests.support import Converted, normal, parse, positive

TERMS, WIDTH = 130, 136


def dynamic_layer(w, shape="N,T", scales=None):
    text = f"""g (float[{shape},{len(w)}] input) => (y) {{
        q, s, z = DynamicQuantizeLinear(input)
        sums = MatMulInteger(q, w, z)
        floats = Cast<to=1>(sums)
        both = Mul(s, scales)
        y = Mul(floats, both)
    }}"""
    return parse(text, w=w, scales=positive(w.shape[1]) if scales is None else scales)


def by_definition(x, w, scales):
    """onnxruntime's own kernels overflow without VNNI."""
    low, high = min(x.min(), np.float32(0)), max(x.max(), np.float32(0))
    step = (high - low) / np.float32(255) or np.float32(1)
    zero = np.rint(-low / step)
    centered = np.clip(np.rint(x / step) + zero, 0, 255) - zero
    return np.float32(centered.astype(np.int64) @ w) * (step * scales)


def assert_exact(ir, x, w, scales=None):
    """But for the last bits of the scales. A sum that is off by 1 would be off by more."""
    (found,) = ir.run({"input": x})
    np.testing.assert_allclose(found, by_definition(x, w, positive(w.shape[1]) if scales is None else scales), 5e-7)


def runs_in_int8(ir):
    return executed(ir)["FullyConnected", "u8"] == 1


def narrow_weights():
    return codes(np.int8, TERMS, WIDTH, limit=64)


def with_outliers(rows):
    w = narrow_weights()
    w[:rows, 0::4], w[:rows, 1::4] = 127, -128
    return w


@pytest.mark.parametrize("scales", [positive(WIDTH), np.float32(0.5)], ids=["by output", "one"])
@pytest.mark.parametrize(("shape", "sizes"), [("N,T", [(2, 5), (1, 1)]), ("T", [(7,)]), ("2,40", [(2, 40)])])
def test_the_sums_are_exact_and_in_int8(shape, sizes, scales):
    ir = Converted(dynamic_layer(w := narrow_weights(), shape, scales), compress_to_fp16=True)
    for size in sizes:
        for x in (normal(*size, TERMS), positive(*size, TERMS), -positive(*size, TERMS), np.zeros((*size, TERMS), "f")):
            assert_exact(ir, x, w, scales)
    assert runs_in_int8(ir)


@pytest.mark.parametrize("size", [(0, 3), (2, 0)])
def test_an_empty_input_keeps_its_shape(size):
    (y,) = Converted(dynamic_layer(narrow_weights())).run({"input": normal(*size, TERMS)})
    assert y.shape == (*size, WIDTH)


@pytest.mark.parametrize("rows", [1, 2, 7])
def test_weights_of_8_bits_do_not_overflow_at_the_greatest_codes(rows):
    ir = Converted(dynamic_layer(w := with_outliers(rows)))
    for x in (np.ones((1, 3, TERMS), "f"), normal(2, 3, TERMS)):
        assert_exact(ir, x, w)
    assert runs_in_int8(ir)
    assert not ir.ir.warnings


@pytest.mark.parametrize(
    ("model", "options"),
    [
        (dynamic_layer(narrow_weights()), {"strict": True}),
        (dynamic_layer(narrow_weights()), {"target_device": "GPU"}),
        (dynamic_layer(narrow_weights()), {"target_runtime": "2024.6"}),
        (dynamic_layer(narrow_weights(), "1,2"), {}),
        (dynamic_layer(narrow_weights(), "N,H,W"), {}),
        (dynamic_layer(np.abs(narrow_weights())), {}),
        (dynamic_layer(codes(np.int8, TERMS, WIDTH)), {}),
    ],
    ids=["strict", "GPU", "old release", "little work", "four axes", "sums that cancel", "8 bits throughout"],
)
def test_other_products_stay_in_floats(model, options):
    assert "FakeQuantize" not in Converted(model, **options).compute_ops


@pytest.mark.parametrize("stateful", [False, True])
def test_a_decoder_with_states_keeps_its_products(stateful, tmp_path):
    quantize_dynamic(decoders.plain(), tmp_path / "int8.onnx", op_types_to_quantize=["MatMul"], reduce_range=True)
    ir = Converted(onnx.load(tmp_path / "int8.onnx"), stateful=stateful)
    assert ("FakeQuantize" in ir.compute_ops) != stateful


def test_a_quantized_embedding_is_rounded_once():
    text = "g (int64[T] ids) => (y) { rows = Gather(table, ids)  y = DequantizeLinear(rows, scale, zero) }"
    model = parse(text, table=codes(np.uint8, 50, 64), scale=np.float32(0.0123), zero=np.uint8(77))
    Converted(model).assert_matches_reference({"ids": np.arange(50)}, rtol=0, atol=0)
