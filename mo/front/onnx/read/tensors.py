"""From TensorProto to `Tensor`. Data that is in a file stays there."""

from __future__ import annotations

import math

import numpy as np

from mo.core import dtype as dtypes
from mo.core.dtype import Array, DType
from mo.core.errors import InvalidModelError
from mo.core.storage import FileStorage, MemoryStorage, Storage
from mo.core.tensor import FEW_BYTES, ArrayTensor, BytesTensor, LazyTensor, StoredTensor, Tensor
from mo.front.onnx.read.external import external_path
from mo.front.onnx.read.schema import pb
from mo.front.onnx.read.types import dtype_of
from mo.front.onnx.read.wire import EMBEDDED

_FILES_KEPT_OPEN = 32
_TYPED_FIELDS = {
    dtypes.f32: "float_data",
    dtypes.f64: "double_data",
    dtypes.i64: "int64_data",
    dtypes.u32: "uint64_data",
    dtypes.u64: "uint64_data",
}  # every other type keeps its bits in int32_data


class TensorReader:
    """Reads the tensors of one model, whose own bytes are in `storage`."""

    def __init__(self, storage: Storage | None) -> None:
        self._storage = storage
        self._external: dict[str, FileStorage] = {}

    @property
    def files(self) -> list[FileStorage]:
        """Every file that the model's tensors have been found in."""
        own = [self._storage] if isinstance(self._storage, FileStorage) else []
        return own + list(self._external.values())

    def release(self) -> None:
        for file in self.files:
            file.release()

    def read(self, proto: pb.TensorProto | pb.SparseTensorProto) -> Tensor:
        if isinstance(proto, pb.SparseTensorProto):
            return self._densified(proto)
        dtype, shape = dtype_of(proto.data_type), tuple(proto.dims[:])
        if shape and min(shape) < 0:
            raise InvalidModelError(f"The tensor '{proto.name}' has the negative shape {list(shape)}")
        if dtype is dtypes.string:
            return _strings(proto, shape)
        needed = dtype.nbytes(math.prod(shape))
        is_small = 0 < needed <= FEW_BYTES and dtype.is_native and not proto.external_data
        if is_small and len(data := proto.raw_data) == needed:
            return BytesTensor(dtype, shape, data)
        storage, offset, length = self._locate(proto, dtype, needed)
        if length != needed:
            raise InvalidModelError(
                f"The tensor '{proto.name}' has {length} bytes of data, but {dtype}{list(shape)} needs {needed}",
                "Export the model again",
            )
        return StoredTensor(dtype, shape, storage, offset)

    def _locate(self, proto: pb.TensorProto, dtype: DType, needed: int) -> tuple[Storage, int, int]:
        if proto.external_data:
            entries = {entry.key: entry.value for entry in proto.external_data}
            if proto.data_location == pb.TensorProto.EXTERNAL:
                storage: Storage = self._open(proto.name, entries.get("location", ""))
                length = entries.get("length", "").lstrip("0") or str(needed)  # writers put 0 for "not stated"
                return _range(proto.name, storage, entries.get("offset", "0"), length)
            match entries.get(EMBEDDED, "").split():
                case [field, offset, length] if self._storage and field in (
                    "raw_data",
                    _TYPED_FIELDS.get(dtype),
                ):
                    return _range(proto.name, self._storage, offset, length)
        data = proto.raw_data or _typed_data(proto, dtype)
        return MemoryStorage(data), 0, len(data)

    def _open(self, tensor: str, location: str) -> FileStorage:
        if location not in self._external:
            if not isinstance(self._storage, FileStorage):
                raise InvalidModelError(
                    f"The tensor '{tensor}' has its data in the file '{location}', but the model came from memory",
                    "Give the model's path instead",
                )
            path = external_path(self._storage.path, location)
            try:
                self._external[location] = FileStorage(path, len(self._external) < _FILES_KEPT_OPEN)
            except OSError as error:
                raise InvalidModelError(f"Cannot read the external data '{location}': {error.strerror}") from error
        return self._external[location]

    def _densified(self, sparse: pb.SparseTensorProto) -> Tensor:
        values, indices = self.read(sparse.values), self.read(sparse.indices).array()
        shape, size = tuple(sparse.dims), math.prod(sparse.dims)
        try:
            places = np.ravel_multi_index(tuple(indices.T), shape) if indices.ndim == 2 else indices
            valid = len(places) == values.size and np.all((places >= 0) & (places < size)) and min(shape) >= 0
        except (ValueError, TypeError):
            valid = False
        if not valid:
            raise InvalidModelError(f"The indices of the sparse tensor '{sparse.values.name}' do not fit its shape")
        order = np.argsort(places)
        places, numbers = places[order], values.read(0, values.size)[order]

        def compute(start: int, stop: int) -> Array:
            dense, inside = (
                np.zeros(stop - start, numbers.dtype),
                slice(*np.searchsorted(places, [start, stop])),
            )
            dense[places[inside] - start] = numbers[inside]
            return dense

        return LazyTensor(values.dtype, shape, (), size, compute)


def _strings(proto: pb.TensorProto, shape: tuple[int, ...]) -> Tensor:
    if len(proto.string_data) != math.prod(shape):
        raise InvalidModelError(
            f"The tensor '{proto.name}' has {len(proto.string_data)} strings, but the shape {shape}"
        )
    return ArrayTensor(np.array([text.decode(errors="replace") for text in proto.string_data], object).reshape(shape))


def _typed_data(proto: pb.TensorProto, dtype: DType) -> bytes:
    numbers = getattr(proto, _TYPED_FIELDS.get(dtype, "int32_data"))
    if dtype in _TYPED_FIELDS:
        return bytes(ArrayTensor(np.array(numbers), dtype).stored(0, len(numbers)))
    return np.array(numbers, np.int32).astype(f"<u{max(1, dtype.bits // 8)}").tobytes()


def _range(tensor: str, storage: Storage, offset: str, length: str) -> tuple[Storage, int, int]:
    if not all(text.isdecimal() and len(text) < 20 for text in (offset, length)):
        raise InvalidModelError(f"The tensor '{tensor}' has the invalid offset '{offset}' or length '{length}'")
    if (end := int(offset) + int(length)) > storage.size:
        name = storage.path.name if isinstance(storage, FileStorage) else "the model"
        raise InvalidModelError(
            f"The data of the tensor '{tensor}' ends at byte {end}, but '{name}' has only {storage.size} bytes",
            "The file is truncated: download or export it again",
        )
    return storage, int(offset), int(length)
