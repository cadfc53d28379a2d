import gc
import io
import logging
import os
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import networkx as nx
import numpy as np
import onnx
import pytest

import mo
from mo import pipeline
from mo.front.onnx.extractor import onnx_op_extractor, onnx_op_extractors
from mo.front.onnx.loader import SourceNode, protobuf2nx
from mo.graph.graph import Node
from unit_tests.command import WRONG_TANH, extension, network
from unit_tests.support import Converted, normal, parse


def test_every_kind_of_source_gives_the_same_ir(tmp_path):
    model, path = network(width=2000), tmp_path / "m.onnx"
    path.write_bytes(data := model.SerializeToString())
    with path.open("rb") as file:
        results = [mo.convert_model(source) for source in (model, data, io.BytesIO(data), file, path, str(path))]
    assert len({(ir.xml, ir.weights) for ir in results}) == 1
    assert model.SerializeToString() == data


def test_the_saved_files_hold_the_xml_and_the_weights(tmp_path):
    ir = mo.convert_model(network())
    ir.save(tmp_path / "new" / "m.xml")
    assert (tmp_path / "new" / "m.xml").read_text("utf-8") == ir.xml
    assert (tmp_path / "new" / "m.bin").read_bytes() == ir.weights
    assert (ir.inputs, ir.outputs) == ([("x", "f32", (None, 4))], [("y", "f32", (None, 2))])


def test_names_order_and_types_are_the_models_own():
    text = """g (int64[2] unused, float[2] x) => (float[2] z, float[2] y, float[2] x, float[2] k) {
        y = Abs(x)  z = Identity(y)
    }"""
    model = parse(text, k=normal(2))
    model.graph.output[0].name = model.graph.node[1].output[0] = odd = 'a,b <&"> é'
    converted = Converted(model).assert_matches_reference()
    assert [(port.name, port.type) for port in converted.ir.inputs] == [("unused", "i64"), ("x", "f32")]
    assert converted.output_names == [odd, "y", "x", "k"]


def test_an_error_is_raised_and_nothing_is_printed(capfd):
    with pytest.raises(mo.ConversionError, match="Did you mean 'batch'") as caught:
        mo.convert_model(network(), bacth=1)
    assert caught.value.kind == "usage"
    mo.convert_model(network(width=2000), compress_to_fp16=True, progress=True, silent=False, log_level="DEBUG")
    assert capfd.readouterr() == ("", "")


def test_no_global_state_changes(tmp_path):
    def state():
        settings = dict(os.environ), list(sys.path), list(warnings.filters), np.geterr(), logging.root.handlers[:]
        return *settings, gc.isenabled(), dict(onnx_op_extractors), mo.convert_model(network()).xml

    before = state()
    assert "Sigmoid" in mo.convert_model(network(), extensions=extension(tmp_path / "e.py", WRONG_TANH)).xml
    assert state() == before


def test_threads_do_not_meet(tmp_path):
    wrong = extension(tmp_path / "e.py", WRONG_TANH)

    def convert(n):
        return mo.convert_model(network(), batch=n + 1, extensions=[wrong] * (n % 2)).xml

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(8) as threads:
            assert list(threads.map(convert, range(32))) == list(map(convert, range(32)))
    finally:
        sys.setswitchinterval(interval)


def test_a_source_that_changes_before_saving_is_noticed(cli):
    onnx.save(network(width=2000), "m.onnx")
    ir = mo.convert_model("m.onnx")
    Path("m.onnx").write_bytes(b"")
    with pytest.raises(mo.ConversionError, match="changed"):
        ir.save("m.xml")


def test_a_node_is_extracted_through_the_dictionary():
    graph = protobuf2nx(parse("g (float16[2] x) => (float16[2] y) { y = LeakyRelu<alpha=0.5>(x) }"))
    supported, fields = onnx_op_extractor(graph.producers["y"], onnx_op_extractors)
    assert supported
    assert fields.items() >= {"kind": "op", "name": "y", "op": "LeakyRelu", "precision": "FP16", "alpha": 0.5}.items()


def test_the_source_graph_is_a_whole_networkx_graph():
    graph = protobuf2nx(network())
    order = [node.name for node in nx.topological_sort(graph.copy()) if node.op not in ("Const", "Placeholder")]
    assert order == ["first", "squash", "second", "last"]
    first = graph.producers["a"]
    assert {node.name for node in graph.reverse().successors(first)} == {"x", "w"}
    assert list(graph.subgraph([graph.producers["w"], first]).edges) == [(graph.producers["w"], first, 1)]


def test_the_graph_is_dumped_after_each_pass(tmp_path):
    text = (
        "g (float[N,2] x) => (float[N,2] y) { [same] a = Mul(x, one)  [p] b = Neg(a)  [q] c = Neg(b)  y = Add(c, k) }"
    )
    mo.convert_model(parse(text, one=np.float32(1), k=np.float32([1, 2])), dump_passes=tmp_path / "dump")
    dumps = {path.name: path.read_text() for path in sorted((tmp_path / "dump").iterdir())}
    assert [name[3:-4] for name in dumps] == ["lower", *(step.name for step in pipeline.PASSES)]
    assert "%1: f32[N,2] = Negative(%0)  # 'p'\n" in dumps["00-lower.txt"]
    assert "Negative" not in dumps["03-simplify.txt"]
    assert "= Add(%0, f32[2]{1.0, 2.0})" in dumps["03-simplify.txt"]


def test_a_conversion_leaves_no_erased_nodes_for_the_collector():
    def nodes():
        return sum(isinstance(item, Node | SourceNode) for item in gc.get_objects())

    chain = "".join(f"n{i} = Neg(x{i})  x{i + 1} = Neg(n{i})  " for i in range(200))
    model = parse(f"g (float[N] x0) => (float[N] y) {{ {chain} y = Abs(x200) }}")
    gc.collect()
    gc.disable()
    try:
        before = nodes()
        mo.convert_model(model)
        assert nodes() - before < 10
    finally:
        gc.enable()
