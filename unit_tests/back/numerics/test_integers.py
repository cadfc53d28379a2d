"""Integers past 2**24, which the runtime would round, and past 32 bits, which it would cut."""

import math

import numpy as np
import pytest

from mo.core.errors import UnsupportedError
from unit_tests.back.numerics.models import check, converted, whole
from unit_tests.support import check_node, convert, normal

MOST, LEAST = np.int64(2**63 - 1), np.int64(-(2**63))
AXES = {"first": [0], "last": [-1], "both": [0, 1], "along": np.int64(1)}
both_ways = pytest.mark.parametrize("dynamic", [False, True], ids=["static", "dynamic"])


@pytest.mark.parametrize(("dtype", "dynamic"), [("i4", False), ("i8", True)])
@pytest.mark.parametrize(
    "nodes",
    [
        "y = ReduceMax(a, last)",
        "y = ReduceMin<keepdims=0>(a, both)",
        "y = Div(a, b)",
        "y = Mod(a, b)",
        "y = Abs(a)",
        "c = Less(f, half); y = Where(c, a, b)",
        "n = Add(a, one); y = Less(a, n)",
        "n = Add(a, one); y = GreaterOrEqual(a, n)",
    ],
)
def test_choices_and_quotients_of_long_integers(nodes, dtype, dynamic):
    feeds = {"a": whole(30, 5, 40, dtype=dtype), "b": whole(20, 5, 40, dtype=dtype) | 1, "f": normal(5, 40)}
    check(nodes, feeds, dynamic=dynamic, half=np.float32(0.5), one=np.array(1, dtype), **AXES)


@both_ways
@pytest.mark.parametrize(
    ("op", "reference"),
    [("Sum", np.sum), ("L1", lambda x: abs(x).sum()), ("Mean", lambda x: int(x.sum() / x.size))],
)
def test_totals_of_long_integers(op, reference, dynamic):
    x = whole(26, 7, 9, dtype="i4")
    check(f"y = Reduce{op}<keepdims=0>(x)", {"x": x}, expected=np.int32(reference(x)), dynamic=dynamic)


@pytest.mark.parametrize(("op", "neutral"), [("Sum", 0), ("Prod", 1), ("Max", -(2**31)), ("Min", 2**31 - 1)])
def test_a_total_of_no_integers(op, neutral):
    feeds = {"x": np.zeros((2, 0), "i4")}
    check(f"y = Reduce{op}(x, last)", feeds, expected=np.full((2, 1), neutral, "i4"), dynamic=True, **AXES)


@both_ways
def test_a_product_of_factors(dynamic):
    x = np.int32([[1001, -1003, 1, 1005, 2], [3, 5, 7, 11, 1_000_003]])
    check("y = ReduceProd(x, last)", {"x": x}, expected=x.prod(1, "i4", keepdims=True), dynamic=dynamic, **AXES)


def test_a_count_of_elements_and_its_share():
    nodes = "s = Shape(x); n = ReduceProd(s); y = Div(n, three)"
    check(nodes, {"x": np.zeros((4099, 4097), "u1")}, dynamic=True, three=np.int64(3), expected=np.int64([5597867]))


@both_ways
@pytest.mark.parametrize(
    ("left", "right"), [((3, 40), (40, 2)), ((2, 1, 3, 5), (4, 5, 2)), ((5,), (2, 5, 3)), ((3, 5), (5,))]
)
def test_a_matrix_product_wraps_at_32_bits(left, right, dynamic):
    a, b = whole(31, *left, dtype="i4"), whole(31, *right, dtype="i4")
    check("y = MatMul(a, b)", {"a": a, "b": b}, expected=a @ b, dynamic=dynamic)


@pytest.mark.parametrize("dtype", ["i4", "i8"])
def test_a_norm_of_integers(dtype):
    sides = np.array([0, 1, 9999, 4_000_001, 400_000_003], dtype)[:, None] * np.array([3, -4], dtype)
    x = np.concatenate([sides, sides - np.array([1, 0], dtype), whole(30, 50, 2, dtype=dtype)])
    expected = np.array([[math.isqrt(a * a + b * b)] for a, b in x.tolist()], dtype)
    check("y = ReduceL2(x, last)", {"x": x}, expected=expected, **AXES)


