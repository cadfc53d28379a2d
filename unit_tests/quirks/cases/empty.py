import numpy as np

from mo import ops
from unit_tests.quirks.showing import shows
from unit_tests.support import normal, parse, positive

X = positive(6, 4)


def after_a_full_frame(body, **weights):
    """`kept` has some rows of x in the first inference, and none in the second."""
    text = f"""g (float[6,4] x, float[6] scores) => (y) {{
        keep = Greater(scores, half)  found = NonZero(keep)  rows = Transpose(found)  kept = GatherND(x, rows)  {body}
    }}"""
    frames = ({"x": X, "scores": np.float32(scores)} for scores in ([1, 1, 0, 1, 0, 1], [0] * 6))
    return parse(text, half=np.float32(0.5), zero=[0], **weights), *frames


@shows("stale-sum-of-nothing")
@shows("unset-sum-of-nothing")
def _():
    return after_a_full_frame("t = Transpose(kept)  p = MatMul(t, kept)  s = ReduceProd(kept, zero)  y = Add(p, s)")


@shows("stale-pad-of-nothing")
def _():
    body = "n = Shape<end = 1>(kept)  m = Sub(most, n)  p = Concat<axis = 0>(zero, zero, m, zero)  y = Pad(kept, p)"
    return after_a_full_frame(body, most=[8])


@shows("stale-unique-of-nothing")
def _():
    return after_a_full_frame("y = Unique(kept)")


@shows("pooling-of-no-samples")
def _():
    return after_a_full_frame("r = Reshape(kept, images)  y = MaxPool<kernel_shape = [2, 2]>(r)", images=[-1, 1, 2, 2])


@shows("empty-operand", reference=lambda *_: [X], also_off=("empty-result",))
def _():
    return lambda x: ops.reduce_prod(ops.slice_axis(x, 0, 0, 0), [0]) * x, {"x0": X}


@shows("empty-result", reference=lambda *_: [np.zeros((2, 0, 4))])
def _():
    text = """g (float[2,3] x) => (y) {
        u = Unsqueeze(x, one)  e = Expand(u, wide)  k = Shape<start = 1>(x)  s = Concat<axis = 0>(head, k)
        r = Reshape<allowzero = 1>(e, s)  p = MatMul(r, w)  m = Shape<end = 1>(x)  t = Concat<axis = 0>(m, tail)
        y = Reshape<allowzero = 1>(p, t)
    }"""
    return parse(text, one=[1], wide=[1, 0, 1], head=[0, 1], tail=[0, 4], w=normal(0, 3, 4)), {"x": normal(2, 3)}


@shows("reshape-of-nothing")
def _():
    text = "g (float[2,N,4] x) => (y) { s = Shape(x)  r = Reshape<allowzero = 1>(none, s)  y = Add(r, x) }"
    return parse(text, none=normal(2, 0, 4)), {"x": normal(2, 0, 4)}


@shows("empty-i64-output", refuses=True)
def _():
    return parse("g (float[6,4] x) => (y) { y = Shape<start = 2>(x) }"), {"x": X}
