import numpy as np
import pytest

from unit_tests.middle.structure import converted, layers
from unit_tests.support import normal

X = "float[N,L,8] x"
WEIGHTS = {"wq": normal(8, 8), "wk": normal(8, 4), "wv": normal(8, 4, seed=1), "bq": normal(8), "bv": normal(4)}
PROJECTED = "q0 = MatMul(x, wq)  q1 = Add(q0, bq)  k1 = MatMul(x, wk)  v0 = MatMul(x, wv)  v1 = Add(v0, bv)"


def heads(name, order="0,2,1,3"):
    return f" {name}2 = Reshape({name}1, split)  {name} = Transpose<perm=[{order}]>({name}2)"


def projections(body, outputs="q, k, v", options=None, **weights):
    return layers(X, body, options, outputs, split=[0, 0, -1, 2], **WEIGHTS | weights)


def test_projections_and_what_follows_them_are_done_once():
    body = PROJECTED + "".join(map(heads, "qkv"))
    assert projections(body) == ["MatMul", "Add", "Reshape", "Transpose", "VariadicSplit"]
    assert projections(body, options={"disable_fusing": True}).count("MatMul") == 3


def test_split_stays_before_steps_that_differ():
    found = projections(PROJECTED + heads("q") + heads("k", "0,2,3,1") + heads("v"))
    assert found == ["MatMul", "Add", "Reshape", "VariadicSplit", *["Transpose"] * 3]


def test_layers_before_activations_stay_apart():
    assert projections(PROJECTED + " q = Relu(q1)  k = Relu(k1)  v = Relu(v1)").count("MatMul") == 3


def test_weights_that_are_used_elsewhere_are_not_copied():
    body = PROJECTED + "".join(map(heads, "qkv")) + " a = Abs(x)  y = MatMul(a, wk)"
    assert projections(body, "q, k, v, y").count("MatMul") == 4


@pytest.mark.parametrize("layer", ["Gemm<transB=1>(x, {})", "Gemm(x, {})"])
def test_large_weights_join_as_they_stream(layer):
    body = f"a = {layer.format('w')}  b = {layer.format('u')}  y = Unsqueeze(a, last)  z = Unsqueeze(b, last)"
    weights = {"w": normal(600, 600) / 25, "u": normal(600, 600, seed=1) / 25, "last": [2]}
    assert layers("float[N,600] x", body, outputs="y, z", **weights) == ["MatMul", "Unsqueeze", "VariadicSplit"]


@pytest.mark.parametrize(("pads", "count"), [("1,1", 1), ("2,0", 2)])
def test_convolutions_merge_if_their_windows_are_the_same(pads, count):
    body = f"a = Conv<pads=[1,1]>(x, w)  b = Conv<pads=[{pads}]>(x, u)  y = Unsqueeze(a, at)  z = Unsqueeze(b, at)"
    found = layers("float[N,4,L] x", body, outputs="y, z", w=normal(2, 4, 3), u=normal(5, 4, 3), at=[2])
    assert found.count("Convolution") == count


def test_compressed_weights_stay_compressed():
    product = "com.microsoft.MatMulNBits<K=32, N=4, bits=4, block_size=16>"
    body = f"q1 = {product}(x, wq, sq)  k1 = {product}(x, wk, sk)" + heads("q") + heads("k")
    packed = np.random.default_rng(0).integers(0, 256, (2, 4, 2, 8), np.uint8)
    weights = {"wq": packed[0], "wk": packed[1], "sq": normal(8) / 8, "sk": normal(8, seed=1) / 8}
    ir = converted("float[N,L,32] x", body, outputs="q, k", split=[0, 0, -1, 2], **weights)
    assert ir.compute_ops.count("MatMul") == 1
    assert ir.ir.xml.count('element_type="i4" shape="8,2,16"') == 1


@pytest.mark.parametrize(
    ("start", "second", "expected"),
    [
        (1, "Abs", ["Abs", "VariadicSplit"]),
        (1, "Exp", ["VariadicSplit", "Abs", "Exp"]),
        (2, "Abs", ["Slice", "Abs", "Slice", "Abs"]),
    ],
)
def test_slices_that_tile_an_axis_are_one_split(start, second, expected):
    body = f"m = MatMul(x, wk)  a = Slice(m, i0, i1, i2)  b = Slice(m, start, i9, i2)  y = Abs(a)  z = {second}(b)"
    assert projections(body, "y, z", i0=[0], i1=[1], i2=[2], i9=[9], start=[start]) == ["MatMul", *expected]


@pytest.mark.parametrize(("axis", "splits"), [(2, 1), (1, 2)])
def test_splits_along_one_axis_merge(axis, splits):
    body = f"m = MatMul(x, wq)  a, v = Split<axis=2, num_outputs=2>(m)  q, k = Split<axis={axis}, num_outputs=2>(a)"
    assert len(layers("float[N,4,8] x", body, outputs="q, k, v", **WEIGHTS)) == 1 + splits
