import numpy as np
import pytest

from unit_tests.command import network
from unit_tests.support import assert_same, normal, parse, run_onnxruntime

W, V = normal(4, 6), normal(6, 2)
PAIR = "g (float[B,S] a, float[B,S] b) => (float[B,S] y) { [minus] y = Sub(a, b) }"


@pytest.mark.parametrize(
    ("flags", "shape"),
    [
        (["--input_shape", "[3,4]"], "[3,4]"),
        (["--input_shape", "(3,", "4)"], "[3,4]"),
        (["--input_shape", "[-1,4]"], "[?,4]"),
        (["--input_shape=[?,4]"], "[?,4]"),
        (["--input", "x", "--input_shape", "[2..8,4]"], "[2..8,4]"),
        (["--input", "x[3 4]"], "[3,4]"),
        (["--input", "[..5,4]"], "[..5,4]"),
        (["--dims", "N=3"], "[3,4]"),
        (["-b", "3"], "[3,4]"),
    ],
)
def test_a_shape_is_set(cli, flags, shape):
    ir, x = cli(network(), *flags), normal(3, 4)
    assert ir.inputs == {"x": shape}
    assert_same(ir(x=x), run_onnxruntime(network(), {"x": x}))


def test_named_dimensions_are_set_on_all_inputs(cli):
    ir, a, b = cli(parse(PAIR), "--dims", "B=1,S=1..512"), normal(1, 7), normal(1, 7, seed=1)
    assert ir.inputs == {"a": "[1,1..512]", "b": "[1,1..512]"}
    assert_same(ir(a=a, b=b), [a - b])


@pytest.mark.parametrize("unknown", [0, -1])
def test_a_size_of_0_or_minus_1_means_unknown(cli, unknown):
    model = network()
    model.graph.input[0].type.tensor_type.shape.dim[0].dim_value = unknown
    assert cli(model).inputs == {"x": "[?,4]"}


def test_inputs_take_the_order_given_and_the_others_are_kept(cli):
    ir, a, b = cli(parse(PAIR), "--input", "b[2,3]"), normal(2, 3), normal(2, 3, seed=1)
    assert list(ir.inputs.items()) == [("b", "[2,3]"), ("a", "[?,?]")]
    assert_same(ir(a=a, b=b), [a - b])


@pytest.mark.parametrize("start", ["a", "squash", "0:squash", "first:0"])
@pytest.mark.parametrize("end", ["c", "second", "second:0", "0:last"])
def test_a_cut_goes_by_tensor_node_or_port(cli, start, end):
    ir, a = cli(network(), "--input", start, "--output", end), normal(3, 6)
    assert ir.inputs == {"a": "[?,6]"}
    assert [port.any_name for port in ir.model.outputs] == ["c"]
    assert_same(ir(a=a), [np.tanh(a) @ V])


def test_a_port_cuts_only_that_use(cli):
    model = parse("g (float[2] x) => (float[2] y) { a = Abs(x)  [minus] y = Sub(a, a) }")
    ir, x, other = cli(model, "--input", "1:minus"), normal(2), normal(2, seed=1)
    assert_same(ir({"x": x, "minus/placeholder_port_1": other}), [np.abs(x) - other])


def test_outputs_take_the_order_given(cli):
    x = normal(3, 4)
    assert_same(cli(network(), "--output", "b, a")(x=x), [np.tanh(x @ W), x @ W])


def test_what_is_cut_away_need_not_be_supported(cli):
    model = parse("g (float[2] x) => (float[2] y) { a = acme.Before(x)  b = Abs(a)  y = acme.After(b) }")
    assert "--input 'a[" in cli.refusal(model, "--input", "a", "--output", "b")
    assert_same(cli(model, "--input", "a[2]{f32}", "--output", "b")(a=normal(2)), [np.abs(normal(2))])


@pytest.mark.parametrize(
    "flags",
    [
        ["--input", "x,size->[3 2],flip->True"],
        ["--input", "size[2]{i32}->[3,2],flip[]->true"],
        ["--freeze_placeholder_with_value", "flip->True,size->[3 2]"],
    ],
)
def test_frozen_inputs_become_constants(cli, flags):
    text = """g (float[6] x, int64[2] size, bool flip) => (float[?,?] y) {
        a = Reshape(x, size)
        y = If(flip) <then_branch = t () => (b) { b = Neg(a) }, else_branch = e () => (c) { c = acme.Train(a) }>
    }"""
    ir = cli(parse(text), *flags)
    assert "If" not in ir.ops
    assert_same(ir(x=normal(6)), [-normal(6).reshape(3, 2)])


def test_only_static_shape_gives_up_reshaping(cli):
    text = """g (float[2,3] x) => (float[2,3] y) {
        size = Size(x)  count = Cast<to=1>(size)  y = Div(x, count)
    }"""
    fixed = cli(parse(text), "--static_shape")
    assert "ShapeOf" not in fixed.ops
    assert_same(fixed(x=normal(2, 3)), [normal(2, 3) / 6])
    assert_same(cli(parse(text)).reshaped(x=[4, 3])(x=normal(4, 3)), [normal(4, 3) / 12])


@pytest.mark.parametrize(
    ("flags", "status", "cause"),
    [
        (["--output", "secnd"], 1, "no tensor or node 'secnd'. Did you mean 'second'?"),
        (["--output", "first:3"], 1, "has no output 3. Its ports are 0"),
        (["--input", "x[1,2,3]"], 1, "has rank 3"),
        (["--input", "x[1,5]"], 1, "At node 'first' (MatMul) with operands f32[1,5], f32[4,6]"),
        (["--input", "x[1,4]->[1 2]"], 1, "does not fill [1,4]"),
        (["--input", "x-"], 1, "the shell takes '>'"),
        (["--input", "c", "--output", "a"], 1, "no output depends on 'c'"),
        (["--dims", "n=1"], 1, "Did you mean 'N'?"),
        (["--input_shape", "[1,4],[1,4]"], 1, "has 2 items"),
        (["--input_shape", "[1,4"], 2, "lacks a closing ']'"),
        (["--input_shape", "[8..1,4]"], 2, "is empty"),
        (["--input", "x{f33}"], 2, "not one of f32"),
        (["--batch", "2", "--input_shape", "[1,4]"], 2, "cannot be combined"),
    ],
)
def test_what_does_not_fit_is_refused(cli, flags, status, cause):
    assert cause in cli.refusal(network(), *flags, status=status)


def test_branches_whose_sizes_agree_by_chance_can_be_reshaped(cli):
    text = """g (float[3] a, float[3] b, bool first) => (float[?] y) {
        one = If(first) <then_branch = t () => (c) { c = Neg(a) }, else_branch = e () => (d) { d = Neg(b) }>
        size = Shape(a)  other = Shape(one)  both = Concat <axis = 0> (size, other)  y = Cast <to = 1> (both)
    }"""
    ir = cli(parse(text)).reshaped(b=[5])
    assert_same(ir(a=normal(3), b=normal(5), first=np.array(False)), [np.float32([3, 5])])
