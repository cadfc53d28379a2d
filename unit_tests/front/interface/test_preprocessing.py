import numpy as np
import pytest

import mo
from unit_tests.support import assert_same, normal, parse, run_onnxruntime

MEAN, SCALE = np.float32([123.7, 116.3, 103.5]), np.float32([58.4, 57.1, 40.0])
NORMALIZE = ("--mean_values", "[123.7,116.3,103.5]", "--scale_values", "[58.4,57.1,40]")
FRAME = np.random.default_rng(0).integers(0, 256, (1, 5, 6, 3), np.uint8)
IMAGE = FRAME.transpose(0, 3, 1, 2).astype(np.float32)


def convolution(attributes="", shape="1,3,5,6", w=(4, 3, 3, 3)):
    return parse(f"g (float[{shape}] x) => (float[?,?,?,?] y) {{ y = Conv {attributes} (x, w) }}", w=normal(*w) / 5)


def negation(*shapes, kind="float"):
    names = "abc"[: len(shapes)]
    inputs = ", ".join(f"{kind}[{shape}] {name}" for name, shape in zip(names, shapes))
    outputs = ", ".join(f"{kind}[{shape}] n{name}" for name, shape in zip(names, shapes))
    return parse(f"g ({inputs}) => ({outputs}) {{ {' '.join(f'n{name} = Neg({name})' for name in names)} }}")


def normalized(image):
    return (image - MEAN[:, None, None]) / SCALE[:, None, None]


@pytest.mark.parametrize("reverses", [False, True])
@pytest.mark.parametrize(
    ("attributes", "ops"),
    [
        ("", ["Convolution", "Add"]),
        ("<pads = [1,1,1,1]>", ["Add", "Convolution"]),  # the padding must not see the mean
        ('<auto_pad = "SAME_UPPER">', ["Add", "Convolution"]),
    ],
)
def test_preprocessing_folds_into_the_first_convolution_where_that_is_exact(cli, attributes, ops, reverses):
    model = convolution(attributes)
    ir = cli(model, *NORMALIZE, f"--reverse_input_channels={reverses}")
    assert ir.ops == ops
    assert_same(
        ir(x=IMAGE), run_onnxruntime(model, {"x": normalized(IMAGE[:, ::-1] if reverses else IMAGE)}), atol=1e-4
    )


def test_a_depthwise_convolution_keeps_the_reversal_in_front(cli):
    model = convolution("<group = 3>", w=(3, 1, 3, 3))
    ir = cli(model, *NORMALIZE, "--reverse_input_channels")
    assert_same(ir(x=IMAGE), run_onnxruntime(model, {"x": normalized(IMAGE[:, ::-1])}), atol=1e-4)


@pytest.mark.parametrize(
    "layout",
    [
        ["--layout", "nchw->nhwc"],
        ["--layout", "x(NCHW -> NHWC)"],
        ["--layout", "[n,c,h,w]->[n,h,w,c]"],
        ["--layout", "nc...->n...c"],
        ["--layout", "?c??->???c"],
        ["--source_layout", "nchw", "--target_layout", "x(nhwc)"],
    ],
)
def test_a_camera_frame_goes_straight_in(cli, layout):
    model = convolution("<pads = [1,1,1,1]>")
    ir = cli(model, "--reverse_input_channels", *NORMALIZE, "--input", "x{u8}", *layout)
    assert ir.inputs == {"x": "[1,5,6,3]"}
    assert ir.model.get_parameters()[0].layout.get_index_by_name("C") == 3
    assert_same(ir(x=FRAME), run_onnxruntime(model, {"x": normalized(IMAGE[:, ::-1])}), atol=1e-4)


def test_shapes_are_given_in_the_source_layout(cli):
    model = convolution(shape="N,C,H,W")
    ir = cli(model, "--layout", "nchw->nhwc", "--input_shape", "[1,?,2..9,?]", *NORMALIZE)
    assert ir.inputs == {"x": "[1,2..9,?,3]"}
    assert_same(ir(x=FRAME.astype("f")), run_onnxruntime(model, {"x": normalized(IMAGE)}), atol=1e-4)


def test_an_output_changes_its_layout(cli):
    ir = cli(negation("1,3,5,6"), "--layout", "a(nchw),na(nchw->nhwc)")
    assert_same(ir(a=IMAGE), [-FRAME.astype("f")])
    assert "na" in ir.model.outputs[0].names


@pytest.mark.parametrize(
    ("shape", "flags", "axis"),
    [
        ((1, 3, 4, 5), [], 1),
        ((1, 4, 5, 3), [], 3),
        ((3, 4, 5), [], 0),
        ((3, 3, 4, 5), [], 1),
        ((1, 3, 3, 3), ["--layout", "nhwc"], 3),
        ((1, 3, 3, 3), ["--layout", "n?cw"], 2),
    ],
)
def test_the_channel_axis_comes_from_the_layout_or_the_sizes(cli, shape, flags, axis):
    ir = cli(negation(",".join(map(str, shape))), "--mean_values", "[1,2,3]", "--reverse_input_channels", *flags)
    a = normal(*shape)
    assert_same(ir(a=a), [np.moveaxis(np.float32([1, 2, 3]) - np.moveaxis(a, axis, -1)[..., ::-1], -1, axis)])


def test_a_convolution_tells_the_channel_axis(cli):
    model, x = convolution(shape="1,3,3,3"), normal(1, 3, 3, 3)
    assert_same(cli(model, *NORMALIZE)(x=x), run_onnxruntime(model, {"x": normalized(x)}))