def test_a_logarithm_of_integers_steps_at_the_powers_of_e():
    x = np.int64([[0, 1], [1, 1], [1, 2], [485_165_195, 0], [485_165_195, 1], [10_686_474_581_524, 1]])
    check("y = ReduceLogSum<keepdims=0>(x, last)", {"x": x}, expected=np.int64([0, 0, 1, 19, 20, 30]), **AXES)


@pytest.mark.parametrize("dtype", [np.int32, np.int64])
def test_a_log_sum_exp_of_integers_keeps_every_digit(dtype):
    big = 2**30 + 1
    x = np.array(
        [[big, big, big], [big, -(2**31), 0], [-big, -big, -big], [-big, -big - 1, -(2**31)], [-1, -1, -1]], dtype
    )
    expected = np.array([big + 1, big, -big + 2, -big + 1, 0], dtype)
    check("y = ReduceLogSumExp<keepdims=0>(x, last)", {"x": x}, expected=expected, **AXES)


def test_powers_by_computed_exponents():
    feeds = {"a": np.int64([3, -7, 1001, 2, -1, 1, 5, 0]), "b": np.int64([19, 11, 3, 30, 101, -4, -1, 0])}
    check("y = Pow(a, b)", feeds, expected=np.int64([3**19, -(7**11), 1001**3, 2**30, -1, 1, 0, 1]))


WIDE = {
    "a cast after moves": "t = Transpose(a); c = Concat<axis=0>(t, t); y = Cast<to=1>(c)",
    "a cast to truths": "y = Cast<to=9>(a)",
    "a comparison with 0": "y = Greater(a, zero)",
    "a comparison of neighbours": "n = Add(a, d); y = Less(a, n)",
    "an equality": "n = Add(a, d); y = Equal(a, n)",
    "a comparison of inputs": "y = LessOrEqual(a, b)",
    "a comparison with a constant": "y = Less(a, epoch)",
    "a difference": "n = Add(a, d); s = Sub(n, a); y = Cast<to=1>(s)",
    "an offset": "s = Sub(a, epoch); y = Cast<to=1>(s)",
    "a clip": "y = Clip(a, zero, p)",
    "a remainder": "y = Mod(a, p)",
    "a remainder toward zero": "y = Mod<fmod=1>(a, p)",
    "a quotient": "q = Div(a, day); y = Mod(q, p)",
    "a wide divisor": "q = Div(a, b); r = Mod(a, b); s = Add(q, r); y = Mod(s, p)",
    "a hash": "m = Mul(a, k); x = BitwiseXor(m, b); y = Mod(x, p)",
    "a product of inputs": "m = Mul(a, b); y = Mod(m, p)",
    "low bits": "m = Mul(a, k); y = BitwiseAnd(m, p)",
    "an extreme": "m = ReduceMax(a, last); n = ReduceMin(b, first); s = Add(m, n); y = Mod(s, p)",
    "a choice": "m = Max(a, b); n = Min(a, b); s = Sub(m, n); y = Mod(s, p)",
    "running totals": "t = CumSum<exclusive=1, reverse=1>(a, along); y = Mod(t, p)",
    "a matrix product": "t = Transpose(b); m = MatMul(a, t); y = Mod(m, p)",
    "a table": "g = Gather(table, d); y = Mod(g, p)",
    "a ranking": "v, i = TopK<largest=0>(a, few); m = Mod(v, p); y = Add(m, i)",
    "the place of a maximum": "n = Add(a, d); c = Concat<axis=0>(a, n); y = ArgMax(c)",
    "places that are not 0": "y = NonZero(a)",
    "a branch": """m = Mul(a, d);
        y = If<then_branch = t () => (q) { q = Greater(m, zero) },
            else_branch = e () => (r) { r = Less(m, b) }>(flag)""",
    "a loop": """y = Loop<body = l (int64 i, bool c, int64[6,30] h) => (on, r) {
        on = Identity(c)  s = Add(a, h)  r = Mod(s, p) }>(few, flag, d)""",
    "a narrowing cast": "s = Add(a, epoch); y = Cast<to=6>(s)",
}


