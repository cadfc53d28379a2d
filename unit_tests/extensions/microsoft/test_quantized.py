import numpy as np
import pytest
from onnx.helper import make_attribute

from mo.core.errors import InvalidModelError, UnsupportedError
from unit_tests.extensions.microsoft.nodes import check, microsoft_node
from unit_tests.quantized import codes, executed
from unit_tests.support import Converted, assert_same, normal, positive, run_onnxruntime

BATCH = {0: [0]}


def scaled(dtype, scale, zero, *shape, seed=0):
    """A quantized operand, or without a shape only its parameters."""
    parameters = [np.float32(scale), dtype(zero + (128 if dtype is np.uint8 else 0))]
    return [codes(dtype, *shape, seed=seed), *parameters] if shape else parameters


def qlinear_cases(dtype):
    x, other, y = (
        scaled(dtype, 0.0213, 3, 2, 4, 5, 6),
        scaled(dtype, 0.0371, -9, 5, 6, seed=1),
        scaled(dtype, 0.0433, -7),
    )
    pool = {"kernel_shape": [3, 2], "strides": [2, 1], "pads": [1, 0, 1, 1]}
    shares = [np.float32(1 / 256), dtype(np.iinfo(dtype).min)]
    return {
        "Add": ([*x, *other, *y], {}),
        "Mul": ([*x, *other, *y], {}),
        "Sigmoid": ([*x, *shares], {}),
        "LeakyRelu": ([*x, *y], {"alpha": 0.3}),
        "Softmax": ([*x, *shares], {"axis": 1, "opset": 13}),
        "Softmax flattened": ([*x, *shares], {"axis": 2, "opset": 11}),
        "AveragePool": ([*x, *y], pool),
        "AveragePool of channels last": ([*x, *y], {**pool, "channels_last": 1, "count_include_pad": 1}),
        "AveragePool past the end": ([*x, *y], {**pool, "strides": [3, 2], "ceil_mode": 1, "count_include_pad": 1}),
        "AveragePool past no padding": (
            [*x, *y],
            {"kernel_shape": [2, 5], "strides": [2, 3], "ceil_mode": 1, "count_include_pad": 1},
        ),
        "GlobalAveragePool": ([*x, *y], {}),
        "GlobalAveragePool of channels last": ([*x, *y], {"channels_last": 1}),
        "Concat": ([*y, *x, *scaled(dtype, 0.05, 1, 2, 1, 5, 6)], {"axis": 1}),
        "Where": ([normal(2, 4, 5, 6) > 0, *x, *other, *y], {}),
        "Conv": (
            [*x, codes(np.int8, 3, 6, 2, 2, limit=63), positive(3) / 400, np.zeros(3, np.int8), *y],
            {"channels_last": 1},
        ),
    }


@pytest.mark.parametrize("dtype", [np.uint8, np.int8])
@pytest.mark.parametrize("case", qlinear_cases(np.uint8))
def test_qlinear_operators_give_the_same_codes(case, dtype):
    inputs, attributes = qlinear_cases(dtype)[case]
    constant = [place for place, x in enumerate(inputs) if np.ndim(x) < 2 or (case == "Conv" and place)]
    for varying in (None, {place: [0] for place in range(len(inputs))}):
        model, feeds = microsoft_node(f"QLinear{case.split()[0]}", inputs, constant=constant, varying=varying)
        model.graph.node[0].attribute.extend(make_attribute(*pair) for pair in attributes.items())
        Converted(model).assert_matches_reference(feeds)


@pytest.mark.parametrize("columns", [(), (5,)])
@pytest.mark.parametrize("transposed", [0, 1])
@pytest.mark.parametrize("result", [[], scaled(np.uint8, 0.11, 5)])
def test_qgemm(columns, transposed, result):
    b = codes(np.int8, *((5, 7) if transposed else (7, 5)), limit=63)
    weights = [b, np.asarray(positive(*columns) / 100), np.zeros(columns, np.int8)]
    inputs = [*scaled(np.uint8, 0.0213, 3, 4, 7), *weights, codes(np.int32, 5) * 9, *result]
    check("QGemm", inputs, varying=BATCH, constant=range(1, 9), transB=transposed, alpha=0.7)


@pytest.mark.parametrize("columns", [(), (5,)])
def test_products_that_give_floats(columns):
    b, scale, zero = codes(np.uint8, 7, 5), np.asarray(positive(*columns) / 100), codes(np.uint8, *columns)
    a, a_scale, a_zero = scaled(np.uint8, 0.0213, 3, 2, 4, 7)
    check("MatMulIntegerToFloat", [a, b, a_scale, scale, a_zero, zero, normal(5)], varying=BATCH, constant=range(1, 7))
    check("DynamicQuantizeMatMul", [normal(2, 4, 7), b, scale, zero, normal(5)], varying=BATCH, constant=range(1, 5))


