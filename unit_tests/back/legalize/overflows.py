"""Models whose inputs and outputs fit f16, but whose inner values do not."""

import numpy as np

from unit_tests.support import normal, parse

_CONSTANTS = {"two": np.float32(2), "eps": np.float32(1e-6), "last": np.array([-1]), "one": np.float32(1)}
_LARGE = normal(4, 64) * 1000


def _model(body, x, **weights):
    used = {name: value for name, value in _CONSTANTS.items() if name in body}
    return parse(f"g (float[4,64] x) => (float[4,64] y) {{ {body} }}", **used, **weights), {"x": x}


OVERFLOWS = {
    "l2 norm": _model("s = Mul(x, x) t = ReduceSum(s, last) n = Sqrt(t) y = Div(x, n)", _LARGE),
    "ReduceL2": _model("n = ReduceL2(x, last) y = Div(x, n)", _LARGE),
    "LpNormalization": _model("y = LpNormalization(x)", _LARGE),
    "rms norm": _model("s = Pow(x, two) m = ReduceMean(s, last) e = Add(m, eps) n = Sqrt(e) y = Div(x, n)", _LARGE),
    "layer norm": _model("y = LayerNormalization(x, gain)", _LARGE, gain=normal(64)),
    "summed exponentials": _model(
        "e = Exp(x) s = ReduceSum(e, last) l = Log(s) y = Sub(x, l)", np.float16(normal(4, 64) + 15).astype("f4")
    ),
    "integer product": _model(
        "q = Cast<to = 2>(x) p = MatMulInteger(q, codes) f = Cast<to = 1>(p) y = Div(f, step)",
        np.floor(np.minimum(abs(_LARGE) / 10, 255)),
        codes=np.uint8(normal(64, 64) > 0) * np.uint8(200),
        step=np.float32(1e4),
    ),
    "mask": _model(
        "r = Relu(x) k = Min(r, one) m = Mul(k, low) a = Add(m, x) y = Softmax(a)", normal(4, 64), low=np.float32(-1e9)
    ),
}
