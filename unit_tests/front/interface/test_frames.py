"""Camera frames, against OpenCV."""

import cv2
import numpy as np
import pytest

import mo
from unit_tests.support import Converted, normal, parse

pytestmark = pytest.mark.usefixtures("verify_in_process")
BGR_FRAMES = ("--input", "x{u8}", "--layout", "nchw->nhwc")
ONE_LEVEL = 1.01  # OpenCV rounds each result to u8, from weights in fixed point
DECODINGS = {"nv12": cv2.COLOR_YUV2RGB_NV12, "i420": cv2.COLOR_YUV2RGB_I420}


def viewer(shape="1,3,16,24", type="float"):
    """Shows what it is given."""
    return parse(f"g ({type}[{shape}] x) => (y) {{ y = Identity(x) }}")


def pixels(*shape):
    return np.random.default_rng(shape).integers(0, 256, shape, np.uint8)


def fitted(frame, resize, height=16, width=24, pad=(114, 114, 114)):
    if resize == "stretch":
        return cv2.resize(frame, (width, height))
    ratio = (min if resize == "letterbox" else max)(height / frame.shape[0], width / frame.shape[1])
    rows, columns = (max(1, round(side * ratio)) for side in frame.shape[:2])
    image, top, left = cv2.resize(frame, (columns, rows)), abs(height - rows) // 2, abs(width - columns) // 2
    if resize == "crop":
        return image[top : top + height, left : left + width]
    margins = (top, height - rows - top, left, width - columns - left)
    return cv2.copyMakeBorder(image, *margins, cv2.BORDER_CONSTANT, value=pad)


def assert_shows(result, image, levels=ONE_LEVEL):
    np.testing.assert_allclose(result.transpose(1, 2, 0), image, atol=levels, rtol=0)


@pytest.mark.parametrize("resize", ["stretch", "letterbox", "crop"])
@pytest.mark.parametrize("flags", [[], ["--static_shape"]])
def test_a_frame_of_a_fixed_size(cli, resize, flags):
    ir, frame = cli(viewer(), *BGR_FRAMES, "--frame_size", "45x80", "--resize", resize, *flags), pixels(45, 80, 3)
    assert ir.inputs == {"x": "[1,45,80,3]"}
    assert_shows(ir(x=frame[None])[0][0], fitted(frame, resize))
    if not flags:
        frame = pixels(50, 20, 3)
        assert_shows(ir.reshaped(x=[1, 50, 20, 3])(x=frame[None])[0][0], fitted(frame, resize))


@pytest.mark.parametrize("resize", ["stretch", "letterbox", "crop"])
def test_frames_of_any_size(cli, resize):
    ir = cli(viewer(), *BGR_FRAMES, "--frame_size", "?x?", "--resize", resize)
    assert str(ir.model.output().partial_shape) == "[1,3,16,24]"
    for size in [(45, 80), (81, 33), (16, 24), (5, 7), (21, 48), (23, 48), (1, 90), (1, 1), (720, 1280)]:
        frame = pixels(*size, 3)
        assert_shows(ir(x=frame[None])[0][0], fitted(frame, resize))


@pytest.mark.parametrize("format", DECODINGS)
@pytest.mark.parametrize("flags", [[], ["--target_runtime", "2021.4"]])
def test_a_decoder_s_buffer(cli, format, flags):
    ir, buffers = cli(viewer("2,3,18,22"), "--frame_format", format, *flags), pixels(2, 27, 22, 1)
    assert ir.inputs == {"x": "[2,27,22,1]"}
    for result, buffer in zip(ir(x=buffers)[0], buffers):
        assert_shows(result, cv2.cvtColor(buffer, DECODINGS[format]))


