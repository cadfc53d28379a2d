"""ONNX's element types and declared shapes, in our terms."""

from __future__ import annotations

from collections.abc import Sequence

from mo.core import dtype as dtypes
from mo.core.dtype import DType
from mo.core.errors import InvalidModelError, UnsupportedError
from mo.front.onnx.read.schema import pb

_DTYPES = {
    "FLOAT": dtypes.f32, "DOUBLE": dtypes.f64, "FLOAT16": dtypes.f16, "BFLOAT16": dtypes.bf16,
    "FLOAT8E4M3FN": dtypes.f8e4m3, "FLOAT8E5M2": dtypes.f8e5m2, "FLOAT8E8M0": dtypes.f8e8m0,
    "FLOAT4E2M1": dtypes.f4e2m1, "BOOL": dtypes.boolean, "STRING": dtypes.string,
    "INT64": dtypes.i64, "INT32": dtypes.i32, "INT16": dtypes.i16, "INT8": dtypes.i8, "INT4": dtypes.i4,
    "UINT64": dtypes.u64, "UINT32": dtypes.u32, "UINT16": dtypes.u16, "UINT8": dtypes.u8,
    "UINT4": dtypes.u4, "UINT2": dtypes.u2, "INT2": dtypes.i2,
}  # fmt: skip
_NAMES = {code: name for name, code in pb.TensorProto.DataType.items()}
DTYPE_OF_CODE = {code: _DTYPES[name] for code, name in _NAMES.items() if name in _DTYPES}
CODE_OF_DTYPE = {dtype: code for code, dtype in DTYPE_OF_CODE.items()}


def dtype_of(element_type: int | str) -> DType:
    """From a TensorProto.DataType, or its name."""
    if isinstance(element_type, int) and element_type in DTYPE_OF_CODE:  # once for each tensor
        return DTYPE_OF_CODE[element_type]
    name = element_type.upper() if isinstance(element_type, str) else _NAMES.get(element_type, "UNDEFINED")
    if name in _DTYPES:
        return _DTYPES[name]
    if name == "UNDEFINED" or name not in _NAMES.values():
        raise InvalidModelError(f"{element_type!r} is not an element type of ONNX")
    raise UnsupportedError(f"The element type {name} is not supported")


def declared_sizes(declared: pb.TypeProto | None) -> list[int | str] | None:
    """Each size as a number or a name ('?' if it has none); None unless a tensor's shape is declared."""
    if declared is None or not declared.tensor_type.HasField("shape"):
        return None
    return [
        dim.dim_value if dim.HasField("dim_value") and dim.dim_value >= 0 else str(dim.dim_param) or "?"
        for dim in declared.tensor_type.shape.dim
    ]


def no_strings(outputs: Sequence[str] = (), *ranks_and_types: tuple[int, str]) -> UnsupportedError:
    """`outputs` are those of the node that would make the strings, or read them."""
    inputs = [
        f"{name}[{','.join('?' * rank)}]{{{type}}}" for name, (rank, type) in zip(outputs, ranks_and_types) if name
    ]
    cut = f"--input '{','.join(inputs)}'" if inputs else "--input or --output"
    return UnsupportedError(
        "IR can look strings up among fixed ones, but cannot make or parse them",
        f"Handle that text in the application, and cut it off the model with {cut}",
    )
