"""Runs IR on OpenVINO, for the backend and for verification. Converting never imports this."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np

from mo.core.dtype import BY_NAME, Array
from mo.core.errors import UsageError
from mo.core.telemetry import without_telemetry

# By default the CPU may compute in bf16, and quantize the activations that meet compressed weights.
_EXACT = {"INFERENCE_PRECISION_HINT": "f32", "DYNAMIC_QUANTIZATION_GROUP_SIZE": "0"}
_EXACT_CACHE = {"KV_CACHE_PRECISION": "f32"}


@cache
def _openvino() -> tuple[Any, Any]:
    try:
        with without_telemetry():
            import openvino
    except ModuleNotFoundError as error:
        raise UsageError("Running IR needs OpenVINO", "Install the extra: pip install '.[verify]'") from error
    return openvino, openvino.Core()


def available_devices() -> list[str]:
    return list(_openvino()[1].available_devices)


class Session:
    """A compiled model. It keeps to one request: with dynamic shapes, a second can crash the CPU plugin."""

    def __init__(
        self,
        xml: str | os.PathLike[str],
        weights: bytes | None = None,
        device: str = "CPU",
        inner_tensors: Sequence[str] = (),
        exact: bool = True,
    ) -> None:
        """`xml` is the text, with its `weights`, or else the path of a saved model.

        Unless `exact`, the runtime gets no settings, as in most applications.
        """
        core = _openvino()[1]
        model = core.read_model(xml) if weights is None else core.read_model(str(xml).encode(), weights)
        outputs = {name for port in model.outputs for name in port.get_names()}
        model.add_outputs([name for name in inner_tensors if name not in outputs])
        settings = _EXACT | (_EXACT_CACHE if device == "CPU" else {}) if exact else {}
        self._request = core.compile_model(model, device, settings).create_infer_request()

    def reset(self) -> None:
        """Forget the state that earlier runs left."""
        self._request.reset_state()

    def run(self, feeds: Mapping[str, Array], outputs: Sequence[str]) -> list[Array]:
        openvino = _openvino()[0]
        for port in self._request.model_inputs:
            if (name := next((name for name in port.get_names() if name in feeds), None)) is None:
                raise UsageError(f"No value is given for the input '{port.any_name}'")
            tensor = openvino.Tensor(port.get_element_type(), openvino.Shape(feeds[name].shape))
            if port.get_element_type() == openvino.Type.string:
                tensor = openvino.Tensor(feeds[name].astype(str))
            elif feeds[name].size:
                _bytes(tensor)[:] = BY_NAME[tensor.element_type.to_string()].encode(feeds[name])
            self._request.set_tensor(port, tensor)
        self._request.start_async()  # on one thread, `infer` would hide every error
        self._request.wait()
        return [_as_array(self._request.get_tensor(name)) for name in outputs]


def _bytes(tensor: Any) -> Array:
    octets: Array = tensor.data.reshape(-1).view(np.uint8)
    return octets


def _as_array(tensor: Any) -> Array:
    """With the NumPy type that onnx uses for it."""
    dtype = BY_NAME[tensor.element_type.to_string()]
    values = dtype.decode(_bytes(tensor).tobytes() if tensor.size else b"", tensor.size)
    if dtype.is_packed and dtype.is_integer:
        import ml_dtypes

        return values.astype(getattr(ml_dtypes, f"{'' if dtype.is_signed else 'u'}int{dtype.bits}")).reshape(
            tensor.shape
        )
    return values.reshape(tuple(tensor.shape)).copy()
