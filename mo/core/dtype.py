"""The element types of IR, and how their values are stored."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np

Array: TypeAlias = np.ndarray[Any, np.dtype[Any]]


class DType:
    """An element type. There is one instance of each, so compare with `is`."""

    def __init__(self, name: str, precision: str, kind: str, bits: int, numpy_name: str) -> None:
        self.name = name
        self.precision = precision  # the spelling on an XML port
        self.bits = bits
        self.is_float = kind == "f"
        self.is_integer = kind in "iu"
        self.is_signed = kind in "fi"
        self.is_packed = bits < 8
        self.is_native = not self.is_packed and "float" not in numpy_name[1:] and "_" not in numpy_name
        self._numpy_name = numpy_name

    @cached_property
    def numpy(self) -> np.dtype[Any]:
        """What an array of these values is held in; packed integers take a byte each."""
        if self.is_float and not self.is_native:
            import ml_dtypes  # slow to import, and few models need it

            scalar: type[np.generic] = getattr(ml_dtypes, self._numpy_name)
            return np.dtype(scalar)
        return np.dtype(self._numpy_name)

    @property
    def limits(self) -> tuple[float, float]:
        """The least and the greatest finite value."""
        if self.is_float:
            if self.is_native:
                info = np.finfo(self.numpy)
            else:
                import ml_dtypes

                info = ml_dtypes.finfo(self.numpy)  # type: ignore[no-untyped-call]
            return float(info.min), float(info.max)
        if self.is_signed:
            return -(1 << self.bits - 1), (1 << self.bits - 1) - 1
        return 0, (1 << self.bits) - 1 if self.is_integer else 1

    def nbytes(self, count: int) -> int:
        return (count * self.bits + 7) // 8

    def decode(self, data: bytes | bytearray | memoryview, count: int) -> Array:
        """The first `count` stored values."""
        if not self.is_packed:
            return np.frombuffer(data, self.numpy, count)
        # Each value goes to the top of a byte, so that the shift back extends its sign.
        spare = 8 - self.bits
        shifts = np.arange(spare, -1, -self.bits, dtype=np.uint8)
        raised = (np.frombuffer(data, np.uint8)[:, None] << shifts).reshape(-1)[:count]
        return (raised.view(np.int8 if self.is_integer and self.is_signed else np.uint8) >> spare).view(self.numpy)

    def encode(self, values: Array) -> memoryview:
        """The stored form of `values`: packed types fill each byte from its low end."""
        octets = np.ascontiguousarray(values, self.numpy).reshape(-1).view(np.uint8)
        if self.is_packed:
            per_byte = 8 // self.bits
            codes = np.pad(octets & (1 << self.bits) - 1, (0, -len(octets) % per_byte))
            octets = codes[::per_byte].copy()
            for place in range(1, per_byte):
                octets |= codes[place::per_byte] << place * self.bits
        return octets.data

    def __repr__(self) -> str:
        return self.name

    def __reduce__(self) -> str:
        return self.name


boolean = DType("boolean", "BOOL", "b", 8, "bool")
f64 = DType("f64", "FP64", "f", 64, "float64")
f32 = DType("f32", "FP32", "f", 32, "float32")
f16 = DType("f16", "FP16", "f", 16, "float16")
bf16 = DType("bf16", "BF16", "f", 16, "bfloat16")
f8e4m3 = DType("f8e4m3", "F8E4M3", "f", 8, "float8_e4m3fn")
f8e5m2 = DType("f8e5m2", "F8E5M2", "f", 8, "float8_e5m2")
f8e8m0 = DType("f8e8m0", "F8E8M0", "f", 8, "float8_e8m0fnu")
f4e2m1 = DType("f4e2m1", "F4E2M1", "f", 4, "float4_e2m1fn")
i64 = DType("i64", "I64", "i", 64, "int64")
i32 = DType("i32", "I32", "i", 32, "int32")
i16 = DType("i16", "I16", "i", 16, "int16")
i8 = DType("i8", "I8", "i", 8, "int8")
i4 = DType("i4", "I4", "i", 4, "int8")
i2 = DType("i2", "I2", "i", 2, "int8")  # ONNX has it and IR does not: such weights are written as u2
u64 = DType("u64", "U64", "u", 64, "uint64")
u32 = DType("u32", "U32", "u", 32, "uint32")
u16 = DType("u16", "U16", "u", 16, "uint16")
u8 = DType("u8", "U8", "u", 8, "uint8")
u4 = DType("u4", "U4", "u", 4, "uint8")
u2 = DType("u2", "U2", "u", 2, "uint8")
string = DType("string", "STRING", "s", 64, "object")  # in IR only as an input

BY_NAME = {dtype.name: dtype for dtype in list(globals().values()) if isinstance(dtype, DType)}
_BY_NUMPY_NAME = {dtype._numpy_name: dtype for dtype in reversed(BY_NAME.values())}
_BY_NATIVE = {dtype.numpy: dtype for dtype in BY_NAME.values() if dtype.is_native}


def of_numpy(numpy_type: np.dtype[Any]) -> DType:
    return _BY_NATIVE.get(numpy_type) or _BY_NUMPY_NAME[numpy_type.name]


def names(dtypes: Iterable[DType]) -> str:
    return " and ".join(dict.fromkeys(dtype.name for dtype in dtypes))
