"""Whatever can be computed at conversion time gives what the runtime would."""

from itertools import product

import numpy as np
import pytest

from mo import ops
from mo.core import dtype as dtypes
from mo.graph.op import Op
from unit_tests.back.legalize.graphs import Built
from unit_tests.support import Converted, assert_same, normal, one_node, positive

X, Y, POSITIVE = normal(3, 4) * 3, normal(4) * 3, positive(3, 4) + 0.5
HALVES = np.float32(np.arange(-6, 6).reshape(3, 4) / 2)
M, N = np.int64([[7, -7, 0, 9], [-9, 3, -1, 12], [5, 5, -4, 2]]), np.int64([2, -3, 5, -4])
P, Q = M > 0, N > 0
BOXES = positive(2, 9, 4)
ROUNDINGS = ("round_prefer_floor", "round_prefer_ceil", "floor", "ceil", "simple")
TRANSFORMS = ("half_pixel", "pytorch_half_pixel", "align_corners", "asymmetric", "tf_half_pixel_for_nn")
PLACES = np.int64([[2, -1, 0, 1], [0, 0, 1, -3]])


def case(*arrays, fixed=(), **attrs):
    """The operands that may or may not be constant, those that always are, and the attributes."""
    return arrays, fixed, attrs


def each(names, *cases):
    return {getattr(ops, name): cases for name in names.split()}


def reductions(*arrays):
    return [case(x, fixed=[axes], keep_dims=keep) for x in arrays for axes, keep in (([-1], True), ([0, 1], False))]


def resizings():
    methods = [{"mode": "nearest", "nearest_mode": how} for how in ROUNDINGS] + [
        {"mode": "linear_onnx"},
        {"mode": "cubic"},
    ]
    for number, (method, transform) in enumerate(product(methods, TRANSFORMS)):
        attrs = {"shape_calculation_mode": ("sizes", "scales")[number % 2], "coordinate_transformation_mode": transform}
        yield case(normal(1, 2, 6, 5), fixed=[[4, 12], [0.7, 2.5], [2, 3]], **method, **attrs)