@pytest.mark.parametrize(
    ("first", "second"), [((5,), ()), ((1, 5), (1,)), ((), (2, 5, 1)), ((5, 1), (5,)), ((5,), (5, 1))]
)
def test_the_scales_of_a_product_come_in_either_order(first, second):
    scales = [np.asarray(positive(*shape, seed=seed) / 100) for seed, shape in enumerate((first, second))]
    inputs = [codes(np.uint8, 2, 5, 5), codes(np.uint8, 5, 5), *scales, np.uint8(3), np.uint8(120)]
    check("MatMulIntegerToFloat", inputs, varying={0: [1]}, constant=range(1, 6))


def nbits(bits, depth, zero, columns=6, block=16):
    blocks = -(-depth // block)
    zeros = {
        "none": None,
        "packed": codes(np.uint8, columns, -(-blocks * bits // 8)),
        "float": positive(columns, blocks),
    }
    weights = [codes(np.uint8, columns, blocks, block * bits // 8), positive(columns, blocks) / 2**bits, zeros[zero]]
    return [normal(2, 3, depth), *weights], {"K": depth, "N": columns, "bits": bits, "block_size": block}


@pytest.mark.parametrize("depth", [16, 48, 40])
@pytest.mark.parametrize(
    ("bits", "zero"), [(2, "none"), (2, "packed"), (4, "none"), (4, "packed"), (4, "float"), (8, "none"), (8, "packed")]
)
def test_matmul_nbits(bits, zero, depth):
    inputs, attributes = nbits(bits, depth, zero)
    check("MatMulNBits", [*inputs, None, normal(6)], varying={0: [0, 1]}, constant=range(1, 6), **attributes)


def test_matmul_nbits_with_weights_that_are_inputs():
    inputs, attributes = nbits(4, 48, "packed")
    check("MatMulNBits", inputs, varying=BATCH, **attributes)


def test_matmul_nbits_with_groups():
    """onnxruntime is given float zero points: with packed ones, even groups in natural order change its result."""
    (*inputs, packed), attributes = nbits(4, 48, "packed")
    floats = np.stack([packed & 15, packed >> 4], -1).reshape(6, 4)[:, :3].astype(np.float32)
    groups = np.random.default_rng(0).permutation(48).astype(np.int32) // 16
    ours, theirs = (
        microsoft_node("MatMulNBits", [*inputs, zeros, groups], constant=range(1, 5), **attributes)
        for zeros in (packed, floats)
    )
    assert_same(Converted(ours[0]).run(ours[1]), run_onnxruntime(*theirs))


@pytest.mark.parametrize("zero", ["none", "packed"])
def test_four_bit_weights_stay_packed_down_to_the_kernel(zero):
    inputs, attributes = nbits(4, 96, zero, columns=64, block=32)
    ir = check("MatMulNBits", inputs, varying=BATCH, constant=[1, 2, 3], **attributes)
    assert executed(ir)["FullyConnected", "i4" if zero == "none" else "u4"] == 1
    assert len(ir.ir.weights) <= ir.source.ByteSize()


@pytest.mark.parametrize("bits", [4, 8])
@pytest.mark.parametrize("with_zeros", [False, True])
def test_gather_block_quantized(bits, with_zeros):
    zeros = [codes(np.uint8, 9, -(-3 * bits // 8))] * with_zeros
    inputs = [codes(np.uint8, 9, 48 * bits // 8), np.array([[8, 0, -2, 9, -10]]), positive(9, 3), *zeros]
    check("GatherBlockQuantized", inputs, varying={1: [0, 1]}, constant=[0, 2, 3], bits=bits, block_size=16)


def test_weights_that_do_not_fit_are_refused():
    inputs, attributes = nbits(4, 48, "none")
    with pytest.raises(UnsupportedError, match="bits=3"):
        Converted(microsoft_node("MatMulNBits", inputs, **attributes | {"bits": 3})[0])
    with pytest.raises(InvalidModelError, match="weights have"):
        Converted(microsoft_node("MatMulNBits", inputs, **attributes | {"N": 7})[0])


@pytest.mark.parametrize("left_out", [(), (1, 4, 7, 10, 15)])
def test_quantized_embed_norm(left_out):
    words, segments, mask = np.array([[[3, 1, 9]], [[0, 1, 1]], [[1, 1, 0]]], np.int32)
    shapes = [(10, 16), (6, 16), (2, 16), (16,), (16,)]
    tables = [codes(np.uint8, *shape, seed=seed) for seed, shape in enumerate(shapes)]
    inputs = [words, segments, *tables, mask, *positive(5) / 100, *codes(np.uint8, 5)]
    inputs = [None if place in left_out else x for place, x in enumerate(inputs)]
    constant = [*range(2, 7), *range(8, 18)]
    check("QEmbedLayerNormalization", inputs, varying={0: [1], 1: [1], 7: [1]}, constant=constant, outputs=2)
