import ml_dtypes
import numpy as np
import pytest

from mo.core.errors import InvalidModelError
from unit_tests.quantized import codes, executed
from unit_tests.support import (
    Converted,
    assert_same,
    check_node,
    convert,
    normal,
    one_node,
    positive,
    run_evaluator,
    run_onnxruntime,
)

EXACT = {"rtol": 0, "atol": 0, "opset": 21}
GRANULARITIES = [
    ((), {}),
    ((6,), {}),
    ((4,), {"axis": -1}),
    ((2, 2, 4), {"block_size": 3}),
    ((2, 2, 4), {"block_size": 4}),
    ((2, 6, 1), {"axis": 2, "block_size": 4}),
]


@pytest.mark.parametrize("dtype", [np.uint8, np.int8, np.int16, np.uint16])
@pytest.mark.parametrize(("shape", "attributes"), GRANULARITIES)
@pytest.mark.parametrize("constant", [(), (1, 2)])
def test_quantize_and_dequantize_are_exact(dtype, shape, attributes, constant):
    """Half of the numbers are at or next to a tie, and some saturate."""
    scale, zero = np.asarray(positive(*shape) / 10), codes(dtype, *shape, limit=101)
    halves = codes(np.int16, 2, 6, 4, limit=400).astype(np.float32) / 2
    one = run_onnxruntime(*one_node("DequantizeLinear", [np.ones((2, 6, 4), dtype), scale], opset=21, **attributes))[0]
    node = {"constant": constant, "dynamic": not attributes.get("block_size"), **attributes, **EXACT}
    check_node("QuantizeLinear", [halves * one, scale, zero], **node)
    check_node("DequantizeLinear", [codes(dtype, 2, 6, 4), scale, zero], options={"strict": True}, **node)


def with_weights(use, dtype, axis, block):
    """A model that uses a dequantized matrix `d`."""
    sizes = [-(-96 // block) if block and place == axis else 96 for place in range(2 if block else 1)]
    constants = {"w": codes(np.uint8, 96, 96, limit=7).astype(dtype), "scale": positive(*sizes)}
    if "float" not in dtype.__name__:
        constants["zero"] = codes(np.uint8, *sizes, limit=7).astype(dtype)
    dequantize = f"d = DequantizeLinear<axis={axis}, block_size={block}>({', '.join(constants)})"
    return convert(f"g (float[3,96] x, int64[2,3] i) => (y) {{ {dequantize}  y = {use} }}", opset=21, **constants)


@pytest.mark.parametrize("use", ["MatMul(x, d)", "Gemm<transB=1>(x, d)", "Gather(d, i)"])
@pytest.mark.parametrize("axis", [0, 1])
@pytest.mark.parametrize(
    ("dtype", "block"),
    [
        (np.int8, 0),
        (ml_dtypes.uint4, 0),
        (ml_dtypes.float8_e4m3fn, 0),
        (np.uint8, 3),
        (ml_dtypes.int4, 32),
        (ml_dtypes.uint4, 40),
    ],
)
def test_weights_stay_packed_and_right_however_their_scales_lie(use, dtype, axis, block):
    ir = with_weights(use, dtype, axis, block).assert_matches_reference(reference=run_evaluator, atol=1e-3)
    assert len(ir.ir.weights) <= ir.source.ByteSize() + 96 * 8 * (block == 40)  # uneven blocks need their indices


@pytest.mark.parametrize(
    ("use", "axis", "block"),
    [
        ("MatMul(x, d)", 1, 0),
        ("MatMul(x, d)", 0, 32),
        ("Gemm<transB=1>(x, d)", 1, 32),
        ("Gather(d, i)", 0, 0),
        ("Gather(d, i)", 1, 32),
    ],
)
def test_the_usual_layouts_reach_the_kernels_for_packed_weights(use, axis, block):
    assert {("FullyConnected", "u4"), ("Gather", "u4")} & set(executed(with_weights(use, ml_dtypes.uint4, axis, block)))


@pytest.mark.parametrize(
    "x", [normal(5, 7), positive(9), -positive(9), np.zeros(4, np.float32), np.arange(511.0, dtype="f")]
)
def test_dynamic_quantization(x):
    check_node("DynamicQuantizeLinear", [x], outputs=3, dynamic=True, **EXACT)


@pytest.mark.parametrize("terms", [5, 300, 5000])
@pytest.mark.parametrize("constant", [(), (1, 2, 3)])
def test_integer_products_are_exact_beyond_what_floats_hold(terms, constant):
    a, b = codes(np.uint8, 2, terms) | 128, codes(np.uint8, terms, 3) | 128
    model, feeds = one_node("MatMulInteger", [a, b, np.uint8(3), np.array([0, 1, 2], np.uint8)], constant=constant)
    assert_same(Converted(model).run(feeds), [(a.astype(np.int32) - 3) @ (b - np.arange(3, dtype=np.int32))])


def test_integer_convolution_pads_with_the_zero_point():
    inputs = [codes(np.uint8, 2, 4, 5, 5), codes(np.uint8, 6, 2, 3, 3), np.uint8(77), np.uint8(130)]
    check_node("ConvInteger", inputs, constant=[1, 2, 3], group=2, pads=[1, 2, 0, 1], dynamic=True)


@pytest.mark.parametrize(
    ("inputs", "attributes", "complaint"),
    [
        ([positive(5)], {}, "does not fit axis 1"),
        ([positive(2, 3)], {"block_size": 2}, "Blocks of 2"),
        ([positive(), np.int8(0)], {}, "zero point is i8"),
    ],
)
def test_parameters_that_do_not_fit_are_invalid(inputs, attributes, complaint):
    with pytest.raises(InvalidModelError, match=complaint):
        Converted(one_node("DequantizeLinear", [codes(np.uint8, 2, 4), *inputs], opset=21, **attributes)[0])
