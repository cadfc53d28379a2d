from unit_tests.quirks.showing import shows
from unit_tests.support import normal, parse

ATTENTION = "t = Transpose<perm=[0,2,1]>(k)  s = MatMul(q, t)  w = Softmax(s)  y = MatMul(w, v)"


def _feeds(batch, turn=0):
    return {name: normal(batch, 8, 4, seed=n + 3 * turn) / 2 for n, name in enumerate("qkv")}


@shows("attention-reshapes-output", also_off=("last-attention-in-bf16",))
def _():
    return (
        parse(f"g (float[1,8,4] q, float[1,8,4] k, float[1,8,4] v) => (y) {{ {ATTENTION} }}"),
        _feeds(1),
        _feeds(1, 1),
    )


@shows("last-attention-in-bf16", settings="default", isa="AMX", tolerance=0.05)
def _():
    return parse(f"g (float[N,8,4] q, float[N,8,4] k, float[N,8,4] v) => (y) {{ {ATTENTION} }}"), _feeds(2)


@shows("inputs-into-attention", settings="default", isa="AMX", tolerance=0.05)
def _():
    text = f"g (float[2,8,4] q, float[2,8,4] k, float[2,8,4] v) => (z) {{ {ATTENTION}  z = MatMul(y, m) }}"
    return parse(text, m=normal(4, 4) / 2), _feeds(2)


@shows("shared-input-into-attention", settings="default", isa="AVX512_BF16", tolerance=0.05)
def _():
    text = """g (float[1,2,?,8] q, float[1,2,?,8] k, float[1,2,?,8] v) => (y) {
        a = Attention(q, k, v)  n = Abs(q)  b = Attention(n, k, v)  o = Add(a, b)  y = MatMul(o, w) }"""
    return parse(text, 23, w=normal(8, 8) / 3), {name: normal(1, 2, 5, 8, seed=ord(name)) for name in "qkv"}
