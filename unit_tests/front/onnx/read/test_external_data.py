import sys
from pathlib import Path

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


def relocate(path, value, key="location"):
    model = onnx.load(path, load_external_data=False)
    next(entry for entry in model.graph.initializer[0].external_data if entry.key == key).value = value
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


@pytest.mark.parametrize(
    ("location", "name"), [("w:0", "w:0"), ("sub/../w.bin", "w.bin"), ("./w", "w"), ("..w", "..w")]
)
def test_an_odd_location_within_the_folder_is_found(tmp_path, location, name):
    path = save(tmp_path)
    (tmp_path / "weights.data").rename(tmp_path / name)
    relocate(path, location)
    assert mo.convert_model(path).weights == WEIGHT.tobytes()


def test_a_length_of_zero_stands_for_the_tensors_own(tmp_path):
    relocate(path := save(tmp_path), "0", key="length")
    assert mo.convert_model(path).weights == WEIGHT.tobytes()


@pytest.mark.parametrize("how", ["parent", "detour", "absolute", "link", "behind a link"])
def test_data_outside_the_folder_is_refused(tmp_path, how):
    path = save(tmp_path / "model")
    outside = (tmp_path / "model" / "weights.data").rename(tmp_path / "weights.data")
    (tmp_path / "model" / "link").symlink_to(outside)
    ways = {"parent": "../weights.data", "detour": "sub/../../weights.data", "absolute": str(outside), "link": "link"}
    (tmp_path / "model" / "here").symlink_to(".")
    relocate(path, (ways | {"behind a link": "here/../weights.data"})[how])
    with pytest.raises(mo.ConversionError, match="outside the model's folder"):
        mo.convert_model(path)


def test_links_into_one_store_of_blobs_are_followed(tmp_path):
    save(tmp_path / "blobs")
    (tmp_path / "snapshot").mkdir()
    for name in ("m.onnx", "weights.data"):
        (tmp_path / "snapshot" / name).symlink_to(f"../blobs/{name}")
    assert mo.convert_model(tmp_path / "snapshot" / "m.onnx").weights == WEIGHT.tobytes()


def hugging_face_cache(cache, shared):
    """A snapshot links to its repository's blobs, and those that are `shared` link on to the cache's."""
    save(cache)
    repository = cache / "models--acme--m"
    for name, prefix in (("m.onnx", "0a"), ("weights.data", "f3")):
        blob, link = repository / "blobs" / f"{prefix}-etag", repository / "snapshots/main/onnx" / name
        stored = cache / "blobs" / prefix / (prefix * 32) if name in shared else blob
        for path in (blob, link, stored):
            path.parent.mkdir(parents=True, exist_ok=True)
        (cache / name).rename(stored)
        if name in shared:
            blob.symlink_to(f"../../blobs/{prefix}/{stored.name}")
        link.symlink_to(f"../../../blobs/{blob.name}")
    return repository / "snapshots/main/onnx/m.onnx"


@pytest.mark.parametrize("shared", [(), ("m.onnx",), ("weights.data",), ("m.onnx", "weights.data")], ids=str)
def test_the_shared_store_of_the_hugging_face_cache_is_followed(tmp_path, shared):
    assert mo.convert_model(hugging_face_cache(tmp_path, shared)).weights == WEIGHT.tobytes()


@pytest.mark.parametrize("elsewhere", ["token", "blobs/token", "blobs/private/key", "other/blobs/f3/key"])
def test_a_link_out_of_the_hugging_face_cache_is_refused(tmp_path, elsewhere):
    path = hugging_face_cache(tmp_path, ("m.onnx", "weights.data"))
    (tmp_path / elsewhere).parent.mkdir(parents=True, exist_ok=True)
    (stored := path.with_name("weights.data").resolve()).rename(tmp_path / elsewhere)
    stored.symlink_to(tmp_path / elsewhere)
    with pytest.raises(mo.ConversionError, match="outside the model's folder"):
        mo.convert_model(path)


def open_files(folder):
    return [link for link in Path("/proc/self/fd").iterdir() if link.resolve().is_relative_to(folder)]


@pytest.mark.skipif(sys.platform != "linux", reason="lists the open files in /proc")
def test_no_source_file_stays_open(tmp_path):
    ir = mo.convert_model(path := save(tmp_path))
    assert len(open_files(tmp_path)) == 2
    ir.save(tmp_path / "out.xml")
    assert open_files(tmp_path) == []
    assert ir.weights == WEIGHT.tobytes()
    with pytest.raises(mo.ConversionError) as _kept_with_its_frames:
        mo.convert_model(path, output="missing")
    assert open_files(tmp_path) == []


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


def test_the_parent_of_a_linked_folder_is_where_the_link_leads(tmp_path):
    path = save(tmp_path)
    (tmp_path / "store" / "deep").mkdir(parents=True)
    (tmp_path / "link").symlink_to("store/deep")
    (tmp_path / "weights.data").rename(tmp_path / "store" / "w")
    (tmp_path / "w").write_bytes(bytes(WEIGHT.nbytes))
    relocate(path, "link/../w")
    assert mo.convert_model(path).weights == WEIGHT.tobytes()
