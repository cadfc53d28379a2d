"""Random networks with quantizations anywhere, not only where quantizers put them.

Every tensor is 8 long on each axis but the batch, so that a runtime which confuses two axes is wrong and does not fail.
There is no sum of two tensors: before one, the runtime may leave a convolution's result unrounded.
"""

import random
import re

import numpy as np

from unit_tests.support import parse, run_onnxruntime

# A and B are operands, T and U are inner results, and Y is the result. W names the shape of int8 weights.
PRODUCTS = (
    "Conv<pads=[1,1,1,1]>(A, W8x8x3x3)",
    "Conv(A, W8x8x1x1, row)",
    "Conv<group=8, pads=[1,1,1,1]>(A, W8x1x3x3)",
    "Conv<group=2>(A, W8x4x1x1)",
    "ConvTranspose(A, W8x8x1x1)",
    "MatMul(A, W8x8)",
    "MatMul(W8x8, A)",
    *(f"T = Reshape(A, {shape})  U = MatMul(T, W8x8)  Y = Reshape(U, whole)" for shape in ("stack", "rows")),
)
_SCALINGS = ("Mul(A, number)", "Mul(A, channels)", "Mul(A, row)", "T = Mul(A, channels)  Y = Add(T, channels)")
_CROP = "  Y = Slice(T, i4, i12, i3)"
LAYERS = (
    *(f"{op}(A)" for op in ("Relu", "Neg", "Abs", "Sign", "Sigmoid", "HardSwish", "Softmax", "LeakyRelu<alpha=0.3>")),
    *(f"{op}(A, {k})" for op in ("Add", "Mul", "Div", "PRelu") for k in ("number", "channels", "row")),
    *(f"{op}(A, B)" for op in ("Mul", "Max", "MatMul")),
    *(f"{op}<kernel_shape=[3,3], pads=[1,1,1,1]>(A)" for op in ("MaxPool", "AveragePool")),
    *(f"T = {op}(A, {axis})  Y = Expand(T, cube)" for op in ("ReduceMax", "ReduceSum") for axis in ("i1", "i3")),
    *(f"Transpose<perm={order}>(A)" for order in ([0, 1, 3, 2], [0, 2, 1, 3], [0, 2, 3, 1])),
    *(f"Gather<axis={axis}>(A, order)" for axis in (1, 3)),
    *(f"T = {op}<blocksize=2>(A)  Y = Reshape(T, whole)" for op in ("DepthToSpace", "SpaceToDepth")),
    *(f"T = {op}{_CROP}" for op in ("Pad(A, pads)", "Pad(A, pads, number)", 'Pad<mode="edge">(A, pads)')),
    *(f"T = {op}{_CROP}" for op in ("Resize(A, , twice)", 'Resize<mode="linear">(A, , twice)', "Concat<axis=3>(A, B)")),
    *(f"T = Reshape(A, {to})  U = Sigmoid(T)  Y = Reshape(U, whole)" for to in ("stack", "rows", "flat", "tokens")),
    "T = Reshape(A, tokens)  U = Transpose<perm=[0,2,1]>(T)  Y = Reshape(U, whole)",
    "T, U = Split<axis=1, num_outputs=2>(A)  Y = Concat<axis=1>(U, T)",
    "T, U = Split<axis=3, num_outputs=2>(A)  Y = Concat<axis=3>(U, T)",
    "T = Gather<axis=1>(A, one)  U = Unsqueeze(T, i3)  Y = Expand(U, cube)",
    "T = ReduceMean<keepdims=0>(A, i3)  U = Unsqueeze(T, i1)  Y = Expand(U, cube)",
    "Sub(number, A)",
    "Clip(A, low, high)",
    "LpNormalization<axis=1>(A)",
    "LayerNormalization<epsilon=0.1>(A, row)",
    "InstanceNormalization<epsilon=0.1>(A, row, row)",
    "T = GlobalAveragePool(A)  Y = Expand(T, cube)",
    "T = Concat<axis=1>(A, B)  Y = Conv(T, W8x16x1x1)",
)
_ZERO_POINTS = (*map(np.uint8, (0, 100, 128)), *map(np.int8, (0, 0, -14, -128)))
_INTEGERS = {"whole": [-1, 8, 8, 8], "cube": [8, 8, 8], "stack": [-1, 8, 8], "rows": [-1, 8], "flat": [-1, 512]}
_INTEGERS |= {"pads": [0, 0, 0, 6, 0, 0, 0, 0], "tokens": [-1, 8, 64]}


