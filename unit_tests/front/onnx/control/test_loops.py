import numpy as np
import pytest

from mo.core.errors import InvalidModelError, UnsupportedError
from unit_tests.support import assert_same, convert, normal, run_evaluator

HEAD = "b (int64 i, bool going"


def for_trips(ir, counts=(3, 0, 1, 4), **sizes):
    for count in counts:
        ir.assert_matches_reference({"n": np.array(count)}, **sizes)


@pytest.mark.parametrize("size", ["2", "N"])
def test_carried_captured_and_stacked_values(size):
    ir = convert(
        f"""g (float[{size},3] x, int64 n) => (float[{size},3] y, float[?,2,3] steps, int64[?] numbers) {{
            r = Relu(x)
            y, steps, numbers = Loop(n, yes, x) <body = {HEAD}, float[2,3] s)
                => (bool on, float[2,3] t, float[2,3] u, int64 j) {{
                on = Identity(going)  m = MatMul(s, w)  t = Add(m, r)  u = Identity(s)  j = Mul(i, i)
            }}>
        }}""",
        w=normal(3, 3),
        yes=True,
    )
    for_trips(ir, (3, 0, 1, -2, 4), N=2)


@pytest.mark.parametrize(("trips", "start"), [(0, True), (3, False)])
def test_a_loop_that_never_runs_leaves_no_layer(trips, start):
    ir = convert(
        f"""g (float[3] x) => (float[3] y, float[?,3] steps) {{
            y, steps = Loop(n, start, x) <body = {HEAD}, float[3] s) => (bool on, float[3] t, float[3] u) {{
                on = Identity(going)  t = Neg(s)  u = Abs(s) }}>
        }}""",
        n=trips,
        start=start,
    )
    assert "Loop" not in ir.assert_matches_reference().compute_ops


@pytest.mark.parametrize("limit", ['""', "huge"])
def test_a_while_loop(limit):
    ir = convert(
        f"""g (float x) => (float y, float[?] steps) {{
            start = Less(x, ten)
            y, steps = Loop({limit}, start, x) <body = {HEAD}, float s) => (bool on, float t, float u) {{
                t = Add(s, s)  on = Less(t, ten)  u = Identity(t) }}>
        }}""",
        ten=np.float32(10),
        huge=np.iinfo(np.int64).max,
    )
    for x in (1, 20, 6, 0.01):
        ir.assert_matches_reference({"x": np.array(x, np.float32)})


@pytest.mark.parametrize("initial", [0, 2])
def test_a_carried_value_that_grows(initial):
    ir = convert(
        f"""g (float[N,3] x, int64 n) => (float[?,3] y, int64[?] sizes) {{
            y, sizes = Loop(n, yes, first) <body = {HEAD}, float[?,3] s) => (bool on, float[?,3] t, int64 size) {{
                on = Identity(going)  t = Concat<axis=0>(s, x)  size = Size(t) }}>
        }}""",
        first=normal(initial, 3),
        yes=True,
    )
    for_trips(ir, N=2)
    for_trips(ir, N=1)


def test_a_carried_value_that_shrinks_to_nothing():
    ir = convert(
        f"""g (float[4] x, int64 n) => (float[?] y) {{
            y = Loop(n, yes, x) <body = {HEAD}, float[?] s) => (bool on, float[?] t) {{
                on = Identity(going)  t = Slice(s, one, end) }}>
        }}""",
        one=[1],
        end=[100],
        yes=True,
    )
    for_trips(ir, (1, 4, 6, 0, 2))


@pytest.mark.parametrize(("a", "b"), [("3", "3"), ("2", "5"), ("N", "M")])
def test_carried_values_that_swap_places(a, b):
    ir = convert(
        f"""g (float[{a}] x, float[{b}] z, int64 n) => (float[?] p, float[?] q) {{
            p, q = Loop(n, yes, x, z) <body = {HEAD}, float[?] s, float[?] t) => (bool on, float[?] u, float[?] v) {{
                on = Identity(going)  u = Identity(t)  v = Identity(s) }}>
        }}""",
        yes=True,
    )
    for_trips(ir, N=2, M=4)


@pytest.mark.parametrize("size", ["3", "N"])
def test_results_that_are_constant_unchanged_delayed_or_equal(size):
    ir = convert(
        f"""g (float[{size}] x, int64 n) => (float[?] p, float[?] q, float[?] r, float[?] o, float[?] l, int64 k) {{
            p, q, r, o, l, k = Loop(n, yes, x, x, x, x, x, n) <body =
                {HEAD}, float[?] a, float[?] c, float[?] d, float[?] e, float[?] f, int64 h)
                => (bool on, float[?] a2, float[?] c2, float[?] d2, float[?] e2, float[?] f2, int64 h2) {{
                on = Identity(going)  a2 = Identity(w)  c2 = Identity(c)  d2 = Add(d, f)  e2 = Identity(d2)
                f2 = Identity(e)  h2 = Identity(i) }}>
        }}""",
        w=normal(3),
        yes=True,
    )
    for_trips(ir)


