import numpy as np
import pytest
from PIL import Image

import mo
from mo.calibration.data import spread
from mo.calibration.sources import open_samples
from mo.options.conversion import Options
from unit_tests.calibration.models import classifier, language_model, pixels, save_tokenizer
from unit_tests.support import normal, parse


def samples(model, place, **options):
    ir = mo.convert_model(model, **options)
    scaling = {"scale": ir.graph.context.options.scale}
    given = Options(quantize="int8", calibration=str(place), **scaling)
    return open_samples(given, list(ir.interface.inputs), place.parent)


def test_a_stack_and_a_folder_give_the_same_samples(tmp_path):
    images = normal(3, 1, 3, 16, 16)
    np.savez(tmp_path / "all.npz", image=images.astype(np.float64), labels=[1, 2])
    (tmp_path / "each" / "cats").mkdir(parents=True)
    for name, image in zip(["a.npz", "b.NPZ", "cats/c.npz"], images):
        with (tmp_path / "each" / name).open("wb") as file:
            np.savez(file, image=image)
    (tmp_path / "each" / "._a.npz").write_text("what a Mac leaves")
    (tmp_path / "each" / "notes.txt").write_text("")
    for found in (samples(classifier(), tmp_path / place) for place in ("all.npz", "each")):
        np.testing.assert_array_equal([found[n]["image"] for n in range(len(found))], images, strict=True)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"scale": 255}, lambda rgb: np.float32(rgb.transpose(2, 0, 1)[None])),
        ({"scale": 255, "reverse_input_channels": True}, lambda rgb: np.float32(rgb.transpose(2, 0, 1)[None, ::-1])),
        ({"input": "image{u8}", "layout": "nchw->nhwc"}, lambda rgb: rgb[None]),
    ],
)
def test_an_image_is_fed_as_the_ir_takes_it(options, expected, tmp_path):
    Image.fromarray(rgb := pixels(16, 16, 3)).save(tmp_path / "a.PNG")
    np.testing.assert_array_equal(samples(classifier(), tmp_path, **options)[0]["image"], expected(rgb), strict=True)


def test_images_of_any_size_and_mode_fill_a_fixed_batch(tmp_path):
    for name, mode, size in [("a.png", "L", (40, 9)), ("b.png", "RGBA", (5, 5)), ("c.jpg", "RGB", (99, 77))]:
        Image.new(mode, size, "white").save(tmp_path / name)
    found = samples(classifier(batch=2), tmp_path, scale=255)
    np.testing.assert_array_equal([found[n]["image"] for n in range(len(found))], np.full((2, 2, 3, 16, 16), 255))


@pytest.mark.parametrize("frame_format", ["nv12", "i420"])
def test_an_image_becomes_the_frame_that_the_ir_decodes_to_it(frame_format, tmp_path):
    from unit_tests.support import Converted

    Image.fromarray(rgb := pixels(8, 8, 3).repeat(2, 0).repeat(2, 1)).save(tmp_path / "a.png")
    model = parse("g (float[1,3,16,16] image) => (y) { y = Abs(image) }")
    (decoded,) = Converted(model, frame_format=frame_format).run(samples(model, tmp_path, frame_format=frame_format)[0])
    np.testing.assert_allclose(decoded[0].transpose(1, 2, 0), rgb, atol=3)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_text_is_cut_into_windows(encoding, tmp_path):
    save_tokenizer(tmp_path / "tokenizer.json")
    (tmp_path / "text.txt").write_bytes("\r\n".join(f"w{n}" for n in range(1, 101)).encode(encoding))
    found = samples(language_model(), tmp_path / "text.txt")
    assert [found[n]["input_ids"].tolist() for n in range(len(found))] == np.arange(1, 97).reshape(3, 1, 32).tolist()


def test_samples_come_from_all_over():
    assert (spread(3, 5), spread(100, 4)) == ([0, 1, 2], [0, 25, 50, 75])


def savez(**arrays):
    return lambda place: np.savez(place, **arrays)


def folder(**files):
    def make(place):
        place.mkdir()
        for suffix, content in files.items():
            (place / f"a.{suffix}").write_bytes(content)

    return make


@pytest.mark.parametrize(
    ("name", "make", "options", "message"),
    [
        ("d.npz", lambda place: None, {}, "does not exist"),
        ("d.npz", lambda place: place.write_bytes(b""), {}, "Cannot read"),
        ("d.npz", savez(images=normal(2, 1, 3, 16, 16)), {}, "no array for the input 'image'. Did you mean 'images'"),
        ("d.npz", savez(image=normal(2, 3, 16, 16)), {}, r"needs an axis for the samples.*array\[:, None\]"),
        ("d.npz", savez(image=normal(2, 1, 16, 16, 3)), {}, r"has the shape \[1, 16, 16, 3\], but the IR takes"),
        ("d.npz", savez(image=normal(2, 1, 3, 16, 16) * np.nan), {}, "hold NaN"),
        ("d.png", lambda place: place.write_bytes(b""), {}, "a single image"),
        ("d.txt", lambda place: place.write_text("text"), {}, "needs a tokenizer"),
        ("d", folder(txt=b""), {}, "no .npz files and no images"),
        ("d", folder(npz=b"", png=b""), {}, "both .npz files and images"),
        ("d", folder(png=b"broken"), {"scale": 255}, "cannot read the image '.*a.png'"),
        ("d", folder(png=b""), {}, "nothing says what numbers 'image' takes for pixels. Give the model's --mean"),
    ],
)
def test_bad_data_is_named(name, make, options, message, tmp_path):
    make(tmp_path / name)
    with pytest.raises(mo.ConversionError, match=message):
        samples(classifier(), tmp_path / name, **options).check([0])