class QuantizedGraph:
    def __init__(self, seed, is_fixed=False):
        self._pick, self._numbers = random.Random(seed), np.random.default_rng(seed)
        pick, draw, self._lines = self._pick, self._numbers, []
        self._batch = 1 if pick.random() < 0.5 or is_fixed else "N"
        self.feeds = [{name: np.float32(draw.normal(size=(1, 8, 8, 8))) for name in "ab"} for _ in range(3)]
        self._constants = _INTEGERS | {f"i{k}": [k] for k in (1, 3, 4, 12)} | {"order": draw.permutation(8)}
        self._constants["one"] = np.int64(1)
        signs = draw.choice([1, pick.choice([1, -1])], (8, 1, 1))
        floats = {"number": pick.choice([0.7013, -1.307]), "channels": draw.uniform(0.5, 2, (8, 1, 1)) * signs}
        floats |= {"row": draw.uniform(0.5, 2, 8), "twice": [1, 1, 1, 2], "low": pick.choice([0, -0.771]), "high": 1.23}
        self._constants |= {name: np.float32(x) for name, x in floats.items()}

        values, rate = [self._quantized("b"), self._quantized("a")], pick.choice([0.25, 0.9])
        for _ in range(pick.randint(1, 4)):
            y = self._layer(pick.choice(pick.choice([PRODUCTS, _SCALINGS, LAYERS, LAYERS, LAYERS])), values)
            values += [y, self._quantized(y)] if pick.random() < rate else [y]
        self.outputs = [self._layer(pick.choice(PRODUCTS), some) for some in (values[-1:], pick.sample(values, 1))]

    def model(self):
        inputs = ", ".join(f"float[{self._batch},8,8,8] {name}" for name in "ab")
        return parse(f"g ({inputs}) => ({', '.join(self.outputs)}) {{ {self} }}", 18, **self._constants)

    def __str__(self):
        return "\n".join(self._lines)

    def assert_right(self, run):
        """A code at a tie may be one step off, which moves some results of some inputs. A fault moves them for all."""
        assert any(self._share_off(run(feeds), feeds) < 0.02 for feeds in self.feeds), str(self)

    def _share_off(self, found, feeds):
        expected = run_onnxruntime(self.model(), feeds)
        assert [y.shape for y in found] == [y.shape for y in expected], str(self)
        return max((~(abs(y - z) <= 1e-3 * (abs(z).max() + 0.01))).mean() for y, z in zip(found, expected))

    def _quantized(self, x):
        n, sizes = len(self._lines), (8,) * (self._pick.random() < 0.15)
        self._constants[f"s{n}"] = np.float32(self._numbers.uniform(0.015, 0.09, sizes))
        self._constants[f"z{n}"] = np.full(sizes, self._pick.choice(_ZERO_POINTS))
        self._lines.append(f"q{n} = QuantizeLinear({x}, s{n}, z{n})  y{n} = DequantizeLinear(q{n}, s{n}, z{n})")
        return f"y{n}"

    def _layer(self, text, values):
        n = len(self._lines)
        names = {"A": values[-1], "B": self._pick.choice(values), "T": f"t{n}", "U": f"u{n}", "Y": f"y{n}"}
        text = re.sub(r"\b[ABTUY]\b", lambda name: names[name[0]], text if "Y =" in text else f"Y = {text}")
        if weights := re.search(r"\bW([\dx]+)", text):
            shape = [*map(int, weights[1].split("x"))]
            steps = self._numbers.uniform(0.5, 1, self._pick.choice([(), 8])) / 16 / np.sqrt(np.prod(shape))
            self._constants |= {f"c{n}": np.int8(self._numbers.integers(-60, 60, shape)), f"s{n}": np.float32(steps)}
            axis = int("MatMul" in text or "ConvTranspose" in text)
            text = f"w{n} = DequantizeLinear<axis={axis}>(c{n}, s{n})  " + text.replace(weights[0], f"w{n}")
        self._lines.append(text)
        return f"y{n}"
