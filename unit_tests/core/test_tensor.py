import numpy as np
import pytest
from onnx import numpy_helper

from mo.core import dtype as dtypes
from mo.core import tensor as tensors
from mo.core.errors import InvalidModelError
from mo.core.half import OVERFLOWS_FROM, to_half
from mo.core.storage import FileStorage, MemoryStorage
from mo.core.tensor import ArrayTensor, StoredTensor, map_rows
from unit_tests.support import normal


@pytest.mark.parametrize("name", ["int4", "uint4", "uint2", "float4_e2m1fn"])
def test_packed_types_are_stored_as_onnx_stores_them(name):
    import ml_dtypes

    dtype = {"int4": dtypes.i4, "uint4": dtypes.u4, "uint2": dtypes.u2, "float4_e2m1fn": dtypes.f4e2m1}[name]
    values = np.random.default_rng(0).integers(int(dtype.limits[0]), dtype.limits[1] + 1, 21)
    array = values.astype(getattr(ml_dtypes, name))
    data = numpy_helper.from_array(array).raw_data
    stored = StoredTensor(dtype, [21], MemoryStorage(data))
    np.testing.assert_array_equal(stored.read(3, 20).astype("f"), array[3:20].astype("f"))
    assert b"".join(ArrayTensor(stored.array(), dtype).chunks()) == data


@pytest.mark.parametrize("other", [(4, 5, 6), (4, 1, 1), (5, 1), (6,), ()])
@pytest.mark.parametrize("axes", [0, 1, 2, 3])
def test_a_recipe_streams_what_numpy_computes(other, axes, monkeypatch):
    monkeypatch.setattr(tensors, "CHUNK", 7)
    a, b = normal(4, 5, 6), normal(*other, seed=1)
    recipe = map_rows(np.multiply, [ArrayTensor(a), ArrayTensor(b)], dtypes.f32, a.shape, axes)
    assert b"".join(recipe.reshaped([120]).chunks()) == (a * b).tobytes()
    np.testing.assert_array_equal(recipe.read(17, 95), (a * b).reshape(-1)[17:95])


@pytest.mark.parametrize("kind", ["stored", "array", "scaled", "reshaped", "side by side", "stacked", "transposed"])
def test_a_tile_is_what_numpy_slices(kind, monkeypatch):
    monkeypatch.setattr(tensors, "CHUNK", 7)
    a, b = normal(6, 8), normal(6, 1)
    stored = StoredTensor(dtypes.f32, a.shape, MemoryStorage(b"odd" + a.tobytes()), 3)
    scaled = map_rows(np.multiply, [stored, ArrayTensor(b)], dtypes.f32, a.shape, 1)
    tensor, expected = {
        "stored": (stored, a),
        "array": (ArrayTensor(a), a),
        "scaled": (scaled, a * b),
        "reshaped": (scaled.reshaped([8, 6]), (a * b).reshape(8, 6)),
        "side by side": (tensors.side_by_side([ArrayTensor(b), ArrayTensor(-b), scaled]), np.hstack([b, -b, a * b])),
        "stacked": (tensors.stacked([stored, scaled]), np.vstack([a, a * b])),
        "transposed": (tensors.transposed(stored), a.T),
    }[kind]
    np.testing.assert_array_equal(tensor.tile(range(2, 6), range(1, 5)), expected[2:6, 1:5])
    assert b"".join(tensor.chunks()) == expected.tobytes()


def test_rounding_to_f16_equals_numpy_bit_for_bit():
    halves = np.arange(0x7C00, dtype=np.uint16).view(np.float16).astype(np.float32)
    ties = (halves[:-1] + halves[1:]) / 2
    scattered = np.random.default_rng(0).integers(0, 2**31, 200_000, dtype=np.uint32).view(np.float32)
    values = np.concatenate([halves, ties, np.nextafter(ties, 0), np.nextafter(ties, 1e9), scattered])
    values = values[values < OVERFLOWS_FROM]
    values = np.concatenate([values, -values])
    assert to_half(values)[0].tobytes() == values.astype(np.float16).tobytes()


@pytest.mark.parametrize("size", [1, 5000, 2**17 + 1])
@pytest.mark.parametrize(
    ("last", "bound"), [(0, 2**-13), (2**-13, 2**-12), (-3, 4), (65520, 65536), (-np.inf, 2**129), (np.nan, 2**129)]
)
def test_rounding_to_f16_bounds_the_values(size, last, bound):
    with np.errstate(all="ignore"):
        assert to_half(np.float32([1e-6] * (size - 1) + [last]))[1] == bound


@pytest.mark.parametrize("keep_open", [True, False])
def test_a_file_that_changes_is_noticed(tmp_path, keep_open):
    path = tmp_path / "weights"
    path.write_bytes(b"12345678")
    storage = FileStorage(path, keep_open)
    assert storage.read(2, 3) == b"345"
    path.write_bytes(b"1234")
    with pytest.raises(InvalidModelError, match="changed"):
        storage.read(2, 2)
