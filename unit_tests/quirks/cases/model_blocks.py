import numpy as np

from unit_tests.quirks.showing import shows
from unit_tests.support import normal, parse


@shows("any-scatter-as-routing")
def _():
    text = """g (float[?,3,8] x, float[4,8,8] w, int64[?,2] chosen, float[?,2] shares, float[?,4] base) => (y) {
        tokens = Reshape(x, flat)  tiled = Tile(tokens, repeats)  copies = Reshape(tiled, stacked)
        t = Transpose<perm=[0,2,1]>(w)  gate = MatMul(copies, t)  s = Sigmoid(gate)  swish = Mul(gate, s)
        n = Neg(w)  u = Transpose<perm=[0,2,1]>(n)  up = MatMul(copies, u)  hidden = Mul(swish, up)
        down = MatMul(hidden, t)  outputs = Reshape(down, apart)
        routes = ScatterElements<axis=1>(base, chosen, shares)  turned = Transpose(routes)
        column = Reshape(turned, columns)  weighted = Mul(outputs, column)  y = ReduceSum<keepdims=0>(weighted, axes)
    }"""
    sizes = {"flat": [-1, 8], "stacked": [4, -1, 8], "apart": [4, 2, -1, 8], "columns": [4, 2, -1, 1]}
    feeds = {"x": normal(2, 3, 8), "w": normal(4, 8, 8) / 4, "shares": normal(6, 2), "base": normal(6, 4)}
    return parse(text, repeats=[4, 1], axes=[0], **sizes), feeds | {"chosen": np.tile([1, 3], (6, 1))}


@shows("any-products-as-interaction")
def _():
    names = [f"x{n}" for n in range(27)]
    text = f"""g ({", ".join(f"float[3,4] {name}" for name in names)}) => (y) {{
        row = Concat<axis=1>({", ".join(names)})  a = Reshape(row, stacked)  b = Transpose<perm=[0,2,1]>(a)
        p = MatMul(a, b)  t = Transpose<perm=[1,2,0]>(p)  all = Reshape(t, flat)  picked = Gather(all, above)
        back = Transpose(picked)  y = Concat<axis=1>(x0, back)
    }}"""
    model = parse(text, stacked=[3, 27, 4], flat=[729, 3], above=np.flatnonzero(np.tri(27, k=-1).T))
    return model, {name: normal(3, 4, seed=n) for n, name in enumerate(names)}
