"""Arrays to and from the worker's JSON. ONNX's raw data has the same packing as an IR tensor."""

import base64
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto, numpy_helper

from .worker import Message

_ONNX_TYPES = {
    "boolean": TensorProto.BOOL,
    "f64": TensorProto.DOUBLE,
    "f32": TensorProto.FLOAT,
    "f16": TensorProto.FLOAT16,
    "bf16": TensorProto.BFLOAT16,
    "f8e4m3": TensorProto.FLOAT8E4M3FN,
    "f8e5m2": TensorProto.FLOAT8E5M2,
    "f8e8m0": TensorProto.FLOAT8E8M0,
    "f4e2m1": TensorProto.FLOAT4E2M1,
    **{f"i{bits}": getattr(TensorProto, f"INT{bits}") for bits in (4, 8, 16, 32, 64)},
    **{f"u{bits}": getattr(TensorProto, f"UINT{bits}") for bits in (2, 4, 8, 16, 32, 64)},
}
IR_TYPES = {onnx_type: name for name, onnx_type in _ONNX_TYPES.items()}


def encode(array: NDArray[Any]) -> Message:
    if array.dtype.kind in "OU":
        return {"type": "string", "shape": array.shape, "data": array.astype(str).ravel().tolist()}
    tensor = numpy_helper.from_array(array)
    data = base64.b64encode(tensor.raw_data).decode()
    return {"type": IR_TYPES[tensor.data_type], "shape": array.shape, "data": data}


def decode(message: Message) -> NDArray[Any]:
    if message["type"] == "string":
        return np.array(message["data"], object).reshape(message["shape"])
    data = base64.b64decode(message["data"])
    tensor = TensorProto(data_type=_ONNX_TYPES[message["type"]], dims=message["shape"], raw_data=data)
    return numpy_helper.to_array(tensor)
