import numpy as np
import onnx
import pytest

import mo
from unit_tests.support import normal, parse

WEIGHT = normal(200, 100)


def save(folder, location="weights.data"):
    folder.mkdir(exist_ok=True)
    model = parse("g (float[1,200] x) => (float[1,100] y) { y = MatMul(x, w) }", w=WEIGHT)
    onnx.save(model, folder / "m.onnx", save_as_external_data=True, location=location)
    return folder / "m.onnx"


def relocate(path, location):
    model = onnx.load(path, load_external_data=False)
    next(entry for entry in model.graph.initializer[0].external_data if entry.key == "location").value = location
    path.write_bytes(model.SerializeToString())


def test_external_data_is_copied(tmp_path):
    mo.convert_model(save(tmp_path)).save(tmp_path / "out.xml")
    assert (tmp_path / "out.bin").read_bytes() == WEIGHT.tobytes()


def test_a_location_written_on_windows_is_found(tmp_path):
    path = save(tmp_path)
    (tmp_path / "data").mkdir()
    (tmp_path / "weights.data").rename(tmp_path / "data" / "w")
    relocate(path, "data\\w")
    assert mo.convert_model(path).weights == WEIGHT.tobytes()


@pytest.mark.parametrize("how", ["parent", "absolute", "link"])
def test_data_outside_the_folder_is_refused(tmp_path, how):
    path = save(tmp_path / "model")
    outside = (tmp_path / "model" / "weights.data").rename(tmp_path / "weights.data")
    (tmp_path / "model" / "link").symlink_to(outside)
    relocate(path, {"parent": "../weights.data", "absolute": str(outside), "link": "link"}[how])
    with pytest.raises(mo.ConversionError, match="outside the model's folder"):
        mo.convert_model(path)


def test_links_into_one_store_of_blobs_are_followed(tmp_path):
    save(tmp_path / "blobs")
    (tmp_path / "snapshot").mkdir()
    for name in ("m.onnx", "weights.data"):
        (tmp_path / "snapshot" / name).symlink_to(f"../blobs/{name}")
    assert mo.convert_model(tmp_path / "snapshot" / "m.onnx").weights == WEIGHT.tobytes()


def test_short_data_is_refused(tmp_path):
    path = save(tmp_path)
    (tmp_path / "weights.data").write_bytes(bytes(10))
    with pytest.raises(mo.ConversionError, match=r"'w'.*'weights\.data' has only 10 bytes"):
        mo.convert_model(path)


def test_the_output_never_replaces_the_source_data(tmp_path):
    with pytest.raises(mo.ConversionError, match="would destroy"):
        mo.convert_model(save(tmp_path, "m.bin")).save(tmp_path / "m.xml")
    assert (tmp_path / "m.bin").read_bytes() == WEIGHT.tobytes()


def test_a_sparse_initializer_is_written_dense():
    model = parse("g (float x) => (float x, float[2,3] w) {}")
    values, places = np.float32([5, 7]), np.int64([[1, 2], [0, 1]])
    parts = onnx.numpy_helper.from_array(values, "w"), onnx.numpy_helper.from_array(places)
    model.graph.sparse_initializer.append(onnx.helper.make_sparse_tensor(*parts, [2, 3]))
    assert mo.convert_model(model).weights == np.float32([0, 7, 0, 0, 0, 5]).tobytes()
