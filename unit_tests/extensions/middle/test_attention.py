import math

import numpy as np
import pytest

from unit_tests.middle.structure import converted, layers
from unit_tests.support import convert, normal

FUSED = "ScaledDotProductAttention"
HEADS = "float[N,2,L,4] q, float[N,2,L,4] k, float[N,2,L,4] v"
MASKED = f"{HEADS}, bool[N,1,L,L] seen"
KEYS = "t = Transpose<perm=[0,1,3,2]>(k)"
PRODUCT = f"{KEYS}  p = MatMul(q, t)"
MIX = "w = Softmax(s)  y = MatMul(w, v)"
GUARDED_MIX = "w = Softmax(s)  bad = IsNaN(w)  g = Where(bad, zero, w)  y = MatMul(g, v)"
NUMBERS = {"zero": 0.0, "two": 2.0, "third": 1 / 3}
LOWEST = float(np.finfo(np.float32).min)
LATEST = {"target_runtime": "latest"}  # for earlier releases, attention that ends a model gets a product behind it


@pytest.mark.parametrize(
    "scores",
    [
        f"{PRODUCT}  s = Identity(p)",
        f"{PRODUCT}  s = Div(p, two)",
        f"{KEYS}  a = Mul(q, third)  b = Mul(t, third)  s = MatMul(a, b)",
    ],
)
def test_scale_may_stand_anywhere(scores):
    assert layers(HEADS, f"{scores}  {MIX}", LATEST, **NUMBERS) == [FUSED]


def test_heads_may_be_part_of_the_batch():
    body = f"t = Transpose<perm=[0,2,1]>(k)  s = MatMul(q, t)  {MIX}"
    assert layers(HEADS.replace(",2,", ","), body, LATEST) == [FUSED]


@pytest.mark.parametrize("masking", ["m = Where(seen, zero, fill)  s = Add(m, p)", "s = Where(seen, p, fill)"])
@pytest.mark.parametrize(("fill", "mix"), [(-math.inf, GUARDED_MIX), (LOWEST, GUARDED_MIX), (LOWEST, MIX)])
def test_fully_masked_rows_keep_their_meaning(masking, fill, mix):
    """They are zeros behind a guard against NaN, and the mean of the values for a finite fill."""
    ir = converted(MASKED, f"{PRODUCT}  {masking}  {mix}", fill=fill, **NUMBERS)
    seen = normal(2, 1, 5, 5) > 0
    seen[0, 0, 2] = seen[1] = False
    ir.assert_matches_reference({"seen": seen}, N=2, L=5)
    assert FUSED in ir.compute_ops
    assert ("ReduceLogicalOr" in ir.compute_ops) == math.isinf(fill)


@pytest.mark.parametrize(("operands", "fuses"), [("p, bias", True), ("bias, p", False)])
def test_mask_may_be_subtracted(operands, fuses):
    assert (FUSED in layers(f"{HEADS}, float[N,1,1,L] bias", f"{PRODUCT}  s = Sub({operands})  {MIX}")) == fuses


def test_causal_and_padding_masks_combine():
    body = f"{PRODUCT}  c = Where(seen, p, fill)  s = Add(c, bias)  {MIX}"
    assert layers(f"{MASKED}, float[N,1,1,L] bias", body, LATEST, fill=LOWEST) == ["Select", "Add", FUSED]


@pytest.mark.parametrize(
    ("inputs", "body"),
    [
        (HEADS, f"{PRODUCT}  w = Softmax<axis=2>(p)  y = MatMul(w, v)"),
        (HEADS, f"{PRODUCT}  s = Tanh(p)  {MIX}"),
        (HEADS, f"{PRODUCT}  w = Softmax(p)  a = MatMul(w, v)  y = Concat<axis=3>(a, w)"),
        (MASKED, f"{PRODUCT}  s = Where(seen, p, two)  {MIX}"),
        ("float[1,2,3,4] q, float[1,2,3,4] k, float[1,2,3,4] v, float[5,1,3,3] m", f"{PRODUCT}  s = Add(p, m)  {MIX}"),
    ],
    ids=["other axis", "capped", "weights are used", "small fill", "mask enlarges the batch"],
)
def test_near_miss_is_not_fused(inputs, body):
    assert FUSED not in layers(inputs, body, **NUMBERS)


