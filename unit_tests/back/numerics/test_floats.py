"""Ties, remainders, narrow casts, NaN, infinities, empty sums and f64."""

import numpy as np
import pytest

from mo.core.errors import UnsupportedError
from unit_tests.back.numerics.models import check, converted
from unit_tests.support import normal, parse

NAN, INF = np.float32([np.nan, np.inf])
both_ways = pytest.mark.parametrize("dynamic", [False, True], ids=["static", "dynamic"])


def floats(**numbers):
    return {name: np.float32(number) for name, number in numbers.items()}


@both_ways
@pytest.mark.parametrize(
    "nodes",
    [
        "q = Div(p, seven); y = Ceil(q)",
        "q = Div(p, n); y = Floor(q)",
        "s = Add(n, three); q = Div(s, seven); u = Unsqueeze(q, last); y = Cast<to=7>(u)",
        "m = Mul(n, three); t = Mul(n, ten); q = Div(m, t); y = Equal(q, share)",
        "s = Add(n, three); m = Mul(s, share); y = Floor(m)",
        "z = Sub(n, n); q = Div(n, z); y = Greater(q, ten)",
        "q = Div(p, seven); u = Unsqueeze(q, last); s = ReduceSum(u, last); y = Ceil(s)",
        "q = Div(p, seven); r = LeakyRelu(q); y = Ceil(r)",
    ],
)
def test_a_tie_reaches_its_step(nodes, dynamic):
    n = np.arange(1, 2000, dtype="f4")
    check(nodes, {"n": n, "p": n * 7}, dynamic=dynamic, last=[-1], **floats(seven=7, three=3, ten=10, share=0.3))


@both_ways
@pytest.mark.parametrize("second", ["Add", "Sub", "Mul", "Div"])
@pytest.mark.parametrize("first", ["Add", "Sub", "Mul", "Div"])
@pytest.mark.parametrize(("a", "b"), [(0.1, 3), (0.1, 1), (0.7, 10), (3, 0.1), (0.3, 0.7)])
def test_each_operation_ahead_of_a_step_rounds_by_itself(first, second, a, b, dynamic):
    nodes = f"p = {first}(x, a); q = {second}(p, b); u = Unsqueeze(q, last); y = Ceil(u)"
    check(nodes, {"x": np.arange(-3000, 3000, dtype="f4") / 10}, dynamic=dynamic, last=[-1], **floats(a=a, b=b))


def test_activations_have_ties_only_at_their_maximum():
    feeds, w = {"x": normal(200, 1)}, np.float32([[1, 0.3]])
    check("a = MatMul(x, w); m = ReduceMax(a, last); q = Div(a, m); y = Floor(q)", feeds, w=w, last=[-1])
    assert "Select" not in converted("a = MatMul(x, w); q = Div(x, a); y = Floor(q)", feeds, w=w).compute_ops


@pytest.mark.parametrize("divisor", ["Abs(a)", "ReduceSum(a, last)"])
def test_an_activation_over_itself_is_whole(divisor):
    nodes = f"a = MatMul(x, w); m = {divisor}; q = Div(a, m); y = Floor(q)"
    check(nodes, {"x": normal(200, 1)}, w=np.float32([[0.3]]), last=[-1])


def test_a_layer_that_only_counts_keeps_its_ties():
    n = np.arange(1, 200, dtype="f4")[:, None]
    check("a = MatMul(x, w); q = Div(a, n); y = Ceil(q)", {"x": n.repeat(3, 1), "n": n}, w=np.ones((3, 2), "f4"))


@both_ways
@pytest.mark.parametrize("divisor", ["seven", "m"])
def test_a_tie_of_sizes_survives_the_folding_of_factors(divisor, dynamic):
    nodes = f"""s = Shape(x); f = Cast<to=1>(s); m = Gather(f, last); a = Add(f, seven); q = Div(a, {divisor});
        t = Mul(q, three); y = Ceil(t)"""
    check(nodes, {"x": normal(14, 35, 77, 7)}, dynamic=dynamic, last=[-1], **floats(seven=7, three=3))


