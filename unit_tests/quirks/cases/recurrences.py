import numpy as np

from unit_tests.lookalikes.formula import Formula
from unit_tests.lookalikes.formulas import recurrences  # noqa: F401  (it registers its formulas)
from unit_tests.quirks.showing import shows
from unit_tests.support import normal, parse


def _of_formula(name):
    f = Formula.named(name)
    return f.model(), f.feeds


@shows("operands-of-decomposed-gru")
def _():
    return _of_formula("gru_cell-1")


@shows("shared-sequence-not-transposed")
def _():
    return _of_formula("layers_on_one_input-1")


@shows("reversals-into-lstm")
def _():
    text = """g (float[?,?,6] x, int64[?] lengths) => (y) {
        a = ReverseSequence<batch_axis=1, time_axis=0>(x, lengths)
        all = LSTM<hidden_size=4>(a, w, r)  t = Transpose<perm=[2,1,0,3]>(all)  s = Squeeze(t, axes)
        y = ReverseSequence<batch_axis=0, time_axis=1>(s, lengths)
    }"""
    model = parse(text, w=normal(1, 16, 6), r=normal(1, 16, 4), axes=[1])
    return model, {"x": normal(5, 3, 6), "lengths": np.array([5, 2, 4])}


@shows("gates-of-decomposed-lstm")
def _():
    text = """g (float[2,3] x, float[2,4] h, float[2,4] cell) => (y) {
        j = Concat<axis=1>(x, h)  m = MatMul(j, w)  all = Add(m, b)
        i, f, c, o = Split<axis=1, num_outputs=4>(all)
        shifted = Add(f, one)  si = Sigmoid(i)  sf = Sigmoid(shifted)  tc = Tanh(c)  so = Sigmoid(o)
        p = Mul(si, tc)  q = Mul(sf, cell)  next = Add(q, p)  t = Tanh(next)  y = Mul(t, so)
    }"""
    feeds = {"x": normal(2, 3), "h": normal(2, 4), "cell": normal(2, 4, seed=1)}
    return parse(text, w=normal(7, 16), b=normal(16), one=np.float32(1)), feeds


@shows("fixed-state-of-dynamic-batch")
def _():
    text = 'g (float[?,?,6] x) => (y) { y = LSTM<hidden_size=4>(x, w, r, "", "", h) }'
    return parse(text, w=normal(1, 16, 6), r=normal(1, 16, 4), h=normal(1, 3, 4)), {"x": normal(5, 3, 6)}


@shows("both-directions-over-constants")
def _():
    text = """g (float[1] x) => (y) {
        s = Loop<body = b (int64 i, bool go) => (bool on, float[5,2,3,4] h) {
            on = Identity(go)  h = GRU<hidden_size=4, direction="bidirectional">(k, w, r)
        }>(trips, "")
        y = Add(s, x)
    }"""
    return parse(text, trips=2, k=normal(5, 3, 6), w=normal(2, 12, 6), r=normal(2, 12, 4)), {"x": normal(1)}