@pytest.mark.parametrize("format", DECODINGS)
def test_all_flags_together(cli, format):
    flags = ["--frame_size", "?x?", "--resize", "letterbox", "--pad_value", "[10,20,30]", "--frame_format", format]
    ir = cli(viewer(), *flags, "--reverse_input_channels", "--mean_values", "[1,2,3]", "--scale", "2", "--batch", "-1")
    for height, width in [(36, 70), (50, 18), (2, 2)]:
        buffers = pixels(2, height * 3 // 2, width, 1)
        for result, buffer in zip(ir(x=buffers)[0], buffers):
            image = fitted(cv2.cvtColor(buffer, DECODINGS[format])[..., ::-1].copy(), "letterbox", pad=(10, 20, 30))
            assert_shows(result, (image - np.float32([1, 2, 3])) / 2, levels=0.75)


def test_a_grey_model_takes_the_luma(cli):
    buffer = pixels(1, 24, 24, 1)
    (result,) = cli(viewer("1,1,16,24"), "--frame_format", "nv12")(x=buffer)
    np.testing.assert_array_equal(result[0, 0], cv2.cvtColor(buffer[0], cv2.COLOR_YUV2GRAY_NV12))


def test_other_layouts_and_types(cli):
    flags, frame = ("--frame_size", "45x80", "--resize", "letterbox"), pixels(45, 80, 3)
    (result,) = cli(viewer("1,16,24,3", "uint8"), *flags)(x=frame[None])
    assert result.dtype == np.uint8
    np.testing.assert_allclose(result[0].astype(int), fitted(frame, "letterbox"), atol=1)
    ir = cli(viewer("3,16,24"), *flags)
    assert_shows(ir(x=frame.transpose(2, 0, 1).astype("f4"))[0], fitted(frame, "letterbox"))
    assert "--pad_value 0.447" in ir.err


def pair(other="1,1,8,8"):
    return parse(f"g (float[1,3,16,24] x, float[{other}] z, float[1,2] k) => (a, b, c) {{a=Neg(x) b=Neg(z) c=Neg(k)}}")


def test_each_input_has_its_own_settings(cli):
    ir = cli(pair(), "--frame_size", "x(40x60),z[9x9]", "--resize", "z=crop", "--frame_format", "x(nv12)")
    assert ir.inputs == {"x": "[1,60,60,1]", "z": "[1,1,9,9]", "k": "[1,2]"}
    assert cli(pair("1,3,16,24"), "--frame_size", "32x48").inputs["z"] == "[1,3,32,48]"
    assert "for the images 'x', 'z'" in cli.refusal(pair(), "--frame_size", "32x48")


@pytest.mark.parametrize(
    "size", ["45x80", "45X80", " 45 x 80 ", "45,80", "[45,80]", "45 80", "45*80", "x[45,80]", (45, 80), {"x": "45x80"}]
)
def test_a_size_as_people_type_it(size):
    assert mo.convert_model(viewer(), frame_size=size, resize="Letter-Box").inputs[0].shape == (1, 3, 45, 80)


@pytest.mark.parametrize(
    ("model", "flags", "status", "words"),
    [
        (viewer(), "--frame_size 720p", 2, "HEIGHTxWIDTH"),
        (viewer(), "--frame_size 0x8", 2, "HEIGHTxWIDTH"),
        (viewer(), "--resize crop", 2, "--frame_size"),
        (viewer(), "--frame_size 8x8 --resize crop --pad_value 0", 2, "letterbox"),
        (viewer(), "--frame_format NV21", 2, "V before U"),
        (viewer(), "--frame_format bgr", 2, "--reverse_input_channels"),
        (viewer(), "--frame_size 8x8", 1, "--resize letterbox"),
        (viewer(), "--frame_size 9x8 --resize crop --frame_format nv12", 1, "even sides"),
        (viewer(), "--frame_format nv12 --input x{f32}", 1, "is u8"),
        (viewer(), "--frame_size 8x8 --resize letterbox --pad_value [1,2]", 1, "for each channel"),
        (viewer(), "--frame_size ?x? --resize crop --target_device MYRIAD", 1, "--frame_size"),
        (viewer("1,3,H,W"), "--frame_size 8x8 --resize crop", 1, "--input_shape"),
        (viewer("1,8,8,8"), "--frame_size 8x8", 1, "--layout"),
    ],
)
def test_what_does_not_fit_is_refused(cli, model, flags, status, words):
    assert words in cli.refusal(model, *flags.split(), status=status)


def test_verify_resizes_by_itself_and_notices_a_difference():
    model = parse("g (float[1,3,16,24] x) => (y) { y = Conv(x, w) }", w=normal(2, 3, 3, 3))
    ir = mo.convert_model(model, frame_size="?x?", resize="letterbox", frame_format="i420", scale=255)
    result = mo.verify(ir)
    assert result.ok, str(result)
    assert len({run.shapes["x"] for run in result.runs}) == 2
    (image,) = ir.interface.inputs
    ir.interface = ir.interface._replace(inputs=(image._replace(frame=image.frame._replace(pad=(110.0,))),))
    assert not mo.verify(ir).ok


def test_a_frame_of_any_size_needs_no_wide_integers_and_stops_past_its_limit():
    model = parse("g (float[1,1,2,4096] x) => (y) { y = Relu(x) }")
    ir = Converted(model, frame_size="?x?", resize="letterbox", layout="nchw")
    assert "compute_wide_integers" not in ir.ir.graph.context.applied_rules
    ir.assert_stops({"x": np.zeros((1, 1, 2**17 + 1, 1), np.uint8)})
