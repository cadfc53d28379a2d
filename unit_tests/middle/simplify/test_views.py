import numpy as np
import pytest

from unit_tests.middle.structure import converted, layers
from unit_tests.support import EXACT, assert_same, convert, core, normal, run_onnxruntime


def size(name, x, axis):
    return f"{name}s = Shape({x})  {name}i = Constant<value_ints=[{axis}]>()  {name} = Gather({name}s, {name}i)"


SIZES = f"{size('n', 'x', 0)}  {size('l', 'x', 1)}"


def test_sizes_that_stay_on_their_axes_need_no_measuring():
    body = f"{SIZES}  t = Concat<axis=0>(n, l, tail)  y = Reshape(x, t)"
    assert layers("float[N,L,6] x", body, tail=[2, 3]) == ["Reshape"]


def test_two_sizes_that_move_are_still_measured():
    body = f"{SIZES}  t = Concat<axis=0>(l, tail, n)  y = Reshape(x, t)"
    assert layers("float[N,L,6] x", body, tail=[6]) == ["ShapeOf", "Gather", "Gather", "Concat", "Reshape"]


def test_constant_target_holds_for_an_empty_batch():
    body = f"{SIZES}  m = Mul(l, six)  t = Concat<axis=0>(n, m)  y = Reshape<allowzero=1>(x, t)"
    ir = convert(f"g (float[N,L,6] x) => (y) {{ {body} }}", six=[6])
    assert ir.compute_ops == ["Reshape"]
    assert ir.run({"x": normal(0, 2, 6)})[0].shape == (0, 12)


def test_fixed_batch_can_still_be_reshaped():
    text = f"g (float[N,L,6] x) => (y) {{ {SIZES}  t = Concat<axis=0>(n, l, tail)  y = Reshape(x, t) }}"
    ir = convert(text, options={"input_shape": "[1,4,6]"}, tail=[2, 3])
    model, feeds = ir.read(), {"x": normal(5, 2, 6)}
    model.reshape([5, 2, 6])
    assert_same(core().compile_model(model, "CPU", EXACT)(feeds).to_tuple(), run_onnxruntime(ir.source, feeds))


def test_one_size_is_measured_once():
    body = f"""r = Relu(x)  e = Exp(r)  {size("a", "r", 1)}  {size("b", "e", 1)}
        a2 = Add(a, a)  b2 = Mul(b, two)  y = Concat<axis=0>(a2, b2, b)"""
    assert layers("float[N,L] x", body, two=[2]) == ["ShapeOf", "Gather", "Add", "Concat"]


def test_sizes_that_only_share_a_name_are_measured_apart():
    body = f"{size('a', 'x', 0)}  {size('b', 'z', 0)}  y = Concat<axis=0>(a, b)"
    ir = convert(f"g (float[N] x, float[N] z) => (y) {{ {body} }}")
    assert ir.run({"x": normal(2), "z": normal(3)})[0].tolist() == [2, 3]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("a = Unsqueeze(x, one)  y = Unsqueeze(a, one)", ["Unsqueeze"]),
        ("a = Unsqueeze(x, one)  b = Squeeze(a, one)  y = Relu(b)", ["ReLU"]),
        ("a = Flatten<axis=2>(x)  y = Reshape(a, flat)", ["Reshape"]),
        ("a = Unsqueeze(x, one)  y = Transpose<perm=[0,2,1,3]>(a)", ["Unsqueeze"]),
        ("a = Unsqueeze(x, one)  y = Transpose<perm=[2,1,0,3]>(a)", ["Unsqueeze", "Transpose"]),
        ("a = ReduceMean(x, one)  y = Squeeze(a, one)", ["ReduceMean"]),
        ("a = ReduceMean<keepdims=0>(x, one)  y = Unsqueeze(a, one)", ["ReduceMean"]),
        ("a = ReduceMean<keepdims=0>(x, one)  y = Unsqueeze(a, zero)", ["ReduceMean", "Unsqueeze"]),
        ("a = Unsqueeze(x, one)  y = ReduceSum(a, one)", ["Unsqueeze"]),
        ("a = Unsqueeze(x, zero)  y = ReduceSum(a, one)", ["Unsqueeze", "ReduceSum"]),
    ],
)
def test_views_merge_with_each_other_and_with_reductions(body, expected):
    assert layers("float[N,L,6] x", body, zero=[0], one=[1], flat=[-1]) == expected


def test_reshapes_around_gemm_cancel():
    body = f"{SIZES}  f = Flatten<axis=2>(x)  g = Gemm(f, w, b)  t = Concat<axis=0>(n, l, tail)  y = Reshape(g, t)"
    assert layers("float[N,L,6] x", body, w=normal(6, 4), b=normal(4), tail=[4]) == ["MatMul", "Add"]


def test_reshapes_stay_around_work_on_the_merged_axis():
    body = "f = Flatten<axis=2>(x)  g = Softmax<axis=0>(f)  s = Shape(x)  y = Reshape(g, s)"
    assert layers("float[N,L,6] x", body).count("Reshape") == 2


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("s = Shape(x)  e = Expand(row, s)  y = Add(x, e)", ["Add"]),
        ("s = Shape(x)  e = Expand(row, s)  y = Exp(e)", ["ShapeOf", "Broadcast"]),
        ("s = Shape(x)  e = Expand(x, s)  y = Exp(e)", ["Exp"]),
        ("s = Shape(x)  t = Concat<axis=0>(two, s)  y = Expand(x, t)", ["Unsqueeze", "Broadcast"]),
        ("s = Shape(x)  t = Concat<axis=0>(two, s)  e = Expand(row, t)  y = Add(x, e)",
         ["ShapeOf", "Concat", "Broadcast", "Add"]),
    ],
)  # fmt: skip
def test_expand_goes_unless_it_gives_the_result_its_shape(body, expected):
    assert layers("float[N,L,6] x", body, row=normal(6), two=np.array([2])) == expected


def test_first_reshape_goes_when_the_second_also_divides_the_result():
    body = f"{SIZES}  f = Flatten<axis=2>(x)  g = Gemm(f, w)  t = Concat<axis=0>(n, l, tail)  y = Reshape(g, t)"
    assert layers("float[N,L,6] x", body, w=normal(6, 4), tail=[2, 2]) == ["MatMul", "Reshape"]


@pytest.mark.parametrize(("start", "goes"), [(0, True), (1, False)])
def test_gather_of_every_place_in_order_goes(start, goes):
    body = "s = Shape(x)  n = Gather(s, zero)  r = Range(start, n, one)  g = Gather(x, r)  y = Abs(g)"
    assert (layers("float[N,L] x", body, zero=0, one=1, start=start) == ["Abs"]) == goes


def test_indices_over_a_fixed_size_follow_a_reshape():
    body = "s = Shape(x)  n = Gather(s, zero)  r = Range(zero, n, one)  i = Mod(r, one)  y = Gather(x, i)"
    model = converted("float[2,4] x", body, zero=np.int64(0), one=np.int64(1)).read()
    model.reshape([3, 4])
    assert list(model.output().shape) == [3, 4]
