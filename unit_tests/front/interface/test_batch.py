import numpy as np
import pytest

from unit_tests.support import assert_same, normal, parse, run_onnxruntime


def model_of(shape, body, **constants):
    """Lists become i64 constants."""
    return parse(f"g (float[{shape}] x) => (y) {{ {body} }}", **constants)


def assert_each_sample_is_right(ir, model, x, own=1, axis=0, out_axis=0):
    parts = [run_onnxruntime(model, {"x": part})[0] for part in np.split(x, x.shape[axis] // own, axis)]
    assert_same(ir(x=x), [np.concatenate(parts, out_axis)])


@pytest.mark.parametrize("flags", [[], ["--static_shape"]])
@pytest.mark.parametrize("target", [[1, -1], [1, 12], [-1, 12], [0, -1], [1, 2, -1], [1, 1, 12], [1, 0, 2, 2], [-1, 4]])
def test_the_batch_is_followed_through_a_reshape(cli, target, flags):
    model = model_of("1,3,4", "r = Reshape(x, s) y = Softmax(r)", s=target)
    ir = cli(model, "--batch", "4", *flags)
    assert ir.inputs == {"x": "[4,3,4]"}
    assert_each_sample_is_right(ir, model, normal(4, 3, 4))


@pytest.mark.parametrize(("own", "wanted"), [(2, 6), (2, 2), (3, 6)])
def test_a_model_may_have_been_exported_for_several_samples(cli, own, wanted):
    model = model_of(f"{own},2,3", "y = Reshape(x, s)", s=[own, -1])
    assert_each_sample_is_right(cli(model, "-b", wanted), model, normal(wanted, 2, 3), own)


def test_a_batch_shrinks(cli):
    x = normal(1, 2, 3)
    assert_same(cli(model_of("8,2,3", "y = Reshape(x, s)", s=[8, 6]), "-b", "1")(x=x), [x.reshape(1, 6)])


def test_the_batch_is_followed_while_merged_with_heads_and_positions(cli):
    """The shapes of PyTorch's MultiheadAttention."""
    body = """
        t = Transpose <perm = [1,0,2]> (x)
        heads = Reshape(t, split)
        q = Transpose <perm = [1,0,2]> (heads)
        k = Transpose <perm = [1,2,0]> (heads)
        scores = MatMul(q, k)
        weights = Softmax(scores)
        mixed = MatMul(weights, q)
        back = Transpose <perm = [1,0,2]> (mixed)
        rows = Reshape(back, join)
        projected = Gemm(rows, w)
        whole = Reshape(projected, restore)
        y = Transpose <perm = [1,0,2]> (whole)"""
    model = model_of("1,5,8", body, split=[5, 2, 4], join=[5, 8], restore=[5, 1, 8], w=normal(8, 8))
    assert_each_sample_is_right(cli(model, "--batch", "3"), model, normal(3, 5, 8))


def test_other_sizes_may_be_open(cli):
    model = model_of("1,S,8", "r = Reshape(x, s) y = Softmax <axis = 1> (r)", s=[1, -1, 2, 4])
    assert_each_sample_is_right(cli(model, "--batch", "3"), model, normal(3, 5, 8))


def test_the_batch_is_followed_through_the_sizes_of_a_resize(cli):
    model = model_of("1,2,3,3", 'y = Resize <mode = "linear"> (x, "", "", s)', s=[1, 2, 6, 6])
    assert_each_sample_is_right(cli(model, "--batch", "3"), model, normal(3, 2, 3, 3))


def test_the_batch_is_followed_into_a_branch(cli):
    body = """y = If(c) <
        then_branch = a () => (p) { p = Reshape(x, s) },
        else_branch = b () => (q) { n = Neg(x) q = Reshape(n, s) }>"""
    model = parse(f"g (float[1,2,3] x, bool c) => (y) {{ {body} }}", s=[1, -1])
    x = normal(4, 2, 3)
    assert_same(cli(model, "--batch", "4")(x=x, c=np.array(False)), [-x.reshape(4, 6)])


def test_a_layout_names_the_batch_axis(cli):
    model = model_of("5,1,6", "y = Reshape(x, s)", s=[5, 1, 2, 3])
    ir = cli(model, "--batch", "2", "--layout", "tnc")
    assert_each_sample_is_right(ir, model, normal(5, 2, 6), axis=1, out_axis=1)


def test_an_open_batch_is_only_fixed(cli):
    model, x = model_of("N,3", "y = ReduceSum(x)"), normal(4, 3)
    ir = cli(model, "--batch", "4")
    assert ir.inputs == {"x": "[4,3]"}
    assert_same(ir(x=x), run_onnxruntime(model, {"x": x}))


def test_the_ir_can_still_be_reshaped(cli):
    ir = cli(model_of("1,3,4", "y = Reshape(x, s)", s=[1, -1]), "--batch", "4")
    ir.model.reshape([7, 3, 4])
    assert list(ir.model.output().shape) == [7, 12]


@pytest.mark.parametrize(
    ("body", "constants"),
    [
        ("[bad] y = Reshape(x, s)", {"s": [2, 6]}),
        ("[bad] y = Reshape(x, s)", {"s": [3, -1]}),
        ("[bad] y = Flatten <axis = 0> (x)", {}),
        ("r = Reshape(x, s) [bad] y = Softmax(r)", {"s": [-1]}),
        ("[bad] y = Softmax <axis = 0> (x)", {}),
        ("[bad] m = ReduceMean(x) y = Sub(x, m)", {}),
        ("[bad] y = Squeeze(x)", {}),
        ("[bad] y = Gather(x, i)", {"i": 0}),
        ("[bad] y = Slice(x, a, b)", {"a": [0], "b": [1]}),
        ("[bad] y = CumSum(x, a)", {"a": 0}),
        ("[bad] y = Concat <axis = 0> (x, x)", {}),
        ("[bad] y = Concat <axis = 0> (token, x)", {"token": normal(1, 3, 4)}),
        ("[bad] y = Add(x, c)", {"c": normal(4, 3, 4)}),
        ("[bad] y = ScatterND(x, i, u)", {"i": [[0, 1]], "u": normal(1, 4)}),
    ],
)
def test_where_it_cannot_be_followed_the_node_is_named(cli, body, constants):
    message = cli.refusal(model_of("1,3,4", body, **constants), "--batch", "4")
    assert "--batch cannot be followed" in message
    assert "At node 'bad'" in message
    assert len(message.splitlines()) == 1


@pytest.mark.parametrize(
    ("body", "constants"),
    [
        ("y = Concat <axis = 1> (token, x)", {"token": normal(1, 1, 4)}),
        (
            "h = Reshape(x, s)  t = Transpose <perm = [0, 2, 1, 3]> (h)  r = Reshape(t, u)  y = MatMul(r, w)",
            {"s": [1, -1, 3, 4], "u": [1, 3, -1], "w": normal(4, 2)},
        ),
    ],
    ids=["a class token", "one head"],
)
def test_the_batch_is_followed_past_other_axes_of_size_1(cli, body, constants):
    model = model_of("1,3,4", body, **constants)
    assert_each_sample_is_right(cli(model, "--batch", "5"), model, normal(5, 3, 4))


def test_inputs_must_agree_on_the_old_batch(cli):
    model = parse("g (float[1,3] x, float[3] k) => (y) { y = Mul(x, k) }")
    assert "'x', 'k' have batch axes of different sizes" in cli.refusal(model, "--batch", "3")
    x, k = normal(5, 3), normal(3)
    assert_same(cli(model, "--batch", "5", "--layout", "x(nc),k(c)")(x=x, k=k), [x * k])
    assert "no input has a batch axis" in cli.refusal(model, "--batch", "5", "--layout", "x(hw),k(c)")