def test_a_counter_that_is_carried_gives_sizes():
    ir = convert(
        f"""g (float[8] x, int64 n) => (float y, int64[1] k) {{
            y, k = Loop(n, yes, nothing, one) <body = {HEAD}, float s, int64[1] end)
                => (bool on, float t, int64[1] next) {{
                on = Identity(going)  part = Slice(x, zero, end)  sum = ReduceSum<keepdims=0>(part)
                t = Add(s, sum)  next = Add(end, one) }}>
        }}""",
        nothing=np.float32(0),
        zero=[0],
        one=[1],
        yes=True,
    )
    for_trips(ir)


def test_nested_loops_with_a_branch_and_a_changing_count():
    ir = convert(
        f"""g (float[N] x, int64 n) => (float[N] y, float[?,3] all) {{
            y, all = Loop(n, yes, x) <body = {HEAD}, float[3] s) => (bool on, float[3] t, float[3] u) {{
                on = Identity(going)
                t = Loop(i, yes, s) <body = inner (int64 j, bool g2, float[3] p) => (bool on2, float[3] q) {{
                    on2 = Identity(g2)  first = Less(j, one)
                    q = If(first) <then_branch = th () => (float[3] a) {{ a = Add(p, x) }},
                                   else_branch = el () => (float[3] e) {{ e = Mul(p, s) }}> }}>
                u = Tanh(t) }}>
        }}""",
        one=1,
        yes=True,
    )
    for_trips(ir)


def test_a_rank_that_grows_needs_a_known_count():
    text = f"""g (float[3] x, int64 n) => (y) {{
        y = Loop(COUNT, yes, x) <body = {HEAD}, s) => (bool on, t) {{ on = Identity(going)  t = Unsqueeze(s, zero) }}>
    }}"""
    constants = {"two": 2, "zero": [0], "yes": True}
    ir = convert(text.replace("COUNT", "two"), **constants)
    assert_same(ir.run({"x": normal(3), "n": 0}), [normal(3)[None, None]])
    with pytest.raises(UnsupportedError, match="needs one rank"):
        convert(text.replace("COUNT", "n"), **constants)


@pytest.mark.parametrize(
    ("outputs", "body"),
    [
        ("y", f"{HEAD}, s) => (going) {{ t = Neg(s) }}"),
        ("y, z", f"{HEAD}, s) => (going, t) {{ t = Neg(s) }}"),
        ("y", f"{HEAD}) => (going, t) {{ t = Neg(x) }}"),
        ("y", f"{HEAD}, s) => (t, t) {{ t = Neg(s) }}"),
    ],
)
def test_a_body_that_does_not_fit_is_invalid(outputs, body):
    with pytest.raises(InvalidModelError):
        convert(f"g (float[3] x, int64 n) => (y) {{ {outputs} = Loop(n, yes, x) <body = {body}> }}", yes=True)


@pytest.mark.parametrize("length", ["4", "T"])
@pytest.mark.parametrize(
    "attributes",
    [
        "scan_input_axes=[1,0]",
        "scan_input_axes=[-2,0], scan_input_directions=[1,0], scan_output_directions=[1]",
        "scan_input_axes=[1,-2], scan_output_axes=[-1]",
    ],
)
def test_scan(length, attributes):
    ir = convert(
        f"""g (float[2,{length},3] x, float[{length},3] z, float[2,3] first) => (float[2,3] y, float[?,?,?] all) {{
            y, all = Scan(first, x, z) <num_scan_inputs=2, {attributes},
                body = b (float[2,3] s, float[2,3] p, float[3] q) => (float[2,3] t, float[2,3] u) {{
                    m = Mul(s, p)  t = Add(m, q)  u = Sub(t, first) }}>
        }}"""
    )
    ir.assert_matches_reference(T=5).assert_matches_reference(T=1)


def test_a_scan_of_nothing_keeps_its_state():
    ir = convert(
        """g (float[T,N] x, float[N] first) => (float[N] y, float[T,N] all) {
            y, all = Scan(first, x) <num_scan_inputs=1, body = b (s, p) => (t, u) { t = Add(s, p)  u = Neg(p) }>
        }"""
    )
    ir.assert_matches_reference(reference=run_evaluator)
    assert_same(ir.run({"x": normal(0, 2), "first": normal(2)}), [normal(2), normal(0, 2)])


@pytest.mark.parametrize("lengths", ['""', "lengths"])
@pytest.mark.parametrize("direction", [0, 1])
def test_scan_of_opset_8(lengths, direction):
    ir = convert(
        f"""g (float[N,4,3] x, float[N,3] first, int64[N] lengths) => (float[N,3] y, float[N,4,3] all) {{
            y, all = Scan({lengths}, first, x) <num_scan_inputs=1, directions=[{direction}],
                body = b (float[3] s, float[3] p) => (float[3] t, float[3] u) {{ t = Sub(p, s)  u = Neg(t) }}>
        }}""",
        opset=8,
    )
    ir.assert_matches_reference({"lengths": np.array([4, 2, 1])})


def test_a_condition_of_many_elements_is_invalid():
    text = f"""g (float[N,4] x) => (y) {{
        y = Loop(three, yes, x) <body = {HEAD}, float[N,4] s) => (on, t) {{ t = Exp(s)  on = Less(t, x) }}>
    }}"""
    with pytest.raises(InvalidModelError, match="not one boolean"):
        convert(text, three=3, yes=True)
