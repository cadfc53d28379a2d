"""Builds small models, converts them, and compares the IR with a reference."""

import re
from functools import cache, cached_property

import numpy as np
import onnx
import onnx.parser
import pytest
from defusedxml import ElementTree
from onnx import helper, numpy_helper

import mo

OTHER_OPSETS = {"com.microsoft": 1, "ai.onnx.ml": 5}
EXACT = {"INFERENCE_PRECISION_HINT": "f32", "DYNAMIC_QUANTIZATION_GROUP_SIZE": "0", "INFERENCE_NUM_THREADS": 1}


def normal(*shape, seed=0):
    """Different shapes or seeds give unrelated numbers."""
    return np.asarray(np.random.default_rng([seed, *shape]).standard_normal(shape), np.float32)


def positive(*shape, seed=0):
    return np.asarray(np.abs(normal(*shape, seed=seed + 1000)) + 0.5, np.float32)


def parse(text, opset=18, **weights):
    """A model from ONNX's text syntax; the keywords become initializers."""
    imports = {"": opset} | {domain: version for domain, version in OTHER_OPSETS.items() if domain in text}
    imports |= {domain: 1 for domain in re.findall(r"= *([a-z][\w.]*)\.[A-Z]", text) if domain not in imports}
    header = ", ".join(f'"{domain}": {version}' for domain, version in imports.items())
    model = onnx.parser.parse_model(f"<ir_version: 10, opset_import: [{header}]>\n{text}")
    model.graph.initializer.extend(numpy_helper.from_array(np.asarray(a), name) for name, a in weights.items())
    return model


def one_node(op, inputs, *, opset=18, outputs=1, constant=(), dynamic=False, domain="", **attributes):
    """A model of one node, and its feeds.

    `inputs` are arrays, or None for an omitted one. Those whose places are in `constant` become initializers.
    With `dynamic`, no size of the first input is declared.
    """
    names = ["" if array is None else f"x{place}" for place, array in enumerate(inputs)]
    given = {place: np.asarray(array) for place, array in enumerate(inputs) if array is not None}
    feeds = {names[place]: array for place, array in given.items() if place not in constant}
    declared = [
        helper.make_tensor_value_info(
            name,
            helper.np_dtype_to_tensor_dtype(array.dtype),
            [None] * array.ndim if dynamic and name == "x0" else array.shape,
        )
        for name, array in feeds.items()
    ]
    weights = [numpy_helper.from_array(array, names[place]) for place, array in given.items() if place in constant]
    results = [f"y{place}" for place in range(outputs)]
    node = helper.make_node(op, names, results, "node", domain=domain, **attributes)
    graph = helper.make_graph([node], "g", declared, [helper.make_empty_tensor_value_info(y) for y in results], weights)
    imports = [helper.make_opsetid("", opset)] + [helper.make_opsetid(domain, OTHER_OPSETS.get(domain, 1))] * bool(
        domain
    )
    return helper.make_model(graph, opset_imports=imports, ir_version=10), feeds


def run_onnxruntime(model, feeds):
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.log_severity_level, options.intra_op_num_threads = 4, 1
    return onnxruntime.InferenceSession(model.SerializeToString(), options).run(None, feeds)


def run_evaluator(model, feeds):
    """ONNX's own reference, for what onnxruntime lacks."""
    from onnx.reference import ReferenceEvaluator

    return ReferenceEvaluator(model).run(None, feeds)


def assert_same(found, expected, rtol=1e-4, atol=1e-5):
    assert len(found) == len(expected)
    for ours, theirs in zip(found, map(np.asarray, expected)):
        assert (ours.dtype, ours.shape) == (theirs.dtype, theirs.shape)
        if theirs.dtype.kind == "f":
            np.testing.assert_allclose(ours, theirs, rtol=rtol, atol=atol)
        else:
            np.testing.assert_array_equal(ours, theirs)


@cache
def core():
    import openvino

    return openvino.Core()


