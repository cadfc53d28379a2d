"""Graphs built straight from operations, so that a check of legalizing does not depend on any extractor."""

import io
from pathlib import Path

import numpy as np

from mo.back.compress.fp16 import compress_to_fp16
from mo.back.legalize import legalize
from mo.back.write.bin_writer import write_bin
from mo.back.write.layout import BinLayout
from mo.back.write.naming import pin_interface
from mo.back.write.xml_writer import xml_lines
from mo.core import dim as dims
from mo.core.dtype import of_numpy
from mo.core.shape import TensorType
from mo.graph.builder import building
from mo.graph.check import check
from mo.graph.context import Context
from mo.graph.graph import Graph
from mo.graph.node import Value
from mo.options.conversion import parse_options
from mo.targets.target import DEVICES
from unit_tests.support import EXACT, core


def options_for(target):
    """`target` is a device or a release."""
    return {"target_device" if target in DEVICES else "target_runtime": target}


class Built:
    """The IR of `function` for a target. Its inputs x0, x1... have the types of `arrays`; its outputs are y0, y1..."""

    def __init__(self, function, arrays, target="current", dynamic=False, **options):
        self.feeds = {f"x{place}": np.asarray(array) for place, array in enumerate(arrays)}
        self.context = Context(parse_options(options_for(target) | options))
        self.graph = graph = Graph(self.context)
        with building(graph) as builder:
            results = function(*(builder.parameter(_type_of(x, dynamic), name) for name, x in self.feeds.items()))
            for place, value in enumerate([results] if isinstance(results, Value) else results):
                builder.result(value, f"y{place}")
        graph.erase_dead()
        legalize(graph, ())
        check(graph)
        if self.context.stores_fp16:
            compress_to_fp16(graph)
        pin_interface(graph)
        layout = BinLayout(
            x.tensor for part in graph.graphs() for node in part.nodes() for x in node.outputs if x.tensor
        )
        self.xml = "".join(xml_lines(graph, layout, "g", {}))
        with io.BytesIO() as buffer:
            write_bin(layout, buffer)
            self.weights = buffer.getvalue()

    def save(self, folder):
        Path(folder, "g.bin").write_bytes(self.weights)
        (xml := Path(folder, "g.xml")).write_text(self.xml)
        return xml

    def run(self):
        """The outputs by name, on the current CPU runtime."""
        import openvino

        request = core().compile_model(core().read_model(self.xml.encode(), self.weights), "CPU", EXACT)
        request = request.create_infer_request()
        for name, array in self.feeds.items():
            shown = request.get_tensor(name).element_type.to_dtype()  # IR v10 changes some types
            request.set_tensor(name, openvino.Tensor(np.array(array, shown, order="C")))
        request.infer()
        names = (result.attrs["name"] for result in self.graph.results)
        return {name: request.get_tensor(name).data.copy() for name in names}


def _type_of(array, dynamic):
    return TensorType(of_numpy(array.dtype), tuple(dims.unknown() if dynamic else size for size in array.shape))


def assert_close(found, expected, tolerance=1e-5):
    """Outputs by name. Types are not compared, as IR v10 reports its own."""
    assert isinstance(found, dict), found
    for name, wanted in expected.items():
        assert found[name].shape == wanted.shape
        slack = tolerance if wanted.dtype.kind == "f" else 0
        np.testing.assert_allclose(found[name].astype(float), wanted.astype(float), 10 * slack, slack, err_msg=name)
