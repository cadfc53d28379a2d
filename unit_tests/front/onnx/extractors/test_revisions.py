"""Old revisions and corner cases that ONNX's suite lacks, and that are seldom drawn."""

import ml_dtypes
import numpy as np
import pytest
from onnx import helper

from mo import backend
from mo.core.errors import InvalidModelError
from unit_tests.support import Converted, assert_same, check_node, normal, one_node, positive, run_evaluator

A = positive(2, 3, 4, 5)
SPECIAL = np.float32([0, -0.0, 1, -1.5, 3e-5, 0.1, 447, 470, 6e4, -1e30, np.inf, -np.inf, np.nan])


def result(op, *inputs, **node):
    return backend.run_model(*one_node(op, inputs, **node))[0]


def code(dtype):
    return helper.np_dtype_to_tensor_dtype(np.dtype(dtype))


@pytest.mark.parametrize("opset", [1, 6])
@pytest.mark.parametrize(
    ("op", "function"),
    [("Add", np.add), ("Sub", np.subtract), ("Div", np.divide), ("Pow", np.power), ("Greater", np.greater)],
)
@pytest.mark.parametrize(
    ("shape", "axis", "lined_up"),
    [
        ((3, 4), {"axis": 1}, (3, 4, 1)),
        ((2,), {"axis": 0}, (2, 1, 1, 1)),
        ((4, 5), {}, (4, 5)),
        ((1, 1), {"axis": 3}, ()),
    ],
)
def test_broadcasting_by_axis(op, function, opset, shape, axis, lined_up):
    b = positive(*shape)
    assert_same([result(op, A, b, opset=opset, broadcast=1, **axis)], [function(A, b.reshape(lined_up))])


@pytest.mark.parametrize(
    ("op", "inputs", "attributes", "words"),
    [
        ("Add", [A, positive(5)], {"opset": 6}, "differ"),
        ("Add", [A, positive(4, 5)], {"opset": 6, "broadcast": 1, "axis": 3}, "does not fit"),
        ("Einsum", [A], {"equation": "ab,bc"}, "2 terms for 1 operands"),
        ("Einsum", [A], {"equation": "abc"}, "rank 4"),
        ("Einsum", [A], {"equation": "abcd->e"}, "no operand has"),
        ("Einsum", [A], {"equation": "aabc"}, "differ"),
        ("Det", [A], {}, "rows and columns"),
        ("BitCast", [A], {"opset": 26, "to": 10}, "differ in width"),
    ],
)
def test_invalid_nodes_are_refused(op, inputs, attributes, words):
    with pytest.raises(InvalidModelError, match=words):
        Converted(one_node(op, inputs, **attributes)[0])


def test_old_slopes_run_along_the_channels():
    x, slopes = normal(2, 3, 3), normal(3)
    assert_same([result("PRelu", x, slopes, opset=6)], [np.where(x < 0, x * slopes[:, None], x)])


def test_old_gemm_and_cast():
    a, b, c = normal(2, 3), normal(3, 4), normal(4)
    assert_same([result("Gemm", a, b, c, opset=6, broadcast=1, beta=2.0)], [a @ b + 2 * c])
    assert_same([result("Cast", a * 9, opset=1, to="INT32")], [np.int32(a * 9)])


@pytest.mark.parametrize(("low", "high"), [(2, 1), (-np.inf, 0.5), (-1, 1)])
def test_clip(low, high):
    x = normal(9) * 2
    assert_same([result("Clip", x, *np.float32([low, high]), constant=[1, 2])], [np.minimum(np.maximum(x, low), high)])


@pytest.mark.parametrize("constant", [[], [1]])
@pytest.mark.parametrize("op", ["Greater", "GreaterOrEqual", "Less", "LessOrEqual", "Equal"])
def test_nan_compares_false(op, constant):
    check_node(op, [SPECIAL, np.float32(1)], constant=constant)


def test_celu_with_a_negative_alpha():
    check_node("Celu", [normal(9)], alpha=-2.0, reference=run_evaluator)


@pytest.mark.parametrize(("op", "function"), [("Log1p", np.log1p), ("Expm1", np.expm1)])
def test_functions_near_zero_keep_their_relative_accuracy(op, function):
    x = np.float32(np.outer([1, -1], np.geomspace(1e-12, 0.99, 200)))
    assert_same([result(op, x, opset=29)], [function(x)], rtol=2e-6, atol=0)


def test_an_integer_power_is_exact():
    assert_same([result("Pow", np.int32([91, -73]), np.int64(4), constant=[1])], [np.int32([91**4, 73**4])])


@pytest.mark.parametrize("saturate", [0, 1])
@pytest.mark.parametrize("dtype", [ml_dtypes.float8_e4m3fn, ml_dtypes.float8_e5m2])
def test_a_cast_to_float8(dtype, saturate):
    greatest = float(ml_dtypes.finfo(dtype).max)
    expected = (np.clip(SPECIAL, -greatest, greatest) if saturate else SPECIAL).astype(dtype)
    found = result("Cast", SPECIAL, opset=21, to=code(dtype), saturate=saturate)
    np.testing.assert_array_equal(np.float32(found), np.float32(expected))


@pytest.mark.parametrize(
    ("mode", "powers"),
    [("up", [-20, 0, 1, 1, 2, 101]), ("down", [-20, 0, 0, 0, 1, 100]), ("nearest", [-20, 0, 0, 1, 2, 100])],
)
def test_a_cast_to_a_power_of_two(mode, powers):
    x = np.float32([2.0**-20, 1, 1.0000001, 1.5, 3.9999998, 2.0**100 * 1.1, np.inf, np.nan])
    for saturate, infinity in enumerate([np.nan, 2.0**127]):
        found = result("Cast", x, opset=24, to=code(ml_dtypes.float8_e8m0fnu), round_mode=mode, saturate=saturate)
        np.testing.assert_array_equal(np.float64(found), [*np.exp2(powers), infinity, np.nan])