class Converted:
    """A model and its IR. Loading the IR also checks what was written against what the runtime reads."""

    def __init__(self, model, **options):
        self.source = model
        self.ir = mo.convert_model(model, **options)
        self.root = ElementTree.fromstring(self.ir.xml)

    def layers(self, type=None):
        return [layer for layer in self.root.iter("layer") if type in (None, layer.get("type"))]

    @property
    def compute_ops(self):
        types = (layer.get("type") for layer in self.layers())
        return [type for type in types if type not in ("Const", "Parameter", "Result")]

    @property
    def output_names(self):
        return [port.name for port in self.ir.outputs]

    def read(self):
        model = core().read_model(self.ir.xml.encode(), self.ir.weights)
        assert_written_as_read(self.root, model)
        return model

    @cached_property
    def request(self):
        """Only one, since with dynamic shapes a second can crash the runtime."""
        return core().compile_model(self.read(), "CPU", EXACT).create_infer_request()

    def run(self, feeds):
        import openvino

        for port in self.ir.inputs:
            self.request.set_tensor(port.name, openvino.Tensor(np.array(feeds[port.name], order="C")))
        self.request.start_async()  # on one thread, `infer` would hide an error
        self.request.wait()
        return [self.request.get_tensor(name).data.copy() for name in self.output_names]

    def assert_stops(self, feeds, cause="Reshape"):
        """On one thread, `infer` would hide the error."""
        request = core().compile_model(self.read(), "CPU", EXACT).create_infer_request()
        with pytest.raises(RuntimeError, match=cause):
            request.start_async(feeds)
            request.wait()

    def assert_rejects(self, feeds):
        """By an input's shape. The runtime reports that on one thread too, unless it copies the input."""
        with pytest.raises(RuntimeError, match="incompatible"):
            self.run(feeds)
        self.assert_stops(feeds, "incompatible|tensor size|Reshape")

    def sample_feeds(self, **sizes):
        """Seeded inputs; `sizes` gives the named dimensions, and any other unknown one is 3."""
        feeds = {}
        for seed, info in enumerate(self.source.graph.input):
            declared = info.type.tensor_type
            numbers = normal(*(d.dim_value or sizes.get(d.dim_param, 3) for d in declared.shape.dim), seed=100 + seed)
            dtype = helper.tensor_dtype_to_np_dtype(declared.elem_type)
            feeds[info.name] = np.asarray({"f": numbers, "b": numbers > 0}.get(dtype.kind, np.abs(numbers) * 2)).astype(
                dtype
            )
        return feeds

    def assert_matches_reference(self, feeds=None, *, reference=run_onnxruntime, rtol=1e-4, atol=1e-5, **sizes):
        feeds = self.sample_feeds(**sizes) | (feeds or {})
        found = self.run(feeds)
        assert_same(found, reference(self.source, feeds), rtol, atol)
        for port, array in zip(self.ir.outputs, found):
            assert all(size in (None, actual) for size, actual in zip(port.shape, array.shape, strict=True))
        return self


def convert(text, opset=18, options=None, **weights):
    return Converted(parse(text, opset, **weights), **(options or {}))


def check_node(op, inputs, *, reference=run_onnxruntime, rtol=1e-4, atol=1e-5, options=None, **node):
    """Convert a model of one node (see `one_node`), and compare its results with the reference."""
    model, feeds = one_node(op, inputs, **node)
    converted = Converted(model, **(options or {}))
    return converted.assert_matches_reference(feeds, reference=reference, rtol=rtol, atol=atol)


def assert_written_as_read(root, model):
    """The runtime ignores the ports that we write, and attributes that it does not know. So compare them."""
    operations = {operation.get_friendly_name(): operation for operation in model.get_ops()}
    for layer in root.find("layers"):
        kind, data = layer.get("type"), layer.find("data")
        if kind in ("Const", "Result"):
            continue
        operation = operations[layer.get("name")]
        if data is not None and kind not in ("Parameter", "ReadValue", "Assign"):
            hints = {"PrimitivesPriority"} if "primitives_priority_0" in operation.get_rt_info() else set()
            assert set(data.attrib) <= {*operation.get_attributes(), *hints}, f"{kind} has an unknown attribute"
        for port, output in zip(layer.findall("output/port"), operation.outputs(), strict=True):
            written, inferred = [int(dim.text) for dim in port.findall("dim")], output.get_partial_shape()
            complaint = f"{kind} {layer.get('name')}: wrote {written}, but the runtime infers {inferred}"
            precision = port.get("precision").lower().replace("fp", "f").replace("bool", "boolean")
            assert precision == output.get_element_type().to_string() or root.get("version") == "10", complaint
            assert inferred.rank.is_static, complaint
            assert len(written) == len(inferred), complaint
            for ours, theirs in zip(written, inferred):
                assert ours == -1 or theirs.is_dynamic or ours == theirs.get_length(), complaint