CASES = {
    **each("asinh atan cos cosh erf exp sigmoid sin sinh tan tanh", case(X)),
    **each("acos asin atanh", case(np.tanh(X / 4))),
    **each("acosh log sqrt", case(POSITIVE)),
    **each("ceiling floor round_to_even", case(X), case(HALVES)),
    **each("absolute negative sign relu", case(HALVES), case(M)),
    **each("is_nan", case(np.float32([1, np.nan, np.inf]))),
    **each("logical_not", case(P)),
    **each("bitwise_not", case(M), case(np.uint8(M))),
    **each("add subtract multiply floor_mod truncated_mod maximum minimum", case(X, Y), case(M, N)),
    **each("divide", case(X, Y), case(M, N), case(M, N, m_pythondiv=True)),
    **each("power", case(POSITIVE, Y), case(X, np.float32(3))),
    **each("equal not_equal less less_equal greater greater_equal", case(HALVES, HALVES[1]), case(M, M[2])),
    **each("logical_and logical_or logical_xor", case(P, Q)),
    **each("bitwise_and bitwise_or bitwise_xor", case(M, N)),
    **each("shift_left shift_right", case(M, abs(N))),
    **each("select", case(Q, X, Y), case(P, M, N)),
    **each("clamp", case(X, min=-1.0, max=0.5)),
    **each(
        "convert",
        *(case(x, destination_type=to) for x in (X, M * 20) for to in (dtypes.i32, dtypes.i8, dtypes.boolean)),
        case(X, destination_type=dtypes.f16),
        case(P, destination_type=dtypes.i64),
    ),
    **each("reduce_sum reduce_prod reduce_max reduce_min", *reductions(X, N.reshape(2, 2))),
    **each("reduce_mean", *reductions(X)),
    **each("reduce_all reduce_any", *reductions(P, M > -9)),
    **each("reshape", case(M, fixed=[[0, 2, -1]], special_zero=True)),
    **each("squeeze", case(M[:, None], fixed=[[-2]])),
    **each("unsqueeze", case(M, fixed=[[-1, 0]])),
    **each("transpose", case(M.reshape(2, 3, 2), fixed=[[2, 0, 1]])),
    **each("concat", case(M, PLACES, axis=0), case(X, X, axis=-1)),
    **each("broadcast", case(N, fixed=[[2, 1]]), case(N, fixed=[[2, 4]], mode="numpy")),
    **each("tile", case(M, fixed=[[2, 3]])),
    **each(
        "pad",
        case(X, fixed=[[1, 0], [2, 3], 1.5]),
        *(case(M, fixed=[[1, 0], [2, 3]], pad_mode=mode) for mode in ("edge", "reflect", "symmetric")),
    ),
    **each("slice_", case(M, fixed=[[-1, 1], [-9, 9], [-2, 2], [0, 1]]), case(M, fixed=[[-9], [-99], [-1], [1]])),
    **each("split", case(M, fixed=[1, [1, -1, 1]])),
    **each("split_evenly", case(M, fixed=[-1], num_splits=2)),
    **each("gather", case(M, fixed=[PLACES, 1])),
    **each("gather_elements", case(M, fixed=[PLACES], axis=0)),
    **each("gather_nd", case(M, fixed=[PLACES.T]), case(M, fixed=[[[3], [-1], [0]]], batch_dims=1)),
    **each(
        "scatter_elements",
        case(M, fixed=[PLACES[:1], M[1:2], 0]),
        *(case(M, fixed=[PLACES // 2, M[1:], 0], reduction=how) for how in ("sum", "prod", "min", "max")),
    ),
    **each(
        "scatter_nd",
        case(M, fixed=[[[-1], [0]], PLACES]),
        *(case(M, fixed=[[[1], [1]], PLACES], reduction=how) for how in ("sum", "sub", "prod", "min", "max")),
    ),
    **each("top_k", case(M, fixed=[3], axis=1), case(X, fixed=[2], axis=0, mode="min")),
    **each("unique", case(M[:, 0] % 2, sorted=True)),
    **each(
        "non_max_suppression",
        *(case(BOXES, positive(2, 3, 9), fixed=[4, 0.1, 0.7], box_encoding=how) for how in ("corner", "center")),
    ),
    **each(
        "cum_sum",
        *(case(x, fixed=[-1], exclusive=a, reverse=b) for x, a in ((X, True), (M, False)) for b in Q[:2].tolist()),
    ),
    **each("matmul", case(X, Y), case(X, POSITIVE, transpose_a=True), case(Y, X, transpose_a=True, transpose_b=True)),
    **each("interpolate", *resizings()),
    **each("non_zero", case(M), case(P)),
    **each("one_hot", case(PLACES, fixed=[2, 5.0, -1.0], axis=1)),
    **each(
        "range_",
        case(*np.int64([9, -2, -3]), output_type=dtypes.i64),
        case(*np.float32([0.5, 2, 0.25]), output_type=dtypes.f32),
    ),
}
QUANTIZING = {
    ops.quantize: 3,
    ops.quotient: 17,
}  # which IR lacks, by the type of codes that QuantizeLinear uses each for


def test_every_operation_that_folds_has_a_case():
    foldable = {op for op in vars(ops).values() if isinstance(op, Op) and (op.fold or op.lazy_fold or op.symbolic_fold)}
    assert foldable == {*CASES, *QUANTIZING}


@pytest.mark.parametrize(
    ("op", "arrays", "fixed", "attrs"),
    [pytest.param(op, *case, id=f"{op}-{place}") for op, cases in CASES.items() for place, case in enumerate(cases)],
)
def test_the_fold_gives_what_the_runtime_does(op, arrays, fixed, attrs):
    folded = []

    def outputs(operands):
        result = op(*operands, *fixed, **attrs)
        return result if op.has_many_outputs else [result]

    def build(*parameters):
        folded.extend(value.tensor.array() for value in outputs(map(ops.const, arrays)))
        return outputs(parameters)

    built = Built(build, arrays)
    assert any(node.op is op for node in built.graph.nodes()) or built.context.applied_rules
    assert_same(folded, list(built.run().values()), rtol=1e-5, atol=1e-6)


@pytest.mark.parametrize("codes", QUANTIZING.values())
def test_a_folded_quantization_gives_what_the_runtime_does(codes):
    results = []
    for constant in ([1], [0, 1]):
        model, feeds = one_node(
            "QuantizeLinear", [HALVES, np.float32(0.2)], opset=21, constant=constant, output_dtype=codes
        )
        results.append(Converted(model).run(feeds)[0].tobytes())
    assert results[0] == results[1]