@both_ways
def test_padding_to_whole_windows(dynamic):
    nodes = """s = Shape(x); f = Cast<to=1>(s); q = Div(f, seven); c = Ceil(q); m = Mul(c, seven); k = Cast<to=7>(m);
        more = Sub(k, s); pads = Concat<axis=0>(zero, more); y = Pad(x, pads)"""
    check(nodes, {"x": normal(21)}, dynamic=dynamic, zero=[0], **floats(seven=7))


@pytest.mark.parametrize(
    "nodes",
    [
        "y = Div(x, seven)",
        "q = Div(x, two); y = Floor(q)",
        "y = Mod<fmod=1>(x, two)",
        "p = Mul(x, two); s = Add(p, seven); y = Floor(s)",
    ],
)
def test_ordinary_quotients_cost_nothing(nodes):
    assert len(converted(nodes, {"x": normal(3)}, **floats(seven=7, two=2)).compute_ops) == nodes.count("(")


@both_ways
@pytest.mark.parametrize("divisor", ["turn", "quarter", "b", "bounded"])
def test_a_remainder_is_exact_for_any_quotient(divisor, dynamic):
    random = np.random.default_rng(0)
    a, b = (normal(300, seed=seed) * np.float32(10 ** random.uniform(-12, 30, 300)) for seed in (0, 1))
    a[:5], b[:5] = [np.finfo("f4").max, INF, 3, NAN, 1e30], [3e-20, 2, INF, 1, 0]
    nodes = f"y = Mod<fmod=1>(a, {divisor})"
    if divisor == "bounded":
        a, nodes = a[5:], "c = Clip(a, low, high); y = Mod<fmod=1>(c, turn)"
    check(nodes, {"a": a, "b": b}, dynamic=dynamic, **floats(turn=2 * np.pi, quarter=0.25, low=-1e7, high=1e7))


@both_ways
@pytest.mark.parametrize("code", [10, 16], ids=["f16", "bf16"])
def test_a_cast_to_16_bits_and_back_rounds(code, dynamic):
    """Every tie of one binade, its neighbours, and numbers of every size."""
    ties = (np.arange(2**11, dtype="u4") << 12) + np.float32(1).view("u4")
    sizes = np.float32(10 ** np.random.default_rng(0).uniform(-12, 38, 2000))
    edges = np.float32([0, 65504, 65519.9, 65520, 2**-25, 3 * 2**-25, 3.4e38, INF, NAN])
    x = np.concatenate([*(part.view("f4") for part in (ties - 1, ties, ties + 1)), sizes, edges])
    check(f"h = Cast<to={code}>(x); t = Transpose(h); y = Cast<to=1>(t)", {"x": np.stack([x, -x])}, dynamic=dynamic)


def test_a_cast_to_16_bits_rounds_ahead_of_a_choice():
    x = normal(40) * 1000
    check("h = Cast<to=10>(x); r = Relu(h); y = Cast<to=1>(r)", {"x": x}, expected=x.astype("f2").clip(0).astype("f4"))


def test_a_cast_to_16_bits_for_arithmetic_costs_nothing():
    ir = converted("h = Cast<to=10>(x); t = Tanh(h); y = Cast<to=1>(t)", {"x": normal(3)})
    assert ir.compute_ops == ["Convert", "Tanh", "Convert"]


def with_nan():
    x = normal(1, 2, 4, 20)
    x[0, 0, 1, 3] = x[0, 1, 2, 19] = NAN
    return x


LOSING = {
    **{f"r = {op}(x)": np.isnan for op in ("Relu", "Exp", "HardSigmoid", "HardSwish", "Sigmoid", "Elu", "Softplus")},
    "r = Clip(x, low, high)": np.isnan,
    "r = Max(x, z)": np.isnan,
    "r = Min(z, x)": np.isnan,
    "r = ReduceMax(x, last)": lambda x: np.isnan(x).any(-1, keepdims=True),
    "r = ReduceLogSumExp<keepdims=0>(x, last)": lambda x: np.isnan(x).any(-1),
    "r = Softmax(x)": lambda x: np.isnan(x + x.sum(-1, keepdims=True)),
    "r = LogSoftmax<axis=1>(x)": lambda x: np.isnan(x + x.sum(1, keepdims=True)),
    "r = MaxPool<kernel_shape=[1,2], strides=[1,2]>(x)": lambda x: np.isnan(x[..., ::2] + x[..., 1::2]),
    "c = Conv(x, w); r = Relu(c)": lambda x: np.isnan(x + x.sum(1, keepdims=True)),
    "t = Transpose<perm=[0,1,3,2]>(z); s = MatMul(x, t); p = Softmax(s); r = MatMul(p, z)": (
        lambda x: np.isnan(x + x.sum(-1, keepdims=True))
    ),
}
OPERANDS = {"last": [-1], "w": normal(2, 2, 1, 1), **floats(low=-1, high=1, nan=NAN, inf=INF)}
OPERANDS["table"] = np.where(np.eye(600, 8), NAN, 0).astype("f4")