@pytest.mark.parametrize(
    "flags",
    [
        ["--mean_values", "[100],[2]"],
        ["--mean_values", "(1e2) (2.0)"],
        ["--mean_values", "b[2], a(100)"],
        ["--mean_values", "a[100]", "--mean_values", "b[2]"],
        ["--input", "b,a", "-ms", "[2],[100]"],
    ],
)
def test_groups_pair_with_inputs_by_name_or_in_the_order_typed(cli, flags):
    a, b = normal(2, 3), normal(4)
    assert_same(cli(negation("2,3", "4"), *flags)(a=a, b=b), [100 - a, 2 - b])


def test_scale_divides_only_float_inputs(cli):
    model = parse("g (float[2] x, int64[2] n) => (float[2] y, int64[2] m) { y = Neg(x) m = Neg(n) }")
    x, n = normal(2), np.int64([300, 7])
    assert_same(cli(model, "--scale", "255")(x=x, n=n), [-x / 255, -n])
    ir = cli(model, "-s", "0.5")
    assert_same(ir(x=x, n=n), [-x * 2, -n])
    assert "To multiply by it, give 2" in ir.err
    assert_same(cli(model, "--mean_values", "[1,-2]")(x=x, n=n), [np.float32([1, -2]) - x, -n])


def test_only_images_are_reversed(cli):
    image, sizes = normal(1, 3, 2, 2), normal(1, 3)
    ir = cli(negation("1,3,2,2", "1,3"), "--reverse_input_channels")
    assert_same(ir(a=image, b=sizes), [-image[:, ::-1], -sizes])


def test_a_cut_takes_a_mean_but_no_scale(cli):
    model = parse("g (float[2] x) => (float[2] y) { h = Relu(x) y = Neg(h) }")
    ir = cli(model, "--input", "h", "--mean_values", "h[1,2]", "--scale", "4")
    assert_same(ir(h=np.float32([5, 5])), [np.float32([-4, -3])])
    assert "--scale has no effect" in ir.err


@pytest.mark.parametrize(
    ("kind", "given", "outer", "inner"),
    [("int64", "i32", "i4", "i8"), ("float", "F16", "f2", "f4"), ("float", "uint8", "u1", "f4")],
)
def test_a_type_is_converted_to_the_models_own(cli, kind, given, outer, inner):
    ir = cli(negation("3", kind=kind), "--input", f"a[3]{{{given}}}")
    assert_same(ir(a=np.array([0, 7, 200], outer)), [np.array([0, -7, -200], inner)])


@pytest.mark.parametrize(
    ("shapes", "flags", "cause"),
    [
        (["1,3,4,4"], ["--mean_values", "[1,2]"], "no axis of 'a' [1,3,4,4] can be its 2 channels"),
        (["1,3,3,4"], ["--mean_values", "[1,2,3]"], "several axes"),
        (["1,3,4,4"], ["--mean_values", "[1,2,3]", "--layout", "nhwc"], "has 4 channels, on axis 3"),
        (["3", "3"], ["--mean_values", "[1,2,3]"], "1 item for the inputs 'a', 'b'"),
        (["3"], ["--scale_values", "A[2]"], "Did you mean 'a'?"),
        (["3"], ["--scale_values", "[1e-60]"], "does not fit 'a'"),
        (["1,4,5,5"], ["--reverse_input_channels"], "('a[1,4,5,5]') is an image with 3 channels"),
        (["1,3,4"], ["--layout", "nchw"], "has 4 axes, but 'a' has 3"),
        (["1,3,4"], ["--layout", "na(nchw)"], "has 4 axes, but 'na' has 3"),
        (["1,3,4,4"], ["--layout", "nchw->nhwd"], "do not have the same axes"),
        (["1,3,4,4"], ["--target_layout", "nhwc"], "the model's own is not given"),
        (["1", "1"], ["--input", "a->1", "--mean_values", "a[1]"], "'a' is frozen"),
        (["1"], ["--output", "a,na", "--scale", "2"], "'a' is an output too"),
        (["1,2"], ["--input", "a", "--layout", "a(nc),a(cn)"], "given twice"),
    ],
)
def test_what_does_not_fit_the_model_is_refused(shapes, flags, cause):
    options = {flag[2:]: value for flag, value in zip(flags[::2], [*flags[1::2], True])}
    with pytest.raises(mo.ConversionError) as caught:
        mo.convert_model(negation(*shapes), **options)
    assert cause in str(caught.value)
    assert caught.value.kind == "usage"


def test_integers_take_no_mean(cli):
    assert "takes 'a' as i64" in cli.refusal(negation("3", kind="int64"), "--mean_values", "a[1]")


def test_the_bindings_say_what_was_done():
    options = {"mean_values": MEAN, "scale": 2, "layout": "nc...->n...c", "reverse_input_channels": True}
    (x,) = mo.convert_model(convolution(), input="x{u8}", batch=4, **options).interface.inputs
    assert (x.type, x.model_type, x.shape, x.batch_axis, x.original_batch) == ("u8", "f32", (4, 3, 5, 6), 0, 1)
    assert (x.source_layout, x.target_layout) == (("N", "C", "?0", "?1"), ("N", "?0", "?1", "C"))
    assert (x.channel_axis, x.reverses_channels, x.mean, x.scale) == (1, True, tuple(MEAN), (2,))
