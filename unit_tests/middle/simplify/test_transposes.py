import pytest

from unit_tests.middle.structure import layers
from unit_tests.support import normal

LAST, FIRST = "Transpose<perm=[0,2,3,1]>", "Transpose<perm=[0,3,1,2]>"
IMAGES = "float[N,4,L,6] x, float[N,4,L,6] z"


@pytest.mark.parametrize(
    ("middle", "expected"),
    [
        ("b = Identity(a)", []),
        ("r = Relu(a)  b = Mul(r, channel)", ["ReLU", "Multiply"]),
        ("b = PRelu(a, channel)", ["PReLU"]),
        (f"c = {LAST}(z)  b = Sub(a, c)", ["Subtract"]),
        (f"c = {LAST}(z)  b = Concat<axis=3>(a, c)", ["Concat"]),
        ("b = Softmax<axis=3>(a)", ["SoftMax"]),
        ("b = ReduceSum(a, one)", ["ReduceSum"]),
        ("b = Slice(a, one, three, three)", ["Slice"]),
        ("b = Pad(a, pads)", ["Pad"]),
    ],
)
def test_transposes_meet_and_cancel(middle, expected):
    body = f"a = {LAST}(x)  {middle}  t = {FIRST}(b)  y = Abs(t)"
    weights = {"channel": normal(4), "one": [1], "three": [3], "pads": [0, 1, 2, 0, 0, 0, 1, 3]}
    assert layers(IMAGES, body, **weights) == [*expected, "Abs"]


def test_transposes_cancel_across_a_split():
    body = f"a = {LAST}(x)  p, q = Split<axis=3>(a, lengths)  y = {FIRST}(p)  v = {FIRST}(q)"
    assert layers(IMAGES, body, outputs="y, v", lengths=[1, 3]) == ["VariadicSplit"]


def test_reduction_may_leave_nothing_to_transpose():
    assert layers(IMAGES, f"a = {LAST}(x)  y = ReduceMean<keepdims=0>(a, sides)", sides=[1, 2]) == ["ReduceMean"]


def test_transpose_with_no_other_to_meet_stays():
    assert layers(IMAGES, f"a = {LAST}(x)  r = Relu(a)  y = Softmax(r)") == ["Transpose", "ReLU", "SoftMax"]


def test_transposes_of_different_orders_stay():
    body = "a = Transpose<perm=[1,0,2]>(x)  b = Transpose<perm=[0,2,1]>(x)  y = Add(a, b)"
    assert layers("float[3,3,3] x", body) == ["Transpose", "Transpose", "Add"]


@pytest.mark.parametrize(("order", "expected"), [("0,2,1", ["MatMul"]), ("2,1,0", ["Transpose", "MatMul"])])
def test_only_a_swap_of_the_last_axes_folds_into_a_product(order, expected):
    body = f"a = Transpose<perm=[{order}]>(x)  y = MatMul(a, a)"
    assert layers("float[3,3,3] x", body) == expected


@pytest.mark.parametrize(("options", "transposes"), [({"static_shape": True}, 0), ({}, 1)])
def test_transpose_before_flatten_reorders_weights_if_the_image_size_cannot_change(options, transposes):
    body = f"a = {LAST}(x)  f = Flatten(a)  y = MatMul(f, w)"
    assert layers("float[2,4,2,3] x", body, options, w=normal(24, 5)).count("Transpose") == transposes
