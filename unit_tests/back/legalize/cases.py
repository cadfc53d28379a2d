"""For each legalizing rule, small graphs on which it must fire. The device checks use them too."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from mo import ops
from mo.core import dtype as dtypes
from mo.core.dtype import boolean, f32, i8, i16, i32, u8
from unit_tests.back.legalize.graphs import Built
from unit_tests.support import normal, positive

V21, V22, V23, V24, V25 = "2021.4", "2022.3", "2023.3", "2024.6", "2025.4"
MYRIAD, NPU, GPU = "MYRIAD", "NPU", "GPU"


class Case(NamedTuple):
    rule: str
    target: str
    function: Callable
    arrays: tuple
    dynamic: bool
    answer: object

    def built(self):
        takes_long_inputs = self.target == "2021.4" and self.rule in ("low_bits_as_remainder", "narrow_in_i32")
        return Built(self.function, self.arrays, self.target, self.dynamic, allow_inexact=takes_long_inputs)

    def expected(self):
        """What the operations give as they are, unless the current runtime lacks them too."""
        if self.answer is not None:
            return {"y0": np.asarray(self.answer)}
        plain = Built(self.function, self.arrays, "latest", dynamic=self.rule == "group_norm_as_mvn")
        assert not plain.context.applied_rules
        return plain.run()


CASES = {}


def case(rule, target, function, *arrays, dynamic=False, answer=None):
    number = sum(other.rule == rule for other in CASES.values())
    CASES[f"{rule}-{number}-{target}"] = Case(rule, target, function, arrays, dynamic, answer)


def ints(*numbers, dtype=np.int32):
    return np.array(numbers, dtype)


def floats(*numbers):
    return np.array(numbers, np.float32)


X, CUBE, IMAGE = normal(3, 4) * 3, normal(2, 3, 5), normal(1, 4, 6, 7)
SPECIAL = floats(0, -2.5, 3e38, np.nan, np.inf, -np.inf)
DIVIDENDS, DIVISORS = ints(7, -7, 7, -7, 6, 0), ints(2, 2, -2, -2, -3, 5)
P, Q = np.array([False, False, True, True]), np.array([False, True, False, True])

# Arithmetic
case("absolute_as_maximum", MYRIAD, ops.absolute, X)
case("absolute_as_maximum", MYRIAD, ops.absolute, DIVIDENDS)
case("sign_by_comparison", MYRIAD, ops.sign, DIVIDENDS)
case("sign_by_comparison", MYRIAD, ops.sign, X)
case("sign_by_comparison", V22, ops.sign, SPECIAL, answer=np.sign(SPECIAL))
case("extreme_by_selection", MYRIAD, lambda x: ops.maximum(ops.minimum(x, 6), -1), DIVIDENDS)
case("extreme_by_selection", V22, lambda x: ops.minimum(ops.maximum(x, 2), 1), X)
case("integer_clamp_by_extremes", MYRIAD, partial(ops.clamp, min=-2.0, max=6.0), DIVIDENDS)
case("integer_clamp_by_extremes", MYRIAD, ops.relu, DIVIDENDS)
for target in (V21, MYRIAD):
    case("infinite_bound_as_finite", target, partial(ops.clamp, min=-np.inf, max=np.inf), X)
case("softsign_as_quotient", V21, ops.softsign, X)
case("hard_sigmoid_as_clamp", MYRIAD, lambda x: ops.hard_sigmoid(x, 0.3, 0.4), X)
case("selu_as_elu", MYRIAD, lambda x: ops.selu(x, [1.7], [1.2]), X)
case("truncated_mod_by_floor_mod", MYRIAD, ops.truncated_mod, X, normal(4))
case("truncated_mod_by_floor_mod", MYRIAD, ops.truncated_mod, DIVIDENDS, DIVISORS)
for target, operands in ((MYRIAD, (DIVIDENDS, DIVISORS)), (GPU, (DIVIDENDS, DIVISORS)), (GPU, (X, normal(4)))):
    case("floor_mod_by_truncated_mod", target, ops.floor_mod, *operands)
for ends in (ints(10, 4, -3), ints(10, 3, -3), ints(1, 8, 2), floats(2, 0.4, -0.5)):
    case("range_from_zero", GPU, lambda *ends: ops.range_(*ends, output_type=ends[0].dtype), *ends)
case("floor_division_by_remainder", V22, lambda a, b: a // b, DIVIDENDS, DIVISORS, answer=DIVIDENDS // DIVISORS)
case("floor_division_by_remainder", V25, lambda a, b: a // b, DIVIDENDS, DIVISORS, answer=DIVIDENDS // DIVISORS)
case("tangent_as_quotient", NPU, ops.tan, X / 8)
case("cosh_by_exponentials", MYRIAD, ops.cosh, X)
case("sinh_by_tanh", MYRIAD, ops.sinh, X)
case("acosh_as_logarithm", MYRIAD, ops.acosh, positive(3, 4) + 0.5)
case("erf_of_own_operand", V23, lambda a, b: ops.erf(total := a + b) + total, X, X)
case("erf_of_own_operand", V23, lambda a, b: ops.erf(total := a + b) * -total + total, X, X)
case("nan_as_unequal_to_itself", V21, ops.is_nan, SPECIAL, answer=np.isnan(SPECIAL))
for flags, test in (
    ({}, np.isinf),
    ({"detect_negative": False}, np.isposinf),
    ({"detect_positive": False}, np.isneginf),
):
    case("infinity_as_beyond_the_limits", V21, partial(ops.is_inf, **flags), SPECIAL, answer=test(SPECIAL))
case("fake_quantize_by_rounding", MYRIAD, lambda x: ops.fake_quantize(x, -2, 3, -1, 9, levels=256), X)

# Logic
case("or_by_and", MYRIAD, ops.logical_or, P, Q)
case("xor_by_and", MYRIAD, ops.logical_xor, P, Q)
for comparison in (ops.not_equal, ops.less_equal, ops.greater_equal):
    case("compare_floats_strictly", MYRIAD, comparison, floats(1, 2, 3, np.inf), floats(2, 2, 2, np.inf))
for comparison in (ops.equal, ops.not_equal, ops.less, ops.less_equal, ops.greater):
    case("compare_integers_as_floats", MYRIAD, comparison, ints(70_000, -3, 70_001, 0), ints(70_001, -3, 70_000, 5))
case("compare_integers_as_floats", MYRIAD, ops.equal, P, Q)
case("truth_by_comparison", V22, lambda x: ops.cast(x, boolean), floats(0, 0.5, -1, 256), answer=[False, 1, 1, 1])
case("complement_by_subtraction", V22, ops.bitwise_not, ints(0, 5, 255, dtype=np.uint8))
case("complement_by_subtraction", GPU, ops.bitwise_not, ints(0, -128, 127, dtype=np.int8))
case("complement_by_subtraction", V21, ops.bitwise_not, P)
for bitwise in (ops.bitwise_and, ops.bitwise_or, ops.bitwise_xor):
    case("bitwise_by_digits", V22, bitwise, ints(-1, 12, -32768, 77, dtype="i2"), ints(5, 10, -9, -300, dtype="i2"))
for target in (V21, V22):
    case("low_bits_as_remainder", target, lambda x: ops.bitwise_and(x, 0xFFFF), ints(-1, 70_000, -70_000, 65_536))
case("bitwise_by_digits", V21, ops.bitwise_xor, P, Q)
BYTES, AMOUNTS = ints(1, -77, 100, -1, dtype=np.int8), ints(0, 2, 1, 7, dtype=np.int8)
case("shift_by_powers_of_two", V23, ops.shift_left, BYTES, AMOUNTS, answer=BYTES << AMOUNTS)
case("shift_by_powers_of_two", V22, ops.shift_right, BYTES, AMOUNTS, answer=BYTES >> AMOUNTS)
for shift, answer in ((ops.shift_left, BYTES.astype("i4") << 25), (ops.shift_right, BYTES.astype("i4") >> 25)):
    case("shift_by_powers_of_two", V21, lambda x, f=shift: f(ops.cast(x, i32), 25), BYTES, answer=answer)
case("bitwise_by_digits", V22, lambda x: ops.bitwise_xor(ops.cast(x, i32), [200, -3, 7, 40_000 - 2**16]), BYTES)
case("complement_by_subtraction", V22, ops.bitwise_not, ints(0, -5, 2**30 + 1), answer=~ints(0, -5, 2**30 + 1))
for target in (V21, V22):
    case("select_from_a_copy", target, lambda x: ops.exp(ops.select(ops.filled(1, [5000], boolean), x, 0)), X[0, :1])
case("select_from_a_copy", V22, lambda x: ops.select(ops.measure(x) > 0, x, 0), X[:2, :2])
case("select_integers_by_arithmetic", MYRIAD, ops.select, P, DIVIDENDS[:4], DIVISORS[:4])
case("select_integers_by_arithmetic", MYRIAD, ops.select, P, Q, ~Q)

# Element types
CODES = ints(-8, 7, 3, -1, 0, 2, dtype=np.int8)
case(
    "convert_from_wider_type",
    V22,
    lambda x: x * ops.unfoldable_convert(ops.const(CODES, dtypes.i4), destination_type=f32),
    normal(6),
)
case(
    "convert_from_wider_type",
    "current",
    lambda x: x * ops.unfoldable_convert(ops.const(CODES % 4 - 2, dtypes.i2), destination_type=f32),
    normal(6),
    answer=normal(6) * (CODES % 4 - 2),
)
case("compute_in_wider_type", V21, lambda x: ops.cast(ops.exp(ops.cast(x, dtypes.f64)) + 1, f32), X)
case(
    "compute_in_wider_type",
    MYRIAD,
    lambda x: ops.cast(ops.cast(x, i16) * 300, i32),
    ints(1, -100, 200),
    answer=ints(1, -100, 200, dtype=np.int16) * np.int16(300),
)
case("compute_in_signed_integers", V21, ops.subtract, ints(9, 200, dtype="u1"), ints(2, 100, dtype="u1"))
case("compute_in_signed_integers", V22, ops.divide, ints(9, 200, dtype="u1"), ints(2, 7, dtype="u1"), answer=[4, 28])
case("compute_bytes_in_32_bits", NPU, ops.add, BYTES, AMOUNTS)
case("compute_bytes_in_32_bits", MYRIAD, lambda x: ops.top_k(x, 2, axis=0), ints(9, 200, 7, dtype="u1"))
case("compute_bytes_in_32_bits", MYRIAD, lambda x: ops.cast(ops.cast(x * 40, u8), f32) * 0.5, positive(3, 4))
case("compute_bytes_in_32_bits", MYRIAD, ops.maximum, ints(9, 200, dtype="u1"), ints(20, 7, dtype="u1"))
for target, narrow in ((V21, i16), (V22, u8), (V24, i8)):
    case("narrow_in_i32", target, partial(ops.cast, dtype=narrow), ints(-1, -129, 200, 70_000, 5))
case("compute_doubles_in_f32", V22, ops.floor_mod, X.astype("f8"), normal(4).astype("f8"))
case("compute_doubles_in_f32", V22, lambda x: ops.exp(x) + 1, X.astype(np.float64))
for byte, truncated in ((u8, [0.0, 2, 100]), (i8, [-1.0, 2, 100])):
    case(
        "narrow_in_i32",
        V21,
        lambda x, byte=byte: ops.cast(ops.cast(x, byte), f32),
        floats(-1.7, 2.9, 100.5),
        answer=truncated,
    )

# Shapes and movement
case("shape_as_constant", V21, lambda x: ops.reshape(ops.relu(x), ops.measure(x)) + 1, X)
case("reshape_to_scalar_as_squeeze", V21, lambda x: ops.as_scalar(x * 2), normal(1, 1))
case("concat_without_empty_parts", V21, lambda x: ops.concat(x, ops.slice_axis(x, 1, 2, 2), -x, axis=1), X)
case("split_without_empty_parts", V21, lambda x: ops.split(x, 1, [1, 0, 3])[::2], X)
case("reduce_and_then_squeeze", V21, lambda x: x * ops.reduce_max(x, [0, 1]), X)
case("reduction_over_no_axes", V21, lambda x: ops.reduce_max(x, []) + 1, X)
case("reduction_of_nothing", V23, lambda none, x: ops.reduce_prod(none, [0]) * x, X[:0], X, answer=X)
case("reduction_of_nothing", V23, lambda none, x: none @ np.ones((0, 4)) + x, X[:, :0], X, answer=X)
case("reshape_each_sample", MYRIAD, lambda x: ops.reshape(ops.relu(x), [5, 24]), normal(5, 4, 3, 2))
case("select_among_vectors", V22, lambda x, y: ops.select(x > 0, x, y), normal(2, 1, 2, 3, 1, 2), normal(2, 1, 1, 2, 2))
case("concat_on_the_first_axis", V21, lambda x: ops.concat(ops.const(normal(1, 1, 5)), x, axis=1) + 1, CUBE[:1])
case("concat_on_the_first_axis", V21, lambda x: ops.concat(ops.filled(2, [1, 5000], f32), x, axis=1), X[:1])
case("slice_as_strided_slice", V21, lambda x: ops.slice_(x, [1, -9], [9, -1], [1, 2], [1, -1]), CUBE)
case("slice_as_strided_slice", MYRIAD, lambda x: ops.slice_(x, [-1, 1], [-99, 3], [-2, 1], [2, 1]), CUBE)
case("older_pad", V21, lambda x: ops.pad(x, [0, 2, -1], [1, -1, 2], 1.5), CUBE)
case("older_pad", V22, lambda x: ops.pad(x, [0, 2, 1], [0, 1, 2], pad_mode="reflect"), CUBE, dynamic=True)
case("pad_axis_by_axis", MYRIAD, lambda x: ops.pad(x, [1, 0], [2, 1], 1.5), X)
for mode in ("edge", "reflect", "symmetric"):
    case("pad_axis_by_axis", MYRIAD, lambda x, mode=mode: ops.pad(x, [1, 2], [0, 1], pad_mode=mode), X)

case("repeat_by_gathering", MYRIAD, lambda x: ops.tile(x, [1, 3, 2]), DIVIDENDS.reshape(1, 2, 3))
case("repeat_by_gathering", MYRIAD, lambda x: ops.broadcast(x + 1, [2, 1, 4]), DIVIDENDS.reshape(1, 6, 1))

case("compute_on_a_copy", V23, lambda x: [ops.unsqueeze(y := ops.exp(x), [0]) - X[0], ops.sin(y)], X)

case("swap_behind_a_new_axis", GPU, lambda x: ops.transpose(x, [0, 2, 1, 3]), normal(2, 64, 20, 1))
case("swap_behind_a_new_axis", GPU, partial(ops.matmul, transpose_a=True), normal(2, 64, 20), normal(2, 64, 8))
case("swap_behind_a_new_axis", GPU, lambda x: ops.matmul(x, normal(64, 32), transpose_a=True), normal(1, 64, 20))

# Indexing
PLACES, POINTS = np.array([[0, -1, 1, 2], [-2, 0, -3, 1]]), np.array([[1, -1], [-2, 0], [0, 1]])
case("older_gather", V21, lambda x, at: ops.gather(x, at, -1), X, PLACES)
case("older_gather", MYRIAD, lambda x: ops.gather(x, [-1, 0], 0), X)
case("older_gather_elements", V22, partial(ops.gather_elements, axis=0), X, PLACES, dynamic=True)
case("older_gather_elements", V24, partial(ops.gather_elements, axis=0), X, PLACES)
case("older_gather_nd", V24, ops.gather_nd, CUBE, POINTS)
case("older_gather_nd", V21, ops.gather_nd, CUBE, POINTS)
case("older_gather_nd", V21, partial(ops.gather_nd, batch_dims=2), CUBE, np.arange(-3, 3).reshape(2, 3, 1))
case("older_scatter_elements", V22, lambda *xs: ops.scatter_elements(*xs, 0), X, PLACES, normal(2, 4))
case("older_scatter_nd", V23, ops.scatter_nd, CUBE, POINTS, normal(3, 5))
for reduction in ("sum", "prod", "min", "max"):
    case(
        "older_scatter_elements",
        V21,
        lambda *xs, reduction=reduction: ops.scatter_elements(*xs, 0, reduction=reduction),
        *(X, PLACES[:, :3] * [1, 0, 1], normal(2, 3)),
    )
for reduction in ("sum", "sub"):
    case("older_scatter_nd", V22, partial(ops.scatter_nd, reduction=reduction), CUBE, POINTS[[0, 1, 0]], normal(3, 5))
for target, reduction in ((GPU, "sum"), (GPU, "max"), (NPU, "prod"), (V23, "sub")):
    scatter = partial(ops.scatter_nd, reduction=reduction)
    case("older_scatter_nd", target, scatter, CUBE, POINTS[[0, 1, 0]], normal(3, 5))
case("scatter_points_as_rows", MYRIAD, ops.scatter_nd, CUBE, POINTS, normal(3, 5))
for mask in (CUBE > 0.5, floats(0, -2, 0, 1)):
    case("non_zero_by_running_count", GPU, ops.non_zero, mask)
TIED = np.round(normal(3, 40))
for target, k, axis, mode in ((V21, 1, 0, "max"), (V21, 9, 1, "min"), (V22, 1, 1, "max"), (V22, 40, -1, "max")):
    case("older_top_k", target, lambda x, k=k, axis=axis, mode=mode: ops.top_k(x, k, axis=axis, mode=mode), TIED)
case("older_top_k", V22, lambda x: ops.top_k(x, 20, axis=1), TIED, dynamic=True)
case("older_top_k", V22, lambda x: ops.top_k(x, 20, axis=1)[1], TIED.astype("i4") + 2**26)

# Reductions and normalizations
case("reduce_a_matrix_in_four_axes", V23, lambda x: ops.reduce_max(x, [0]) + X[0], X)
case("l1_norm_as_sum", MYRIAD, lambda x: ops.reduce_l1(x, [0, 2], keep_dims=True), CUBE)
for logical in (ops.reduce_all, ops.reduce_any):
    case("logical_reduction_as_extreme", MYRIAD, lambda x, f=logical: f(x, [0]), np.stack([P, Q]))
case("product_by_halving", MYRIAD, lambda x: ops.reduce_prod(x, [-1, 1]), CUBE)
for flags in ({}, {"exclusive": True}, {"reverse": True}, {"exclusive": True, "reverse": True}):
    case("running_sum_by_doubling", MYRIAD, lambda x, flags=flags: ops.cum_sum(x, 2, **flags), CUBE)
for target in (V22, MYRIAD):
    case(
        "group_norm_as_mvn",
        target,
        lambda x: ops.group_norm(x, normal(4), positive(4), num_groups=2, epsilon=0.1),
        IMAGE,
        dynamic=target == V22,
    )
case("mvn_over_rows", MYRIAD, lambda x: ops.mvn(x, [1], eps=0.1), IMAGE)
case("mvn_over_rows", MYRIAD, lambda x: ops.mvn(x, [-1], eps=0.1), X)
case("softmax_of_rank_3", GPU, partial(ops.log_softmax, axis=-4), normal(2, 1, 3, 2, 1, 2))
QKV = normal(1, 2, 3, 8), normal(1, 2, 5, 8), normal(1, 2, 5, 8, seed=1)
case("attention_by_products", V22, partial(ops.attention, causal=True), *QKV, dynamic=True)
case("attention_by_products", V21, lambda *xs: ops.attention(*xs, 0.2), *QKV, normal(3, 5))
case("attention_by_products", MYRIAD, ops.attention, *QKV, np.tri(3, 5, 1, bool))

for target in (V24, V25):
    case("mean_as_sum", target, lambda x: ops.rms_norm(x, [-1], 0.1) * normal(4), X)

# Products
case("product_with_the_constant_first", V25, lambda query: ops.attention(query, *QKV[1:]), QKV[0])
case("product_with_vectors_as_sum", V25, lambda x: ops.as_scalar(x @ normal(4, 1)), X[:1])
case("product_of_padded_rows", V21, lambda x: ops.matmul(x, normal(12, 5), transpose_b=True), CUBE)
case("product_of_padded_rows", V21, partial(ops.matmul, transpose_a=True), CUBE, normal(3, 4))
case("product_of_rank_2_to_4", MYRIAD, ops.matmul, normal(3), CUBE)
case("product_of_rank_2_to_4", MYRIAD, lambda x: ops.matmul(x, normal(3), transpose_a=True), CUBE)
case("product_of_rank_2_to_4", MYRIAD, partial(ops.matmul, transpose_b=True), normal(2, 1, 3, 4, 5), normal(2, 1, 6, 5))
case("product_with_vectors_as_sum", MYRIAD, lambda x: x @ normal(2, 4, 1), normal(1, 3, 4))
case("product_as_pointwise_convolution", MYRIAD, lambda x: x @ normal(4, 5), normal(1, 3, 6, 4))
case(
    "product_as_pointwise_convolution",
    MYRIAD,
    lambda x: ops.matmul(x, normal(5, 4), transpose_a=True, transpose_b=True),
    normal(1, 4, 11),
)
LINE = {"strides": [2], "dilations": [1], "pads_begin": [1], "pads_end": [0], "output_padding": [1]}
case(
    "transposed_convolution_over_a_row", MYRIAD, lambda x: ops.transposed_convolution(x, normal(3, 2, 3), **LINE), CUBE
)
SPACE = {"strides": [2, 1, 1], "dilations": [2, 1, 1], "pads_begin": [1, 0, 1], "pads_end": [2, 1, 0]}
for convolution, filters in (
    (ops.convolution, normal(3, 4, 2, 3, 2)),
    (ops.group_convolution, normal(2, 3, 2, 2, 3, 2)),
):
    case(
        "convolution_plane_by_plane",
        MYRIAD,
        lambda x, f=convolution, w=filters: f(x, w, **SPACE),
        normal(2, 4, 5, 6, 7),
    )
PLANE = {"strides": [1, 1], "dilations": [2, 2], "pads_begin": [0, 0], "pads_end": [0, 0]}
case(
    "convolution_sample_by_sample",
    MYRIAD,
    lambda x: x + ops.convolution(ops.const(normal(3, 2, 4, 4)), normal(1, 2, 2, 2), **PLANE),
    normal(1, 1, 2, 2),
)

# Images and signals
for target, mode, padding in (
    (V21, "bilinear", "reflection"),
    (V21, "bicubic", "reflection"),
    (MYRIAD, "nearest", "border"),
):
    sample = partial(ops.grid_sample, align_corners=target == V21, mode=mode, padding_mode=padding)
    case("grid_sample_by_gathering", target, sample, IMAGE, normal(1, 3, 2, 2))
for target, padding, aligned in ((V21, "zeros", True), (V21, "border", False), (MYRIAD, "zeros", False)):
    sample = partial(ops.grid_sample, align_corners=aligned, mode="bilinear", padding_mode=padding)
    case(
        "bilinear_sample_of_rows",
        target,
        lambda x, grid, f=sample: f(*(ops.squeeze(y, [0]) for y in (x, grid))),
        normal(1, 2, 3, 4, 5),
        normal(1, 2, 6, 3, 2),
    )
case(
    "space_to_depth_by_transposing",
    NPU,
    partial(ops.space_to_depth, block_size=2, mode="blocks_first"),
    normal(2, 3, 4, 6),
)
WINDOW = {"kernel": [2, 3], "strides": [2, 1], "dilations": [2, 2], "pads_begin": [1, 0], "pads_end": [0, 2]}
case("max_pool_by_gathering", V21, partial(ops.indexed_max_pool, **WINDOW), IMAGE)
case("max_pool_by_gathering", MYRIAD, lambda x: ops.indexed_max_pool(x, **WINDOW, auto_pad="same_lower")[0], IMAGE)
for pool in (ops.max_pool, ops.average_pool):
    pool = partial(pool, kernel=[2, 3], strides=[2, 1], pads_begin=[1, 0], pads_end=[0, 1])
    case("pool_channels_as_a_batch", V22, pool, normal(2, 3, 6, 7), dynamic=True)
REGION = {"pooled_h": 2, "pooled_w": 3, "sampling_ratio": 2, "spatial_scale": 0.5}
case(
    "older_roi_align",
    V21,
    lambda x, boxes: ops.roi_align(x, boxes, [0, 0], **REGION, aligned_mode="asymmetric"),
    *(IMAGE, floats([0, 1, 9, 8], [3, 3, 3.5, 4])),
)
FRAME = np.round(positive(1, 6, 4, 1) * 60)
case("color_by_convolution", V21, ops.nv12_to_rgb, FRAME)
case("real_dft_as_complex", V21, lambda x: ops.real_dft(x, [1]), CUBE)
for length in (4, 5):
    case("inverse_real_dft_as_complex", V21, lambda x, n=length: ops.inverse_real_dft(x, [1], [n]), normal(2, 3, 2))
case("dft_as_matrix_product", MYRIAD, lambda x: ops.dft(x, [0], [6]), normal(5, 3, 2))
case("dft_as_matrix_product", MYRIAD, lambda x: ops.inverse_dft(x, [1]), normal(5, 3, 2))


# Constants
case("fold_whatever_its_size", MYRIAD, lambda x: x + ops.sin(ops.filled(0.5, [80, 80], f32) * np.arange(80)), X[0, :1])
case(
    "reshape_of_nothing_as_broadcast",
    V22,
    lambda x: ops.reshape(normal(2, 0), ops.shape_of(x)) + x,
    X[:, :0],
    dynamic=True,
    answer=X[:, :0],
)
case("empty_result_as_constant", V23, lambda x: ops.concat(ops.exp(ops.slice_axis(x, 1, 2, 2)), x, axis=1), X)


# Control flow
def add_halves(x):
    step = ops.filled(1.5, [80, 80], dtypes.f16)
    return ops.branch(ops.reduce_max(x, [0, 1]) > 0, lambda: [x + step], lambda: [x])


case("fold_operands_in_f32", V25, add_halves, np.ones((80, 80), "f2"))


def either(flag, x):
    return ops.branch(flag, lambda: [ops.exp(x), x * 2], lambda: [x - 1, ops.tanh(x)])


def counted(x):
    def step(number, carried):
        return True, [carried[0] * 0.5 + ops.cast(number, f32)], [carried[0] + x]

    return ops.loop(3, True, [x], step)


def sort_rows(_, carried):
    return True, [ops.gather_elements(*carried, ops.top_k(*carried, 4, axis=1)[1], axis=1) * -2], []


def growing(x):
    (joined,) = ops.loop(3, True, [x], lambda _, carried: (True, [ops.concat(carried[0] * 2, x, axis=0)], []))
    return ops.relu(joined) + 1


def recurrent(op, gates, direction, biases=None, **attrs):
    """Two rows of four steps, of which the second ends early.

    Rows have 16 elements or more: the 2021.4 CPU, which stands in for the Myriad X, gives NaN at random for fewer.
    """
    ways, size = 1 + (direction == "bidirectional"), 16
    weights = normal(ways, gates * size, 17) / 4, normal(ways, gates * size, size) / 4
    bias = normal(ways, (biases or gates) * size)
    states = [normal(2, ways, size, seed=seed) for seed in range(1 + (op is ops.lstm_sequence))]
    return lambda x: op(x, *states, [4, 2], *weights, bias, hidden_size=size, direction=direction, **attrs)


STEPS = normal(2, 4, 17)
for truth in (True, False):
    case("if_as_select", V21, either, np.array(truth), X)
case("if_as_select", NPU, either, np.array(True), X)
case("unroll_loop", MYRIAD, counted, X)
case("unroll_loop", V21, lambda x: ops.loop(2, True, [x], sort_rows), X)
case("infer_shape_again", V21, growing, X)
case("unroll_sequence", MYRIAD, recurrent(ops.gru_sequence, 3, "bidirectional"), STEPS)
case("unroll_sequence", MYRIAD, recurrent(ops.gru_sequence, 3, "forward", 4, linear_before_reset=True), STEPS)
case("unroll_sequence", MYRIAD, lambda x: recurrent(ops.lstm_sequence, 4, "reverse")(x)[:2], STEPS)
case("unroll_sequence", NPU, recurrent(ops.rnn_sequence, 1, "reverse"), STEPS)
case(
    "reduce_in_any_order",
    V24,
    lambda x: ops.reduce_l2(ops.exp(ops.transpose(x, [2, 1, 0])), [0, 1, 2]),
    normal(4, 3, 2),
)
case("first_element_forwards", V22, lambda x: ops.slice_axis(x, 0, 0, -ops.END, -1), normal(3, 4), dynamic=True)
case("end_counted_from_the_front", V22, lambda x: ops.slice_axis(x, 0, 1, -1), normal(4, 3), dynamic=True)
case(
    "norm_by_reciprocal",
    V21,
    lambda x: x / (ops.sqrt(ops.reduce_sum(ops.power(x, 2), [1], keep_dims=True)) + 0.1),
    normal(2, 6) / 50,
)
case("huge_stop_as_none", V22, lambda x: ops.slice_axis(x, 0, 1, 10**9), normal(4, 3), dynamic=True)
case("scalar_by_gathering", V22, lambda x: ops.squeeze(x, [0, 1]), normal(1, 1), dynamic=True)
case("dft_as_two_real_ones", V24, lambda x: ops.dft(x, [1]), normal(3, 5, 2), dynamic=True)
case("dft_as_two_real_ones", V23, lambda x: ops.inverse_dft(x, [0]), normal(6, 3, 2), dynamic=True)
case("dft_as_two_real_ones", V24, lambda x: ops.dft(x, [1], [8]), normal(3, 5, 2), dynamic=True)
case("dft_as_two_real_ones", V23, lambda x: ops.inverse_dft(x, [1], [3]), normal(3, 5, 2), dynamic=True)
case(
    "add_apart_from_convolution",
    V22,
    lambda x: (
        ops.relu(
            ops.convolution(
                ops.reshape(x, [-1, 2, 5]),
                normal(3, 2, 2),
                strides=(1,),
                dilations=(1,),
                pads_begin=(0,),
                pads_end=(0,),
            )
        )
        + normal(1, 3, 1)
    ),
    normal(2, 10),
    dynamic=True,
)


def joined_to_computed_constants(x):
    part = ops.unfoldable_convert(ops.const(np.int8(normal(2, 3, 4) * 9)), destination_type=f32)
    return x + ops.concat(part, ops.cum_sum(part, 1), axis=1)


case("concat_behind_a_new_axis", V21, joined_to_computed_constants, normal(2, 6, 4))
case("first_axis_last_as_a_matrix", V22, lambda x: ops.transpose(x, [2, 1, 0]), normal(3, 16, 3))
case("broadcast_apart_from_erf", V21, lambda x, e: x - ops.erf(e), normal(2, 3, 1, 3), normal(2, 1))
