"""The script that runs inside a toolchain's Python: one JSON request a line in, one answer out.

It must run on Python 3.9 with nothing but numpy and any OpenVINO from 2021.4 on.
"""

from __future__ import annotations

import base64
import importlib
import importlib.util
import io
import json
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

Message = dict[str, Any]

# Sets answers apart from what the plugins print.
MARK = "@worker@"


def send(**message: Any) -> None:
    sys.stdout.write(f"\n{MARK}{json.dumps(message)}\n")
    sys.stdout.flush()


def feed_for(names: set[str], feeds: Message) -> Message:
    for name in sorted(names & feeds.keys()):
        return dict(feeds[name])
    raise ValueError(f"no feed for the input named {sorted(names)}")


def encoded(array: Any) -> str:
    return base64.b64encode(array.tobytes()).decode()


class Runtime:
    """OpenVINO 2022.1 and later."""

    def __init__(self) -> None:
        openvino = importlib.import_module("openvino")
        self.api = openvino if hasattr(openvino, "Core") else importlib.import_module("openvino.runtime")
        self.core = self.api.Core()

    def version(self, device: str) -> str:
        if device == "GPU" and not self.core.get_property(device, "AVAILABLE_DEVICES"):
            raise RuntimeError("the GPU plugin finds no OpenCL device")
        self.core.get_versions(device)
        return str(self.api.get_version())

    def load(self, xml: str, device: str, config: Message) -> Any:
        model = self.core.read_model(xml)
        send(stage="compile")
        return self.core.compile_model(model, device, config)

    def compile(self, xml: str, device: str, config: Message) -> int:
        blob = io.BytesIO()
        self.load(xml, device, config).export_model(blob)
        return len(blob.getvalue())

    def run(self, xml: str, device: str, config: Message, series: list[Message]) -> Message:
        request = self.load(xml, device, config).create_infer_request()
        send(stage="infer")
        for feeds in series:
            for index, port in enumerate(request.model_inputs):
                request.set_input_tensor(index, self.to_tensor(feed_for(port.get_names(), feeds), port))
            request.start_async()  # on one thread, `infer` would hide an error, and meet it again in each later model
            request.wait()
        return {
            name: self.from_tensor(request.get_output_tensor(index))
            for index, port in enumerate(request.model_outputs)
            for name in port.get_names()
        }

    def to_tensor(self, feed: Message, port: Any) -> Any:
        element_type = port.get_element_type()
        if feed["type"] != element_type.get_type_name():
            raise TypeError(f"input {port.get_any_name()} is {element_type.get_type_name()}, not {feed['type']}")
        if feed["type"] == "string":
            return self.api.Tensor(np.array(feed["data"], str).reshape(feed["shape"]))
        tensor = self.api.Tensor(element_type, self.api.Shape(feed["shape"]))
        if feed["data"]:
            tensor.data.reshape(-1).view("u1")[:] = np.frombuffer(base64.b64decode(feed["data"]), "u1")
        return tensor

    def from_tensor(self, tensor: Any) -> Message:
        found = {"type": tensor.element_type.get_type_name(), "shape": list(tensor.shape)}
        if found["type"] == "string":
            return {**found, "data": tensor.str_data.ravel().tolist()}
        return {**found, "data": encoded(tensor.data) if tensor.size else ""}


class InferenceEngine:
    """OpenVINO 2021.4, which knows inputs and outputs by layer name and picks their types itself."""

    def __init__(self) -> None:
        self.api = importlib.import_module("openvino.inference_engine")
        self.core = self.api.IECore()

    def version(self, device: str) -> str:
        self.core.get_versions(device)
        return str(self.api.get_version())

    def load(self, core: Any, xml: str, device: str, config: Message) -> Any:
        weights = Path(xml).with_suffix(".bin")
        network = core.read_network(xml, str(weights) if weights.exists() else "")
        send(stage="compile")
        return core.load_network(network, device, config)

    def compile(self, xml: str, device: str, config: Message) -> int:
        """Loading fails for lack of a stick, but only after the blob has reached the model cache."""
        with tempfile.TemporaryDirectory() as cache:
            core = self.api.IECore()
            core.set_config({"CACHE_DIR": cache}, "")
            try:
                self.load(core, xml, device, config)
            except RuntimeError as error:
                if "Can not create infer request" not in str(error):
                    raise
            for entry in Path(cache).glob("*.blob"):
                _header, blob = entry.read_bytes().split(b"\n", 1)
                return len(blob)
        raise RuntimeError("the compiler wrote no blob")

    def run(self, xml: str, device: str, config: Message, series: list[Message]) -> Message:
        network = self.load(self.core, xml, device, config)
        send(stage="infer")
        request = network.requests[0]
        for feeds in series:
            for name, blob in request.input_blobs.items():
                feed, shape = feed_for({name}, feeds), list(blob.tensor_desc.dims)
                if feed["shape"] != shape:
                    raise ValueError(f"input {name} has shape {shape}, not {feed['shape']}")
                values = np.frombuffer(base64.b64decode(feed["data"]), self.dtype_of(feed["type"]))
                blob.buffer[...] = values.reshape(blob.buffer.shape)
            request.infer()
        return {name: self.from_blob(blob) for name, blob in request.output_blobs.items()}

    @staticmethod
    def dtype_of(element_type: str) -> str:
        if element_type == "boolean":
            return "bool"
        return f"{element_type[0]}{int(element_type[1:]) // 8}"

    @staticmethod
    def from_blob(blob: Any) -> Message:
        element_type = blob.tensor_desc.precision.lower().replace("fp", "f").replace("bool", "boolean")
        return {"type": element_type, "shape": list(blob.tensor_desc.dims), "data": encoded(blob.buffer)}


def main() -> None:
    runtime = Runtime() if importlib.util.find_spec("openvino._pyopenvino") else InferenceEngine()
    for line in sys.stdin:
        request = json.loads(line)
        try:
            send(result=getattr(runtime, request.pop("action"))(**request))
        except Exception as error:
            send(error=f"{type(error).__name__}: {error}".strip())


if __name__ == "__main__":
    main()
