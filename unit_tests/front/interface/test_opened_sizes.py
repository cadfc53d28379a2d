"""Sizes that the model has fixed, and the user opens or changes."""

import numpy as np
import pytest

import mo
from unit_tests.support import assert_same, normal, parse, run_onnxruntime

pytestmark = pytest.mark.usefixtures("verify_in_process")


def detector():
    """It flattens its map, and adds anchors that were made for 8x8."""
    text = """g (float[1,3,8,8] x) => (y) {
        [stem] map = Conv(x, w)  rows = Reshape(map, flat)  [bins] split = Reshape(rows, shape)
        p = Softmax <axis = 2> (split)  y = Add(p, anchors)
    }"""
    return parse(text, w=normal(8, 3, 1, 1), flat=[1, 8, -1], shape=[1, 2, 4, 64], anchors=normal(64))


def model_of(shape, body, **constants):
    return parse(f"g (float[{shape}] x) => (y) {{ {body} }}", **constants)


@pytest.mark.parametrize(
    ("flags", "size"),
    [
        (["--batch", "-1"], "?"),
        (["-b", "?"], "?"),
        (["--batch", "1..8"], "1..8"),
        (["--input_shape", "[?,3,8,8]"], "?"),
        (["--input", "x[..4,3,8,8]", "--layout", "nchw"], "..4"),
    ],
)
def test_an_opened_batch_is_followed(cli, flags, size):
    ir = cli(model := detector(), *flags)
    assert ir.inputs == {"x": f"[{size},3,8,8]"}
    for x in (normal(3, 3, 8, 8), normal(1, 3, 8, 8)):
        assert_same(ir(x=x), [np.concatenate([run_onnxruntime(model, {"x": one[None]})[0] for one in x])])


def test_indices_that_count_the_samples_may_pick_them(cli):
    body = "s = Shape(x)  n = Gather(s, zero)  rows = Range(zero, n, one)  y = Gather(x, rows)"
    x = normal(3, 2, 2, 2)
    assert_same(cli(model_of("1,2,2,2", body, zero=0, one=1), "--batch", "-1")(x=x), [x])


def test_an_opened_batch_of_two_takes_odd_sizes(cli):
    x = normal(3, 2, 3)
    assert_same(cli(model_of("2,2,3", "y = Reshape(x, s)", s=[2, -1]), "--batch", "-1")(x=x), [x.reshape(3, 6)])


@pytest.mark.parametrize(
    ("shape", "body"), [("1,3,4", "[bad] y = Gather(x, zero)"), ("1,3,4,4", "[bad] m = ReduceMean(x) y = Sub(x, m)")]
)
def test_an_opened_batch_that_cannot_be_followed_is_refused(cli, shape, body):
    message = cli.refusal(model_of(shape, body, zero=0), "--input_shape", f"[?{shape[1:]}]")
    assert "The opened batch cannot be followed" in message
    assert "At node 'bad'" in message


@pytest.mark.parametrize(("shape", "flags"), [("5,4", []), ("1,4", []), ("1,1,2,4", ["--layout", "tchw"])])
def test_a_first_axis_may_be_time(cli, shape, flags):
    rest = shape.split(",")[1:]
    ir = cli(model_of(shape, "y = CumSum(x, zero)", zero=0), "--input_shape", f"[?,{','.join(rest)}]", *flags)
    x = normal(3, *map(int, rest))
    assert_same(ir(x=x), [x.cumsum(0)])


@pytest.mark.parametrize(
    ("shape", "pinned", "node"),
    [
        ("[1,3,?,?]", "axis 2 of 'x' to 8", "bins"),
        ("[?,3,8,4..12]", "axis 3 of 'x' to 8", "bins"),
        ("[1,?,8,8]", "axis 1 of 'x' to 3", "stem"),
    ],
)
def test_a_pinned_size_is_refused(cli, shape, pinned, node):
    message = cli.refusal(detector(), "--input_shape", shape)
    assert f"pins {pinned}" in message
    assert f"At node '{node}'" in message
    assert "dynamic" in message


@pytest.mark.parametrize("target", [[-1, 48], [1, -1, 4, 4]])
def test_a_minus_one_on_another_axis_pins_a_size_too(cli, target):
    model = model_of("1,3,4,4", "[flat] y = Reshape(x, s)", s=target)
    assert "At node 'flat'" in cli.refusal(model, "--input_shape", "[1,3,?,?]")


@pytest.mark.parametrize("target", [[1, 3, -1], [1, -1], [1, 3, -1, 2]])
def test_a_size_that_the_graph_follows_stays_open(cli, target):
    ir, x = cli(model_of("1,3,4,4", "y = Reshape(x, s)", s=target), "--input_shape", "[1,3,?,?]"), normal(1, 3, 5, 6)
    assert_same(ir(x=x), [x.reshape(target)])


