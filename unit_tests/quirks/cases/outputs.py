from unit_tests.quirks.showing import shows
from unit_tests.support import normal, parse


@shows("attention-reshapes-output")
def _():
    text = """g (float[1,8,4] q, float[1,8,4] k, float[1,8,4] v) => (y) {
        t = Transpose<perm=[0,2,1]>(k)  s = MatMul(q, t)  w = Softmax(s)  y = MatMul(w, v) }"""
    return parse(text), *({name: normal(1, 8, 4, seed=n + 3 * turn) for n, name in enumerate("qkv")} for turn in (0, 1))