@both_ways
@pytest.mark.parametrize("nodes", LOSING)
def test_nan_reaches_a_test_for_it(nodes, dynamic):
    feeds = {"x": with_nan(), "z": normal(1, 2, 4, 20)}
    check(f"{nodes}; y = IsNaN(r)", feeds, expected=LOSING[nodes](feeds["x"]), dynamic=dynamic, **OPERANDS)


@pytest.mark.parametrize(
    ("nodes", "options"),
    [
        ("y = Relu(x)", {"strict": True}),
        ("c = Less(z, low); n = Where(c, nan, z); y = Relu(n)", {}),
        ("r = Relu(x); y = Equal(r, r)", {}),
        ("r = Relu(x); y = LessOrEqual(r, r)", {}),
        ("r = Relu(x); d = Sub(r, r); y = Less(d, high)", {}),
        ("r = Relu(x); a = Abs(r); y = Less(a, inf)", {}),
        ("n = Add(z, table); y = Relu(n)", {}),
        ("y = If<then_branch = a () => (p) { p = IsNaN(r) }, else_branch = b () => (q) { q = IsInf(r) }>(flag)", {}),
    ],
)
def test_other_reasons_to_keep_nan(nodes, options):
    feeds = {"x": with_nan(), "z": normal(8), "flag": True}
    check("r = Relu(x); " * ("If" in nodes) + nodes, feeds, options=options, **OPERANDS)


def test_nan_in_a_state_reaches_the_next_test_for_it(cli):
    model = parse("g (float[2] h, float[2] x) => (next, y) { next = Relu(x)  y = IsNaN(h) }")
    ir, x = cli(model, "--transform", "MakeStateful[param_res_names={h: next}]"), np.float32([NAN, 1])
    assert [ir(x=x)[0].tolist() for _ in range(2)] == [[False, False], [True, False]]


@pytest.mark.parametrize("spoiled", ["q", "k"])
def test_with_strict_a_guard_clears_the_scores_of_nan(spoiled):
    feeds = {"q": normal(1, 2, 4, 20), "k": normal(1, 2, 4, 20, seed=1), "v": normal(1, 2, 4, 20, seed=2)}
    nodes = """t = Transpose<perm=[0,1,3,2]>(k); s = MatMul(q, t); p = Softmax(s); n = IsNaN(p); w = Where(n, zero, p);
        y = MatMul(w, v)"""
    ir = check(nodes, feeds | {spoiled: with_nan()}, options={"strict": True}, rtol=1e-3, **floats(zero=0))
    assert "ScaledDotProductAttention" in ir.compute_ops


def test_kernels_stay_fast_away_from_nan():
    nodes = "r = Relu(x); s = Softmax(r); n = IsNaN(s); g = Where(n, zero, s); y = Relu(g)"
    assert converted(nodes, {"x": normal(2, 3)}, **floats(zero=0)).compute_ops.count("Select") == 1