@pytest.mark.parametrize(
    ("nodes", "dtype", "dynamic"),
    [pytest.param(nodes, "i8", place % 2, id=name) for place, (name, nodes) in enumerate(WIDE.items())]
    + [
        pytest.param(WIDE[name], dtype, False, id=f"{name} in {dtype}")
        for dtype in ("u4", "u8")
        for name in ("a hash", "a comparison of inputs", "a wide divisor", "a choice")
    ],
)
def test_integers_past_32_bits(nodes, dtype, dynamic):
    bits = 32 if dtype == "u4" else 53
    a, b = whole(bits, 6, 30, dtype=dtype), whole(bits, 6, 30, seed=1, dtype=dtype) | 1
    a[0, :4] = np.int64([0, 2**31, 2**32 - 1, 2**32]).astype(dtype)
    numbers = {"zero": 0, "epoch": 1_700_000_000_123, "day": 86_400_000, "p": 1_000_000_007, "k": 0x9E3779B97F4A7C15}
    constants = {name: np.uint64(number).astype(dtype) for name, number in numbers.items()}
    constants["few"] = np.int64([3])
    constants["table"] = np.int64([MOST, LEAST + 5, -(2**40)])
    feeds = {"a": a, "b": b, "d": whole(8, 6, 30) % 3 - 1, "flag": "If" not in nodes}
    expected = np.fmod(a, constants["p"]) if "fmod" in nodes else None
    check(nodes, feeds, dynamic=dynamic, rtol=2e-7, expected=expected, **constants, **AXES)


@both_ways
def test_a_sum_past_32_bits(dynamic):
    x = abs(whole(31, 3, 500, dtype="i4"))
    nodes = "w = Cast<to=7>(x); s = ReduceSum(w); y = Mod(s, p)"
    check(nodes, {"x": x}, expected=x.sum(keepdims=True, dtype="i8") % 10007, dynamic=dynamic, p=np.int64(10007))


def test_shifts_that_mix_64_bits():
    nodes = """l = BitShift<direction="LEFT">(a, n); r = BitShift<direction="RIGHT">(l, k); x = BitwiseXor(l, r);
        y = Mod(x, p)"""
    feeds = {"a": whole(40, 70, dtype="u8"), "n": np.arange(70, dtype="u8") % 64}
    check(nodes, feeds, k=np.uint64(33), p=np.uint64(10007))


@pytest.mark.parametrize("shape", [(), (1,)])
def test_a_lone_wide_input(shape):
    check("y = Min(x, k)", {"x": np.full(shape, 2**40)}, k=np.int64(7))


def test_a_comparison_that_algebra_decides_is_still_computed_widely():
    check(
        "m = Max(x, k); t = Mul(m, k); y = Less(t, m)", {"x": np.int64([-(2**44) - 9, 2**31 + 5, 2**30])}, k=np.int64(3)
    )


def test_large_floats_keep_their_size_as_integers():
    check("i = Cast<to=7>(x); y = Cast<to=1>(i)", {"x": np.float32([1e10, -3e9, -5.5, 7.9])})
    check("i = Cast<to=7>(x); y = Min(i, k)", {"x": np.float32([1e10, -5.5, 7.9])}, k=np.int64(9))


@pytest.mark.parametrize(
    ("nodes", "layers"),
    [
        ("u = Unsqueeze(ids, last); y = Cast<to=1>(u)", ["Convert", "Unsqueeze"]),
        ("g = Gather(rows, ids); c = Equal(ids, one); y = Where(c, g, g2)", ["Equal", "Gather", "Select"]),
        ("c = Less(x, x2); n = Cast<to=7>(c); y = ReduceSum(n)", ["Less", "Convert", "ReduceSum"]),
        ("i = ArgMax(x); q = Div(i, three); y = Mod(q, three)", ["TopK", "Divide", "FloorMod"]),
        ("s = Mul(ids, three); y = Add(s, one)", ["Multiply", "Add"]),
    ],
)
def test_ordinary_integers_cost_nothing(nodes, layers):
    feeds = {"ids": np.int64([0, 1, 2]), "x": normal(3), "x2": normal(3, seed=1)}
    constants = {"rows": normal(9), "g2": normal(3), "one": np.int64(1), "three": np.int64(3)}
    dynamic = "ids" in nodes  # a vector of any length may be longer than 2**24
    assert check(nodes, feeds, dynamic=dynamic, **constants, **AXES).compute_ops == layers


@pytest.mark.parametrize(
    "nodes",
    [
        "y = Slice(x, one, most)",
        "s = Shape(x); c = Greater(s, one); e = Where(c, most, s); y = Slice(x, one, e)",
        "y = Min(x, most)",
        "y = Clip(x, low, high)",
        "c = Less(x, most); y = Where(c, x, one)",
        "u = Unsqueeze(end, first); y = Slice(x, one, u)",
    ],
)
def test_a_sentinel_only_bounds(nodes):
    feeds = {"x": np.int64([-(2**31) + 1, 7, 2**31 - 2]), "end": MOST}
    assert check(nodes, feeds, dynamic=True, one=[1], most=[MOST], low=LEAST, high=MOST, **AXES).ir.warnings == []