def test_a_fixed_batch_in_a_shape_is_followed_where_it_can_be(cli):
    x = normal(2, 3, 4, 4)
    ir = cli(model_of("1,3,4,4", "y = Reshape(x, s)", s=[1, 3, -1]), "--input_shape", "[2,3,4,4]")
    assert_same(ir(x=x), [x.reshape(2, 3, 16)])
    ir = cli(model_of("1,3,4,4", "[mean] m = ReduceMean(x) y = Sub(x, m)"), "--input_shape", "[2,3,4,4]")
    assert_same(ir(x=x), [x - x.mean()])
    assert "'mean' (ReduceMean): The samples of the new batch do not stay apart" in ir.err


@pytest.mark.parametrize("shape", ["[1,3,?,?]", "[1,3,16,16]"])
def test_a_size_that_would_be_swallowed_is_refused(cli, shape):
    model = model_of("1,3,8,8", "[flat] y = Reshape(x, s)", s=[-1, 192])
    assert "At node 'flat'" in cli.refusal(model, "--input_shape", shape)
    body = 'p = MaxPool <kernel_shape = [2,2], strides = [2,2]> (x)  [mask] y = Resize(p, "", "", s)'
    assert "At node 'mask'" in cli.refusal(model_of("1,3,8,8", body, s=[1, 3, 8, 8]), "--input_shape", shape)


def test_a_model_that_resizes_its_input_takes_any_size(cli):
    ir = cli(model_of("1,3,8,8", 'y = Resize(x, "", "", s)', s=[1, 3, 8, 8]), "--input_shape", "[1,3,?,?]")
    x = normal(1, 3, 16, 16)
    assert_same(ir(x=x), [x[..., ::2, ::2]])


def test_sizes_that_differ_by_a_constant_open_together():
    text = "g (float[1,6] past, float[1,8] mask) => (y) { all = Concat <axis = 1> (past, new)  y = Mul(all, mask) }"
    result = mo.verify(parse(text, new=normal(1, 2)), input="past[1,?],mask[1,?]")
    assert result.ok
    assert [run.shapes["past"] for run in result.runs] == [(1, 6), (1, 14)]


@pytest.mark.parametrize("flags", [["--input_shape", "[1,3,20,32]"], ["--dims", "H=20,W=32"]])
def test_a_dynamic_model_tells_the_stride_that_it_needs(cli, flags):
    body = """p = MaxPool <kernel_shape = [16,16], strides = [16,16]> (x)  up = Resize(p, "", s)
        y = Concat <axis = 1> (x, up)"""
    message = cli.refusal(model_of("1,3,H,W", body, s=np.float32([1, 1, 16, 16])), *flags)
    assert "It takes [1,3,32,32]" in message
    assert "--frame_size 20x32" in message


def test_a_size_may_shrink_where_it_cannot_grow(cli):
    body = "n = Shape <start = 1> (x)  p = Slice(table, zero, n)  y = Add(x, p)"
    ir, x = cli(model_of("1,8", body, table=normal(8), zero=[0]), "--input_shape", "[1,?]"), normal(1, 5)
    assert_same(ir(x=x), [x + normal(8)[:5]])


@pytest.mark.parametrize(
    ("flags", "remedy"),
    [
        (["--input_shape", "[1,3,6,10]"], "--frame_size 6x10"),
        (["--input_shape", "[1,8,8,3]"], "Shapes go in the source layout"),
        (["--input_shape", "[1,8,8,3]", "--layout", "nchw->nhwc"], "source layout, nchw: give [1,3,8,8]"),
        (["--input", "x[1,8,8,3]", "--layout", "nchw->nhwc", "--mean_values", "[1,2,3]"], "source layout"),
        (["--layout", "nhwc->nchw"], "so give 'nchw->nhwc'"),
        (["--source_layout", "nhwc"], "At node 'stem'"),
    ],
)
def test_a_shape_or_layout_that_does_not_fit_has_a_remedy(cli, flags, remedy):
    assert remedy in cli.refusal(detector(), *flags)


def test_the_first_convolution_is_found_behind_a_transposition(cli):
    body = "s = Mul(x, half)  t = Transpose <perm = [0,3,1,2]> (s)  y = Conv(t, w)"
    model = model_of("1,4,4,3", body, half=np.float32(0.5), w=normal(2, 3, 1, 1))
    assert "on axis 3" in cli.refusal(model, "--layout", "nchw->nhwc")
    assert cli(model, "--layout", "nhwc->nchw").inputs == {"x": "[1,3,4,4]"}


@pytest.mark.parametrize(
    ("options", "inputs", "sizes"),
    [({"batch": "2..8"}, None, [2, 4]), ({"input_shape": [-1, 3, 8, 8]}, {"x": normal(1, 3, 8, 8)}, [1, 2])],
)
def test_verify_tries_two_sizes(options, inputs, sizes):
    result = mo.verify(detector(), inputs, **options)
    assert result.ok
    assert [run.shapes["x"][0] for run in result.runs] == sizes


def test_verify_says_when_the_model_takes_only_one_size():
    result = mo.verify(model_of("N,6", "y = Reshape(x, s)", s=[1, 2, 3]))
    assert "Only one size was compared for axis 0 of 'x'" in str(result)
