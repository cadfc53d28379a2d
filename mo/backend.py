"""ONNX's Backend interface: converts a model, and runs its IR on OpenVINO."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np
import onnx
from onnx import helper
from onnx.backend import base

from mo.api import convert_model
from mo.core.dtype import Array
from mo.core.errors import UsageError
from mo.ir_model import IRModel
from mo.runtime import Session, available_devices


class BackendRep(base.BackendRep):
    """`warnings` are those of the conversion."""

    def __init__(self, ir: IRModel, device: str, sequences: Collection[str]) -> None:
        self.warnings = ir.warnings
        self._session = Session(ir.xml, ir.weights, device)
        self._inputs, self._outputs = ([port.name for port in ports] for ports in (ir.inputs, ir.outputs))
        self._sequences = sequences
        self._labels = {output.name: output.labels for output in ir.interface.outputs}

    def run(self, inputs: Any, **kwargs: Any) -> tuple[Any, ...]:
        """`inputs` are arrays by name or in the model's order; the outputs can be indexed by name too."""
        if not isinstance(inputs, Mapping):
            listed = inputs if isinstance(inputs, list | tuple) else [inputs]
            if len(listed) != len(self._inputs):
                raise UsageError(f"The model has {len(self._inputs)} inputs, but {len(listed)} were given")
            inputs = dict(zip(self._inputs, listed))
        arrays = self._session.run({name: _as_array(value) for name, value in inputs.items()}, self._outputs)
        results: dict[str, Any] = {}
        for name, array in zip(self._outputs, arrays):
            if (whole := name.rpartition(".")[0]) in self._sequences:  # IR numbers the tensors of a sequence
                results.setdefault(whole, []).append(array)
            else:
                results[name] = _with_labels(array, self._labels[name]) if self._labels.get(name) else array
        outputs: tuple[Any, ...] = base.namedtupledict("Outputs", list(results))(*results.values())
        return outputs


def _with_labels(array: Array, labels: Sequence[int | str]) -> Any:
    """Indices stand for strings, and a table for maps."""
    if array.dtype.kind == "i":
        return np.array(labels, object)[array]
    return [dict(zip(labels, row)) for row in array.tolist()]


class Backend(base.Backend):
    """Keyword arguments are the options of `convert_model`."""

    @classmethod
    def prepare(cls, model: onnx.ModelProto, device: str = "CPU", **kwargs: Any) -> BackendRep:
        if not cls.supports_device(device):
            raise UsageError(f"OpenVINO has no device '{device}' here", f"It has: {', '.join(available_devices())}")
        sequences = {output.name for output in model.graph.output if output.type.HasField("sequence_type")}
        return BackendRep(convert_model(model, **kwargs), device.upper().replace(":", "."), sequences)

    @classmethod
    def run_model(cls, model: onnx.ModelProto, inputs: Any, device: str = "CPU", **kwargs: Any) -> tuple[Any, ...]:
        return cls.prepare(model, device, **kwargs).run(inputs)

    @classmethod
    def run_node(
        cls, node: onnx.NodeProto, inputs: Any, device: str = "CPU", outputs_info: Any = None, **kwargs: Any
    ) -> tuple[Any, ...]:
        """`opset_version` picks the opset of the node's domain; the default is the operator's newest."""
        named = inputs if isinstance(inputs, Mapping) else dict(zip(filter(None, node.input), inputs))
        feeds = {name: _as_array(value) for name, value in named.items()}
        declared = [
            helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(array.dtype), array.shape)
            for name, array in feeds.items()
        ]
        outputs = [helper.make_empty_tensor_value_info(name) for name in node.output if name]
        is_standard = onnx.defs.has(node.op_type, node.domain)
        newest = onnx.defs.get_schema(node.op_type, node.domain).since_version if is_standard else 1
        opset = helper.make_opsetid(node.domain, kwargs.pop("opset_version", newest))
        model = helper.make_model(helper.make_graph([node], "node", declared, outputs), opset_imports=[opset])
        return cls.run_model(model, feeds, device, **kwargs)

    @classmethod
    def supports_device(cls, device: str) -> bool:
        return device.upper().partition(":")[0] in {name.partition(".")[0] for name in available_devices()}


def _as_array(value: Any) -> Any:
    return onnx.numpy_helper.to_array(value) if isinstance(value, onnx.TensorProto) else np.asarray(value)


prepare = Backend.prepare
run_model = Backend.run_model
run_node = Backend.run_node
supports_device = Backend.supports_device
