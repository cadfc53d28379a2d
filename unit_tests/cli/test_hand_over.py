"""What a deployment needs beside the layers: metadata, labels, the outputs' names, and where to cut."""

import json
import shlex
from pathlib import Path

import numpy as np
import onnx
import pytest
import yaml

import mo
from unit_tests.command import network
from unit_tests.support import assert_same, normal, parse, run_onnxruntime

NAMES = {0: "person", 1: 'it\'s: "a" #cat', 2: "no", 3: "猫"}
TEXTS = {"version": "1.10", "note": "a: b\n- <c> & \x85", "on": "yes", "call": "[print(1)]", "path": "[a\\b]"}


def described(shape="1,3,8,8"):
    model = parse(f"g (float[{shape}] x) => (y) {{ y = Conv(x, w) }}", w=normal(2, 3, 1, 1))
    data = {"stride": 32, "batch": 1, "imgsz": [8, 8], "names": NAMES, "args": {"dynamic": "H" in shape, "eps": 1e-05}}
    onnx.helper.set_model_props(model, {key: str(value) for key, value in data.items()} | TEXTS)
    return model, data | TEXTS


def written(name="metadata.yaml"):
    return yaml.safe_load(Path(name).read_text("utf-8"))


def test_the_metadata_file_has_typed_data_and_keeps_text(cli):
    model, data = described()
    cli(model, "--metadata_file", "metadata.yaml", "--rt_info", "framework/task=pose", "--report", "r.json")
    assert written() == data | {"task": "pose"}
    assert Path(json.loads(Path("r.json").read_text())["files"]["metadata"]).name == "metadata.yaml"
    mo.convert_model(model, metadata_file="m.json").save("ir/model.xml")
    assert json.loads(Path("ir/m.json").read_text("utf-8")) == json.loads(json.dumps(data))


def test_the_metadata_file_tells_the_sizes_of_the_ir(cli):
    cli(described("N,3,H,W")[0], "--metadata_file", "metadata.yaml", "--input_shape", "[2,3,16,32]")
    assert (written()["imgsz"], written()["batch"], written()["args"]["dynamic"]) == ([16, 32], 2, False)


def test_rt_info_is_read_by_the_runtime(cli):
    items = ["model_info/labels=cat,dog <&>", "model_info.model_type = YOLO", 'a key="x,y=z"']
    info = cli(described()[0], *(word for item in items for word in ("--rt_info", item))).model.get_rt_info
    paths = (["model_info", "labels"], ["model_info", "model_type"], ["a key"], ["framework", "stride"])
    assert [info(path).astype(str) for path in paths] == ["cat,dog <&>", "YOLO", "x,y=z", "32"]


def test_a_job_file_gives_tables(cli):
    onnx.save(described()[0], "m.onnx")
    Path("jobs.toml").write_text(
        """[[job]]
        input_model = "m.onnx"
        metadata_file = "metadata.yaml"
        output = {y = "scores"}
        frame_size = [20, 30]
        resize = "crop"
        batch = -1
        rt_info = {model_info = {labels = ["cat", "dog"], iou_threshold = 0.5}}"""
    )
    assert cli.run("--jobs", "jobs.toml", "--workers", "1").status == 0
    ir = cli.load("m.xml")
    assert (ir.inputs, ir.model.output().any_name) == ({"x": "[?,3,20,30]"}, "scores")
    assert ir.model.get_rt_info(["model_info", "labels"]).astype(str) == "cat dog"
    assert written()["stride"] == 32


@pytest.mark.parametrize(
    ("flags", "status", "words"),
    [
        ("--rt_info labels", 2, "KEY=VALUE"),
        ("--rt_info a=1,b=2", 2, "Repeat the flag"),
        ("--rt_info a=1 --rt_info a/b=2", 2, "twice"),
        ("--rt_info a<b/c=1", 2, "cannot be a key"),
        ("--rt_info framework=1", 1, "a group"),
        ("--metadata_file ../m.yaml", 2, "only a name"),
        ("--metadata_file m.bin", 2, ".yaml"),
        ("--metadata_file r.json --report r.json", 2, "would replace"),
        ("--output y->x", 1, "is called 'x'"),
        ("--output y:z", 1, "write 'y->z'"),
        ("--output y->", 1, "lacks a name"),
        ("--output b->z,y->z", 1, "is called 'z'"),
    ],
)
def test_what_is_unclear_is_refused(cli, flags, status, words):
    assert words in cli.refusal(network(), *flags.split(), status=status)


@pytest.mark.parametrize("runtime", ["current", "2021.4"])
def test_outputs_are_renamed(cli, runtime):
    ir = cli(network(2), "--output", "last -> 'a,b', squash=y", "--target_runtime", runtime)
    assert [port.get_names() & {"a,b", "y"} for port in ir.model.outputs] == [{"a,b"}, {"y"}]
    x = normal(2, 4)
    assert_same(ir(x=x), [*run_onnxruntime(network(), {"x": x}), np.tanh(x @ normal(4, 6))])


def test_renamed_outputs_are_verified(verify_in_process):
    result = mo.verify(network(), output={"y": "b", "b": "y", "x": "copy"})
    assert result.ok
    assert [output.tensor for output in result.runs[0].outputs] == ["b", "y", "copy"]


def test_inspect_shows_metadata_and_cuts_that_convert(cli):
    text = """g (float[1,3,2,2] x) => (kept) {
        c = Conv(x, w)  raw = Relu(c)  rows = Reshape(raw, flat)  decoded = Mul(rows, rows)
        b, scores = Split <axis = 1> (decoded, parts)  boxes = Transpose <perm = [0,2,1]> (b)
        kept = NonMaxSuppression(boxes, scores, most)
    }"""
    model = parse(text, w=normal(6, 3, 1, 1), flat=[1, 6, 4], parts=[4, 2], most=[3])
    onnx.helper.set_model_props(model, {"task": "detect\n\x1b"})
    lines = cli.start(model, "--inspect").out.splitlines()
    assert "  task: detect\\n\\x1b" in lines
    cuts = [shlex.split(line) for line in lines if "--output" in line]
    assert cuts == [["--output", "decoded"], ["--output", "raw"]]
    assert "NonMaxSuppression" not in cli(model, *cuts[0]).ops