@pytest.mark.parametrize(
    ("options", "behind"),
    [
        ({"target_runtime": "2022.3"}, ["MatMul"]),
        ({"disable_fusing": True}, ["MatMul"]),
        ({"disable_fusing": True, **LATEST}, []),
    ],
)
def test_attention_stays_decomposed_on_request(options, behind):
    ir = convert(f"g ({HEADS}) => (y) {{ {PRODUCT}  s = Identity(p)  {MIX} }}", options=options)
    assert [op for op in ir.compute_ops if op in ("MatMul", "SoftMax")] == ["MatMul", "SoftMax", "MatMul", *behind]


@pytest.mark.parametrize(("outputs", "folds"), [("y", True), ("y, q", False)])
def test_scale_folds_into_a_projection_that_only_attention_uses(outputs, folds):
    body = f"a = MatMul(x, wq)  q = Add(a, bq)  {PRODUCT}  s = Div(p, two)  {MIX}"
    inputs = HEADS.replace(" q", " x")
    ir = converted(inputs, body, outputs=outputs, wq=normal(4, 4), bq=normal(4), **NUMBERS)
    (attention,) = (node for node in ir.ir.graph.nodes() if node.op.type == FUSED)
    assert [scale.scalar() for scale in attention.inputs[4:]] == [1] * folds


@pytest.mark.parametrize(("axis", "times", "gathers"), [(2, [1, 1, 3, 1, 1], 1), (1, [1, 3, 1, 1, 1], 0)])
def test_heads_that_repeat_in_place_are_gathered(axis, times, gathers):
    repeat = "a = MatMul(x, wk)  u = Unsqueeze(a, axis)  e = Expand(u, times)  h = Shape(q)  k = Reshape(e, h)"
    body = f"{repeat}  {PRODUCT}  w = Softmax(p)  o = MatMul(w, k)  y = MatMul(o, wk)"
    weights = {"axis": [axis], "times": times, "wk": normal(4, 4)}
    found = layers("float[2,6,3,4] q, float[2,2,3,4] x", body, {"static_shape": True}, **weights)
    assert (found.count(FUSED), found.count("Gather")) == (1, gathers)


STACKS = "float[N,2,L,4] q, float[N,2,L,4] k, float[N,2,L,4] v, bool[N,1,L,L] seen, float[N,2,1,L] slopes"
FLAT = "  ".join(f"{x}3 = Reshape({x}, flat)" for x in "qkv") + "  t = Transpose<perm=[0,2,1]>(k3)  p = MatMul(q3, t)"
SIZES = """batch = Shape<end=1>(q)  n = Shape<start=2, end=3>(q)  flat = Concat<axis=0>(rest, n, four)
    squares = Concat<axis=0>(rest, n, n)  heads = Concat<axis=0>(batch, pair, n, n)
    rows = Concat<axis=0>(rest, one, n)"""
COUNTS = {"rest": [-1], "one": [1], "pair": [2], "four": [4]}


def test_heads_may_be_regrouped_around_the_softmax():
    """As BLOOM has it: a bias for each flat head, and a mask for each sample."""
    body = f"""{SIZES}  {FLAT}  b = Reshape(slopes, rows)  a = Add(p, b)  u = Reshape(a, heads)
        s = Where(seen, u, fill)  w = Softmax(s)  f = Reshape(w, squares)  y = MatMul(f, v3)"""
    ir = converted(STACKS, body, fill=LOWEST, **COUNTS)
    assert FUSED in ir.assert_matches_reference(N=3, L=5).compute_ops


