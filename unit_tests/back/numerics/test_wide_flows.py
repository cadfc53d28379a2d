"""Integers past 32 bits on their way through bodies, from floats, and from inputs that the runtime cannot read."""

import numpy as np
import pytest

from mo.core.errors import UnsupportedError
from unit_tests.back.numerics.models import check, converted, whole
from unit_tests.support import convert

NUMBERS = {"zero": 0, "one": 1, "two": 2, "k": 31, "day": 86_400_000, "p": 1_000_000_007, "trips": 20, "low": 1024}
CONSTANTS = {name: np.int64(number) for name, number in NUMBERS.items()} | {"last": [-1], "first": [0]}


def loop(step, outputs="z", *, initial="a", more=""):
    """`step` takes `h` to `r`."""
    head = f"l (int64 i, bool c, int64[?,?] h) => (on, r{more})"
    return f"{outputs} = Loop<body = {head} {{ on = Identity(c)  {step} }}>(trips, flag, {initial})"


def branch(then, otherwise):
    return f"z = If<then_branch = t () => (q) {{ {then} }}, else_branch = e () => (s) {{ {otherwise} }}>(flag)"


FLOWS = {
    "from a branch to floats": f"{branch('q = Add(a, one)', 's = Neg(b)')}; y = Cast<to=1>(z)",
    "from a branch to a remainder": f"{branch('q = Mul(d, day)', 's = Identity(d)')}; y = Mod(z, p)",
    "from a branch to 32 bits": f"{branch('q = Mul(a, p)', 's = Neg(b)')}; y = Cast<to=6>(z)",
    "a carried hash": f"{loop('m = Mul(h, k)  r = Add(m, d)', initial='d')}; y = Mod(z, p)",
    "the sign of a carried hash": f"{loop('r = Mul(h, k)')}; m = Mul(z, k); y = Less(m, zero)",
    "a carried time": f"{loop('r = Add(h, day)')}; y = Greater(z, b)",
    "a doubled number": f"{loop('m = Add(h, h)  r = Add(m, m)', initial='d')}; y = Cast<to=1>(z)",
    "stacked steps": f"{loop('r = Add(h, b)  u = Identity(h)', 'z, all', more=', u')}; y = Mod(all, p)",
    "a branch in a loop": loop(f"{branch('q = Sub(h, b)', 's = Identity(h)')}  r = Identity(z)", "v")
    + "; y = Mod(v, p)",
    "distinct values": "u = Unique(a); y = Mod(u, p)",
    "distinct rows": "c = Concat<axis=0>(a, b, a); u, firsts, y = Unique<axis=0>(c)",
    "first places": "c = Concat<axis=0>(b, a, b); u, y = Unique<sorted=0>(c)",
    "a range": "s = ReduceMax<keepdims=0>(a); e = Add(s, p); r = Range(s, e, day); y = Mod(r, p)",
    "floats, offset": "i = Cast<to=7>(f); s = Add(i, one); y = Cast<to=1>(s)",
    "floats, offset and compared": "i = Cast<to=7>(f); s = Sub(i, two); y = Greater(s, zero)",
    "floats, scaled and hashed": "i = Cast<to=7>(f); s = Mul(i, k); y = Mod(s, p)",
    "floats that cancel": "i = Cast<to=7>(f); j = Add(i, d); y = Sub(j, i)",
    "floats, compared with each other": "i = Cast<to=7>(f); j = Add(i, d); y = Less(i, j)",
    "floats, by their low bits": "i = Cast<to=7>(f); y = BitwiseAnd(i, p)",
    "floats, summed": "i = Cast<to=7>(f); s = ReduceSum(i, last); y = Cast<to=1>(s)",
    "hashes that are nearly equal": "m = Mul(a, p); n = Mul(d, day); o = Mul(n, low); s = Add(m, o); y = Less(m, s)",
}


@pytest.mark.parametrize(
    ("nodes", "dynamic"), [pytest.param(nodes, place % 2, id=name) for place, (name, nodes) in enumerate(FLOWS.items())]
)
def test_a_wide_integer_stays_whole(nodes, dynamic):
    a = whole(45, 3, 8)
    a[0, :3] = [5, 5 + 2**32, 5]
    feeds = {"a": a, "b": whole(45, 3, 8, seed=1), "d": whole(8, 3, 8), "f": a.astype("f4") * 0.75, "flag": True}
    check(nodes, feeds, dynamic=dynamic, rtol=2e-7, **CONSTANTS)


@pytest.mark.parametrize("dynamic", [False, True])
def test_a_product_of_many_factors(dynamic):
    x = np.int64([[1_000_003, -999_983, 4099, 7, 13], [3, 5, 2**31 + 1, 2**29 + 3, 1]])
    nodes = "m = ReduceProd(x, last); y = Mod(m, p)"
    check(nodes, {"x": x}, expected=x.prod(1, keepdims=True) % NUMBERS["p"], dynamic=dynamic, **CONSTANTS)


