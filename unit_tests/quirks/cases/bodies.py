import numpy as np

from unit_tests.quirks.showing import shows
from unit_tests.support import normal, parse

HEAD = "b (int64 i, bool going"


@shows("carried-values-overwrite")
def _():
    text = f"""g (float[3] x, float[3] z) => (float[3] p, float[3] q) {{
        p, q = Loop(three, yes, x, z) <body = {HEAD}, float[3] s, float[3] t) => (bool on, float[3] u, float[3] v) {{
            on = Identity(going)  u = Identity(t)  v = Identity(s) }}>
    }}"""
    return parse(text, three=3, yes=True), {"x": normal(3), "z": normal(3, seed=1)}


@shows("carried-shape-stays")
def _():
    text = f"""g (float[2] x) => (float[?] sums) {{
        grown, sums = Loop(three, yes, x) <body = {HEAD}, float[?] s) => (bool on, float[?] t, float sum) {{
            on = Identity(going)  t = Concat<axis = 0>(s, x)  sum = ReduceSum<keepdims = 0>(t) }}>
    }}"""
    return parse(text, three=3, yes=True), {"x": normal(2)}


@shows("branch-output-reallocated")
def _():
    text = """g (float[N,4] x, bool c) => (float[?,4] y) {
        a, b = If(c) <then_branch = t () => (float[?,4] p, float[?,4] q) { p = Sin(x)  q = Cos(x) },
                      else_branch = e () => (float[?,4] r, float[?,4] s) { r = Neg(x)  s = Abs(x) }>
        d = Softmax(a)  f = Concat<axis = 0>(d, b)  g = Softmax<axis = 0>(f)  y = Concat<axis = 0>(g, g, f)
    }"""
    return parse(text), {"x": normal(50, 4), "c": np.array(True)}


@shows("stale-input-as-output")
def _():
    model = parse("g (float[N] x) => (float[N] y) { y = Identity(x) }")
    return model, *({"x": normal(size, seed=seed)} for seed, size in enumerate((2, 2, 3, 1, 1)))


@shows("carried-size-fixed")
@shows("carried-value-starts-empty")
def _():
    text = f"""g (float[?] x, int64 n) => (float[?] y, float[?] z) {{
        y, z = Loop(n, yes, none, five) <body = {HEAD}, float[?] s, float[?] t) => (bool on, float[?] u, float[?] v) {{
            on = Identity(going)  u = Concat<axis = 0>(s, x)  sum = ReduceSum(t)  v = Add(sum, x) }}>
    }}"""
    return parse(text, yes=True, none=np.float32([]), five=normal(5)), {"x": normal(4), "n": np.array(3)}


@shows("captured-value-overwritten")
def _():
    text = """g (float[3, 4] x, float[1, 4] row) => (y, rows) {
        y, rows = Loop<body = b (int64 i, bool c, float[1, 4] a) => (bool d, z, float[3, 4] sums) {
            d = Identity(c)  z = Tanh(a)  sums = ScatterND<reduction="add">(x, places, a) }>(n, "", row) }"""
    return parse(text, n=np.array(3), places=[[1]]), {"x": normal(3, 4), "row": normal(1, 4)}


@shows("group-norm-in-body", also_off=("group-norm-without-kernel",))
def _():
    text = """g (float[3, 4, 2, 2] x, bool c) => (y) {
        y = If<then_branch = t () => (a) { a = GroupNormalization<num_groups=2>(x, k, k) },
            else_branch = e () => (b) { b = Abs(x) }>(c) }"""
    return parse(text, 21, k=normal(4)), {"x": normal(3, 4, 2, 2), "c": np.array(True)}


@shows("branch-output-stale")
def _():
    text = """g (float[N,4] x, bool c) => (float[N,4] y) {
        a = If(c) <then_branch = t () => (float[N,4] p) { p = Sin(x) },
                   else_branch = e () => (float[N,4] q) { q = Neg(x) }>
        y = Exp(a)
    }"""
    return parse(text), *({"x": normal(3, 4), "c": np.array(truth)} for truth in (True, False))