@pytest.mark.parametrize(("windows", "fuses"), [([-1, 3, 2, 5, 5], True), ([-1, 3, 2, 25, 1], False)])
def test_windows_have_masks_and_heads_have_scales(windows, fuses):
    """As Swin v2 has it."""
    body = f"""{PRODUCT}  g = Mul(p, gains)  a = Add(g, bias)  u = Reshape(a, windows)  m = Add(u, shifts)
        s = Reshape(m, back)  {MIX}"""
    weights = {"gains": normal(2, 1, 1), "bias": normal(1, 2, 5, 5), "shifts": normal(1, 3, 1, *windows[3:])}
    ir = convert(f"g ({HEADS.replace('L', '5')}) => (y) {{ {body} }}", windows=windows, back=[-1, 2, 5, 5], **weights)
    assert (FUSED in ir.assert_matches_reference(N=6).compute_ops) == fuses


def test_a_mask_may_be_a_blend():
    """As Keras has it."""
    body = f"""{PRODUCT}  on = Cast<to=1>(seen)  hidden = Not(seen)  off = Cast<to=1>(hidden)
        a = Mul(on, p)  b = Mul(off, fill)  s = Add(a, b)  {MIX}"""
    assert layers(MASKED, body, LATEST, fill=-2e38) == ["Select", FUSED]


def test_the_shape_of_the_scores_may_be_read():
    body = f"""{SIZES}  {FLAT}  u = Reshape(p, heads)  s = Mul(u, two)  w = Softmax(s)  x = Unsqueeze(w, one)
        f = Reshape(x, squares)  y = MatMul(f, v3)  sizes = Shape(x)"""
    ir = converted(HEADS, body, outputs="sizes, y", two=2.0, **COUNTS)
    assert FUSED in ir.assert_matches_reference(N=3, L=5).compute_ops


def test_queries_may_be_transposed():
    body = f"a = Transpose<perm=[0,1,3,2]>(q)  s = MatMul(a, k)  {MIX}"
    assert FUSED in layers("float[N,2,4,L] q, float[N,2,4,L] k, float[N,2,L,4] v", body)


@pytest.mark.parametrize("fill", [LOWEST, -math.inf])
@pytest.mark.parametrize("runtime", ["2025.4", "2024.6"])
def test_sinks(runtime, fill):
    """As gpt-oss has them. A query that sees no key gives all its weight to the sink."""
    body = f"""{PRODUCT}  m = Where(seen, p, fill)  lead = Shape<end=3>(q)  sizes = Concat<axis=0>(lead, one)
        column = Expand(sinks, sizes)  c = Concat<axis=-1>(m, column)  peak = ReduceMax(c, last)  s = Sub(c, peak)
        all = Softmax(s)  w = Slice(all, first, last, last)  y = MatMul(w, v)"""
    weights = {"sinks": normal(1, 2, 1, 1), "one": [1], "first": [0], "last": [-1], "fill": np.float32(fill)}
    ir = convert(f"g ({MASKED}) => (y) {{ {body} }}", options={"target_runtime": runtime}, **weights)
    for length in (1, 5):
        seen = normal(2, 1, length, length) > 0
        seen[1] = False
        ir.assert_matches_reference({"seen": seen}, N=2, L=length)
    assert (FUSED in ir.compute_ops) == (runtime == "2025.4")


@pytest.mark.parametrize("heads", ["4", "H"])
def test_values_whose_number_of_heads_is_not_declared(heads):
    text = f"""g (float[B,{heads},L,8] q, float[B,{heads},8,L] k, float[B,?,L,8] v) => (y) {{
        s = MatMul(q, k)  w = Softmax(s)  y = MatMul(w, v)
    }}"""
    ir = convert(text).assert_matches_reference({"v": normal(3, 4, 3, 8)}, H=4)
    assert "ScaledDotProductAttention" in ir.compute_ops
