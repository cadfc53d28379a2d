"""Small models and data to calibrate."""

import numpy as np

from unit_tests.support import normal, parse

WORDS = 300


def classifier(batch=1):
    text = f"""g (float[{batch},3,16,16] image) => (float[{batch},10] scores) {{
        [first] a = Conv <pads = [1,1,1,1]> (image, w)  b = Relu(a)  [second] c = Conv(b, v)  d = Relu(c)
        e = GlobalAveragePool(d)  f = Flatten(e)  [head] scores = MatMul(f, u) }}"""
    return parse(text, w=normal(16, 3, 3, 3) / 5, v=normal(32, 16, 3, 3) / 12, u=normal(32, 10))


def detector(tail="found = Identity(y)"):
    """Boxes in pixels and scores below 1 end in one tensor."""
    text = f"""g (float[1,3,16,16] image) => (found) {{
        a = Conv(image, w)  s = Sigmoid(a)  b = Mul(a, s)  [box_head] c = Conv(b, v)  [score_head] d = Conv(b, u)
        e = Reshape(c, four)  [stride] f = Mul(e, strides)  [anchor] boxes = Add(f, anchors)
        g = Reshape(d, five)  [squash] scores = Sigmoid(g)  [join] y = Concat <axis = 1> (boxes, scores)  {tail} }}"""
    weights = {"w": normal(32, 3, 3, 3) / 5, "v": normal(4, 32, 1, 1) / 5, "u": normal(5, 32, 1, 1) / 2}
    sizes = {"four": np.int64([1, 4, 196]), "five": np.int64([1, 5, 196]), "most": np.int64([9])}
    return parse(text, **weights, **sizes, strides=normal(196) + 16, anchors=np.arange(196, dtype=np.float32) * 3)


def language_model():
    text = f"""g (int64[1,T] input_ids) => (float[1,T,{WORDS}] logits) {{
        e = Gather(table, input_ids)  n = LayerNormalization(e, gamma)
        [q] q = MatMul(n, wq)  [k] k = MatMul(n, wk)  [v] v = MatMul(n, wv)
        q4 = Reshape(q, heads)  k4 = Reshape(k, heads)  v4 = Reshape(v, heads)
        qt = Transpose <perm = [0,2,1,3]> (q4)  kt = Transpose <perm = [0,2,3,1]> (k4)
        vt = Transpose <perm = [0,2,1,3]> (v4)  s = MatMul(qt, kt)  p = Softmax(s)  a = MatMul(p, vt)
        at = Transpose <perm = [0,2,1,3]> (a)  af = Reshape(at, flat)  r = Add(e, af)
        [up] h = MatMul(r, up)  g = Relu(h)  [down] d = MatMul(g, down)  o = Add(r, d)  logits = MatMul(o, head) }}"""
    weights = {f"w{name}": normal(64, 64, seed=seed) / 16 for seed, name in enumerate("qkv")}
    table = normal(WORDS, 64) * np.float32([6, *[0.5] * 15] * 4)  # a few large channels, as in real ones
    weights |= {"table": table, "head": normal(64, WORDS) / 8, "up": normal(64, 256) / 8, "down": normal(256, 64) / 16}
    return parse(text, **weights, gamma=normal(64) / 9 + 1, heads=np.int64([0, 0, 2, 32]), flat=np.int64([0, 0, 64]))


def save_tokenizer(path):
    """Its words are w0 to w299."""
    from tokenizers import Tokenizer, models, pre_tokenizers

    tokenizer = Tokenizer(models.WordLevel({f"w{n}": n for n in range(WORDS)}, "w0"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.save(str(path))


def token_ids(*shape, seed=0):
    return np.random.default_rng(seed).integers(0, WORDS, shape)


def pixels(*shape, seed=0):
    return np.random.default_rng(seed).integers(0, 256, shape, np.uint8)