@pytest.mark.parametrize("constant", [[], [0]])
@pytest.mark.parametrize(
    ("real", "whole"), [("float32", "int32"), ("float16", "uint16"), (ml_dtypes.bfloat16, "int16")]
)
def test_bit_casts_between_floats_and_integers(real, whole, constant):
    with np.errstate(over="ignore"):
        x = np.append(SPECIAL[:-1], normal(200) * np.exp(normal(200, seed=1) * 6)).astype(real)
    np.testing.assert_array_equal(result("BitCast", x, opset=26, to=code(whole), constant=constant), x.view(whole))
    assert result("BitCast", x.view(whole), opset=26, to=code(real), constant=constant).tobytes() == x.tobytes()


@pytest.mark.parametrize("direction", ["LEFT", "RIGHT"])
@pytest.mark.parametrize("dtype", ["uint8", "int16", "uint16", "int32", "uint32"])
def test_shifts_by_every_count(dtype, direction):
    limits = np.iinfo(dtype)
    x, counts = np.array([[limits.min], [1], [101], [limits.max]], dtype), np.arange(40, dtype=dtype)
    expected = x << counts if direction == "LEFT" else x >> counts
    assert_same([result("BitShift", x, counts, opset=28, direction=direction)], [expected])


@pytest.mark.parametrize("options", [{}, {"static_shape": True}])
def test_a_long_cumulative_log_sum_is_stable(options):
    x = normal(2, 37) * 100
    expected = [np.logaddexp.accumulate(x, 1)]
    check_node("LogCumSumExp", [x], opset=29, axis=1, options=options, reference=lambda *_: expected)


def test_a_singular_matrix_has_the_determinant_zero():
    assert_same([result("Det", np.float32([[[0, 1], [0, 2]], [[1, 2], [2, 4]]]))], [np.float32([0, 0])])


@pytest.mark.parametrize("constant", [range(5), []])
def test_mel_filters(constant):
    operands = [np.int64(20), np.int64(400), np.int64(16000), np.float32(20), np.float32(7600)]
    check_node("MelWeightMatrix", operands, constant=constant)


def test_a_size_that_keeps_the_aspect_ratio_is_rounded_to_the_nearest():
    operands = [normal(1, 1, 2, 4), None, None, np.int64([1, 3])]
    attributes = {"axes": [2, 3], "keep_aspect_ratio_policy": "not_smaller"}
    check_node("Resize", operands, constant=[3], options={"static_shape": True}, **attributes)


SAME = {"kernel_shape": [3, 3], "strides": [2, 3], "outputs": 2, "dynamic": True}
LONG = np.int32([[2**30 + 1, 5], [-(2**29) - 3, 7]])
CORNERS = {
    "indices with lower padding": ("MaxPool", [normal(2, 2, 7, 8)], SAME | {"auto_pad": "SAME_LOWER"}),
    "indices with upper padding": ("MaxPool", [normal(2, 2, 7, 8)], SAME | {"auto_pad": "SAME_UPPER"}),
    "a window wider than the channels": ("LRN", [normal(1, 4, 2, 3)], {"size": 5, "dynamic": True}),
    "a computed fill beside long integers": ("Pad", [LONG, np.int64([1, 1, 3, 0]), np.int32(-12)], {"constant": [1]}),
    "nothing selected": ("Compress", [normal(3), np.zeros(3, bool)], {"constant": [1]}),
    "an empty sum": ("Gemm", [normal(2, 0), normal(0, 4), normal(4)], {"constant": [2]}),
    "a broadcast to nothing": ("Expand", [normal(2, 1, 3), np.int64([0, 1])], {"constant": [1]}),
    "empty rows": ("MatMul", [normal(2, 3, 2), normal(2, 0)], {"constant": [1], "dynamic": True}),
    "a computed k of 0": ("TopK", [normal(9, 3, 11), np.int64([0])], {"axis": 1, "outputs": 2}),
    "data larger than the indices": ("GatherElements", [normal(2, 5), np.int64([[4, 0, 1]])], {"axis": 1}),
    "computed repeats of all axes": ("Tile", [normal(2, 3, 4, 5), np.int64([2, 2, 2, 2])], {}),
    "unsorted values alone": ("Unique", [np.float32([2, 1, 1, 3, 4, 3])], {"sorted": 0}),
    "distinct slices": ("Unique", [np.int8([[0, 2, 1], [1, 0, 0]])], {"axis": 1, "outputs": 4}),
    "a signal shorter than its transform": ("DFT", [normal(3, 4, 1), np.int64(9)], {"onesided": 1, "constant": [1]}),
}


@pytest.mark.parametrize(("op", "inputs", "node"), CORNERS.values(), ids=CORNERS)
def test_a_corner_that_the_runtime_gets_wrong_by_itself(op, inputs, node):
    check_node(op, inputs, **node)


def test_the_bits_of_floats_of_every_exponent():
    x = np.ldexp(np.float32(1.25), np.arange(-126, 128))
    check_node("BitCast", [x], opset=26, to=6, reference=lambda *_: [x.view("i4")])
    check_node("BitCast", [x.view("i4")], opset=26, to=1, reference=lambda *_: [x], rtol=0, atol=0)