def test_a_high_power():
    a, b = np.int64([3, -7, 1001, 2, -1, 5, 0]), np.int64([39, 21, 6, 62, 101, 0, 3])
    check("m = Pow(a, b); y = Mod(m, p)", {"a": a, "b": b}, expected=a**b % NUMBERS["p"], **CONSTANTS)


HUGE = np.int64([2**62 + 2**33 + 5, -(2**60) - 2**35, 7])


@pytest.mark.parametrize(
    "nodes",
    [
        "y = Mod(x, low)",
        "y = Greater(x, z)",
        "y = Cast<to=1>(x)",
        f"{branch('q = Neg(x)', 's = Identity(x)')}; y = Cast<to=1>(z)".replace("z", "v"),
    ],
)
def test_what_an_input_past_55_bits_still_tells(nodes):
    check(nodes, {"x": HUGE, "z": HUGE[::-1] // 3, "flag": True}, rtol=2e-7, **CONSTANTS)


@pytest.mark.parametrize("nodes", ["y = Mod(x, p)", "y = Equal(x, z)", "s = Sub(x, z); y = Cast<to=1>(s)"])
def test_an_input_past_55_bits_stops_where_its_middle_bits_count(nodes):
    feeds = {"x": HUGE >> 8, "z": (HUGE >> 8) + 2**32}
    check(nodes, feeds, **CONSTANTS).assert_stops({"x": HUGE, "z": HUGE + 2**32} if "z" in nodes else {"x": HUGE})


def test_a_product_that_becomes_a_float_stops_where_it_would_wrap_around():
    feeds = {"x": np.int64([2**30, -5]), "z": np.int64([2**31, 7])}
    check("p = Mul(x, z); y = Cast<to=1>(p)", feeds).assert_stops(feeds | {"x": np.int64([2**33, -5])})


@pytest.mark.parametrize("reduction", ["add", "max"])
def test_a_scatter_that_combines_wide_integers_stops(reduction):
    nodes = f'w = Cast<to=7>(u); s = ScatterElements<reduction="{reduction}">(x, i, w); y = Cast<to=1>(s)'
    feeds = {"x": np.int64([1, 2]), "i": np.int64([0, 0, 0]), "u": np.int32([3, 4, 5])}
    wide = {"u": np.int32([2**30] * 3)} if reduction == "add" else {"x": np.int64([2**40, 2])}
    check(nodes, feeds).assert_stops(feeds | wide)


def test_a_wide_result_of_a_branch_is_refused_as_an_output():
    nodes = f"{branch('q = Mul(x, day)', 's = Identity(x)')}; f = Cast<to=9>(z); y = Where(f, z, x)"
    with pytest.raises(UnsupportedError, match="32 signed bits"):
        converted(nodes, {"x": np.int64([1]), "flag": True}, **CONSTANTS)


def test_a_counter_is_carried_in_one_word():
    nodes = f"n = Shape(x); s = Unsqueeze(n, first); {loop('r = Add(h, two)', initial='s')}; y = Cast<to=1>(z)"
    assert "Concat" not in check(nodes, {"x": np.ones(3, "f4"), "flag": True}, dynamic=True, **CONSTANTS).compute_ops


def test_an_unsigned_word_stays_positive_in_a_branch():
    nodes = f"u = Add(x, x); {branch('q = Cast<to=1>(u)', 's = Cast<to=1>(x)')}; y = Neg(z)"
    check(nodes, {"x": np.uint32([2**30 + 2**20, 5]), "flag": True})


def test_an_input_past_32_bits_stops_where_the_release_would_clamp_it():
    ir = check("y = Mod(x, p)", {"x": np.int64([-5, 2**30 + 9])}, options={"target_runtime": "2024.6"}, **CONSTANTS)
    ir.assert_stops({"x": np.int64([-5, 2**31])})


def test_a_cast_input_past_32_bits_stops_where_the_release_would_clamp_it():
    ir = check("y = Cast<to=1>(x)", {"x": np.int64([-5, 2**30])}, options={"target_runtime": "2022.3"})
    ir.assert_stops({"x": np.int64([-5, 2**40])})


@pytest.mark.parametrize(
    ("nodes", "fitting", "large"),
    [
        ("c = Cast<to=12>(x); y = Mul(c, k)", np.uint8([3, 100]), np.uint8([3, 200])),
        ("y = Div(x, k)", np.uint32([3, 2**30]), np.uint32([3, 2**31 + 7])),
    ],
)
def test_an_unsigned_port_past_31_bits_stops_where_the_release_would_clamp_it(nodes, fitting, large):
    ir = check(nodes, {"x": fitting}, options={"target_runtime": "2024.6"}, k=np.uint32(2**24 + 1))
    ir.assert_stops({"x": large})


def test_a_state_counts_on_and_stops_past_32_bits():
    text = "g (int64[1] x, int64[1] s) => (y, int64[1] t) { t = Add(s, x)  y = Neg(t) }"
    ir = convert(text, options={"transform": "MakeStateful[param_res_names={'s':'t'}]"})
    assert [ir.run({"x": np.int64([2**24 + 1])})[0].item() for _ in range(2)] == [-(2**24) - 1, -(2**25) - 2]
    ir.assert_stops({"x": np.int64([2**31])})