@both_ways
@pytest.mark.parametrize(
    "nodes",
    [
        "m = ReduceMax(x, last); y = Greater(m, masked)",
        "m = ReduceMax(x, last); y = Add(m, one)",
        "n = Neg(x); y = ReduceMin(n, last)",
        "m = ReduceMax(x, last); y = Clip(m, masked, one)",
        "m = ReduceMax(x, last); b = Max(m, x); y = IsInf(b)",
        "m = ReduceMax(x, last); d = Sub(x, m); y = IsNaN(d)",
        "y = GlobalMaxPool(x)",
        "y = MaxPool<kernel_shape=[2], pads=[1,1]>(x)",
    ],
)
def test_an_infinite_extreme_stays_infinite_and_the_last_finite_one_finite(nodes, dynamic):
    x = np.float32([[[-INF, -INF], [-INF, np.finfo("f4").min], [-INF, 3]]])
    pooled = np.float32([[[-INF] * 3, [-INF, x[0, 1, 1], x[0, 1, 1]], [-INF, 3, 3]]]) if "pads" in nodes else None
    pooled = x.max(-1, keepdims=True) if "Global" in nodes else pooled  # ONNX Runtime has the same fault in pools
    check(nodes, {"x": x}, expected=pooled, dynamic=dynamic, last=[-1], **floats(masked=-INF, one=1))


@pytest.mark.parametrize("nodes", ["m = ReduceMax(x, last); y = Sub(x, m)", "s = Sigmoid(x); y = ReduceMax(s, last)"])
def test_an_extreme_that_cannot_show_its_start_costs_nothing(nodes):
    assert len(converted(nodes, {"x": normal(2, 3)}, last=[-1]).compute_ops) == 2


@both_ways
@pytest.mark.parametrize(
    "nodes",
    [
        "y = MatMul(a, b)",
        "p = MatMul(a, b); y = Add(p, bias)",
        "p = MatMul(a, w); y = Add(p, bias)",
        "p = MatMul(a, b); y = Sigmoid(p)",
        'p = Einsum<equation="ij,jk">(a, b); y = Add(p, bias)',
        "y = Gemm(a, b, bias)",
    ],
)
def test_a_product_of_inner_size_zero(nodes, dynamic):
    row = np.full(3, 0.5, "f4") if "Sigmoid" in nodes else normal(3) * ("bias" in nodes)
    feeds = {"a": normal(2, 0), "b": normal(0, 3)}
    check(nodes, feeds, expected=np.stack([row, row]), dynamic=dynamic, bias=normal(3), w=normal(0, 3), rtol=1e-6)


@both_ways
@pytest.mark.parametrize(
    ("nodes", "expected"),
    [
        ('p = Einsum<equation="abc,abc->a">(q, q); y = Add(p, two)', np.float32([2, 2])),
        ("y = MatMulInteger(codes, w)", np.zeros((64, 30), "i4")),
        ("y = MatMulInteger(fixed, w)", np.zeros((2, 30), "i4")),
    ],
)
def test_other_sums_of_nothing(nodes, expected, dynamic):
    feeds, w = {"q": normal(2, 0, 4), "codes": np.zeros((64, 0), "u1")}, np.zeros((0, 30), "i1")
    check(nodes, feeds, expected=expected, dynamic=dynamic, w=w, fixed=np.zeros((2, 0), "u1"), **floats(two=2))


DOUBLES = {"tenth": 0.1, "big": 1e9, "three": 3.0, "huge": 1e300, "rates": 1e4 ** -np.linspace(0, 1, 4)[:, None]}
DOUBLES |= {"zero": 0, "one": 1, "many": 20_000, "yes": True}
INNER = {
    "arithmetic": "m = Mul(d, tenth); s = Add(m, three); r = Tanh(s)",
    "a norm": "q = Mul(d, d); m = ReduceMean(q); e = Add(m, tenth); s = Sqrt(e); r = Div(d, s)",
    "a softmax": "r = Softmax(d)",
    "a gate": "s = Sigmoid(d); r = Mul(d, s)",
    "a running total": "a = Abs(d); r = CumSum(a, zero)",
    "frequencies": "n = Size(x); i = Range(zero, n, one); p = Cast<to=11>(i); c = Cast<to=11>(n); "
    "e = Div(p, c); r = Pow(three, e)",
    "a decomposed softmax": "m = ReduceMax(d); c = Sub(d, m); e = Exp(c); t = ReduceSum(e); r = Div(e, t)",
    "a ratio of sizes": "s = Shape(x); n = Cast<to=11>(s); q = Div(n, three); r = Ceil(q)",
    "positions": "i = NonZero(x); p = Cast<to=11>(i); a = Mul(p, rates); r = Cos(a)",
}
HARMFUL = {
    "a large offset": "s = Add(d, big); [risky] r = Sub(s, big)",
    "a softmax of large numbers": "s = Add(d, big); [risky] r = Softmax(s)",
    "an underflow that shows": "a = Abs(d); n = Neg(a); [risky] e = Exp(n); r = Log(e)",
    "many iterations": "[risky] r = Loop<body = b (int64 i, bool c, h) => (o, g) "
    "{ o = Identity(c); g = Mul(h, tenth) }>(many, yes, d)",
    "a step": "m = Mul(d, tenth); [risky] r = Floor(m)",
    "a sum that may cancel": "[risky] r = ReduceSum(d)",
    "a huge constant": "[risky] m = Mul(d, huge); r = Div(m, huge)",
    "an exponential on the way": "[risky] e = Exp(d); r = Log(e)",
    "an error that grows": "a = Add(d, three); s = Sub(a, three); [risky] r = Mul(s, big)",
}