def test_a_sentinel_among_the_inputs_bounds_a_slice():
    check_node("Slice", [normal(4, 5), *np.int64([[1, -1], [MOST, LEAST], [0, 1], [1, -2]])])


def test_a_sentinel_among_the_inputs_bounds_a_slice_in_a_loop():
    text = """g (float[6] x, int64[1] end) => (y) {
        y = Loop<body = b (int64 i, bool c) => (d, part) { d = Identity(c)  part = Slice(x, one, end) }>(two, yes) }"""
    ir = convert(text, one=[1], two=2, yes=True)
    for end in (MOST, MOST - 2**32 + 9, 2**40, 4, -2):
        ir.assert_matches_reference({"end": np.int64([end])})


@pytest.mark.parametrize(
    ("nodes", "k"),
    [
        ("[risky] y = Add(x, k)", 2**40),
        ("c = Less(x, one); [risky] y = Where(c, k, x)", MOST),
        ("[risky] y = Mul(x, k)", 1_000_003),
        ("s = Shape(x); [risky] y = Mul(s, k)", 10**9),
        ("s = Add(x, k); [risky] y = Unique(s)", 2**40),
    ],
)
def test_a_result_past_32_bits_is_refused_unless_allowed(nodes, k):
    feeds, constants = {"x": np.int64([1, 2, 3])}, {"k": np.int64([k]), "one": [1]}
    with pytest.raises(UnsupportedError, match=r"32 signed bits.*'risky'.*--allow_inexact"):
        converted(nodes, feeds, **constants)
    (warning,) = converted(nodes, feeds, {"allow_inexact": True}, **constants).ir.warnings
    assert warning.startswith("Node 'risky'")


@pytest.mark.parametrize(
    ("nodes", "fitting", "large"),
    [
        ("p = Mul(x, k); y = Mul(p, k)", 0, 1),
        ("y = Add(x, almost)", 0, 1),
        ("y = Pow(two, x)", 30, 40),
        ("e = Expand(x, many); y = ReduceSumSquare(e)", 100, 200),
        ("c = Less(x, two); w = Where(c, x, most); y = ReduceMin(w)", 1, 5),
    ],
)
def test_a_result_that_the_data_takes_past_32_bits_stops_the_inference(nodes, fitting, large):
    constants = {"k": 60_000, "almost": 2**31 - 1, "two": 2, "many": [480, 320], "most": MOST}
    ir = check(nodes, {"x": np.int64([fitting])}, **constants)
    with pytest.raises(RuntimeError, match="Reshape"):
        ir.run({"x": np.int64([large])})


@pytest.mark.parametrize(
    "nodes", ["i = ArgMax<axis=1>(x)", "s = Shape(x); n = Gather(s, zero); i = Range(zero, n, one)"]
)
def test_a_large_multiple_of_a_fixed_position_is_not_refused(nodes):
    check(f"{nodes}; y = Mul(i, k)", {"x": normal(2, 6)}, k=151_936, zero=0, one=1)


@pytest.mark.parametrize("op", ["Equal", "Less", "GreaterOrEqual"])
@pytest.mark.parametrize("end", [MOST, LEAST])
def test_an_input_may_be_the_sentinel_that_it_is_compared_with(op, end):
    x = np.int64([MOST, MOST - 1, MOST - 2**31, 2**60, -1, 0, LEAST + 1, LEAST])
    check(f"y = {op}(x, end)", {"x": x}, end=end)


@pytest.mark.parametrize(
    "nodes", ["z = Mul(x, zero); v = Add(z, k); y = Cast<to=1>(v)", "v = Where(no, x, k); y = Cast<to=6>(v)"]
)
def test_a_wide_value_that_algebra_tells(nodes):
    check(nodes, {"x": np.int64([1, 2])}, zero=0, k=2**32 + 5, no=False)


def test_a_wide_index_is_of_no_class():
    check("y = OneHot(x, depth, values)", {"x": np.int64([2**40 + 1, 2, -1])}, depth=5, values=np.float32([0, 1]))


def test_a_large_factor_that_is_divided_out_again():
    check("m = Mul(x, k); y = Div(m, n)", {"x": whole(29, 50)}, k=np.int64(1_000_003), n=np.int64(999_983))