@pytest.mark.parametrize("nodes", INNER.values(), ids=INNER)
def test_harmless_doubles_convert_quietly(nodes):
    ir = check(f"d = Cast<to=11>(x); {nodes}; y = Cast<to=1>(r)", {"x": normal(21)}, dynamic=True, rtol=1e-5, **DOUBLES)
    assert ir.ir.warnings == []


def test_a_slope_in_doubles_converts_quietly():
    x, nodes = normal(21), "d = Cast<to=11>(x); r = LeakyRelu<alpha=0.5>(d); y = Cast<to=1>(r)"
    assert check(nodes, {"x": x}, expected=np.maximum(x, x / 2)).ir.warnings == []


@pytest.mark.parametrize("nodes", HARMFUL.values(), ids=HARMFUL)
def test_harmful_doubles_are_refused_unless_allowed(nodes):
    nodes = f"d = Cast<to=11>(x); {nodes}; y = Cast<to=1>(r)"
    with pytest.raises(UnsupportedError, match=r"f64 in f32.*'risky'.*--allow_inexact"):
        converted(nodes, {"x": normal(5)}, **DOUBLES)
    (warning,) = converted(nodes, {"x": normal(5)}, {"allow_inexact": True}, **DOUBLES).ir.warnings
    assert warning.startswith("Node 'risky'")


def test_a_double_output_is_refused():
    with pytest.raises(UnsupportedError, match=r"rounds the output 'y'.*--allow_inexact"):
        converted("d = Cast<to=11>(x); y = Sqrt(d)", {"x": normal(5)})


@pytest.mark.parametrize("remedy", [{"input": "x{f32}"}, {"allow_inexact": True}])
def test_a_double_input_is_refused_with_remedies_that_work(remedy):
    nodes, x, w = "y = MatMul(x, w)", normal(2, 3), normal(3, 3).astype("f8")
    with pytest.raises(UnsupportedError, match=r"--input 'x\{f32\}'.*--allow_inexact"):
        converted(nodes, {"x": x.astype("f8")}, w=w)
    ir = converted(nodes, {"x": x.astype("f8")}, remedy, w=w)
    np.testing.assert_allclose(ir.run({"x": x if "input" in remedy else x.astype("f8")})[0], x @ w, rtol=1e-5)
    assert len(ir.ir.warnings) == 1


def _branch(result, operation):
    then, otherwise = (f"{name} () => ({name}) {{ {name} = {operation} }}" for name in "pq")
    return f"{result} = If<then_branch = {then}, else_branch = {otherwise}>(c)"


@pytest.mark.parametrize(
    "nodes",
    [
        f"{_branch('t', 'Div(x, seven)')}; y = Ceil(t)",
        f"t = Div(x, seven); {_branch('y', 'Ceil(t)')}",
        f"m = Mul(x, x); {_branch('h', 'Cast<to=16>(m)')}; y = Cast<to=1>(h)",
    ],
)
def test_a_rounding_counts_on_the_other_side_of_a_branch(nodes):
    check(nodes, {"x": np.arange(7, 200, 7, "f4"), "c": True}, **floats(seven=7))
