import json
from pathlib import Path

import onnx
import pytest
from defusedxml import ElementTree

from unit_tests.command import network
from unit_tests.support import normal, parse

UNSUPPORTED = "g (float[2] x) => (float[2] y) { [one] a = acme.Warp(x)  [two] y = acme.Warp(a) }"


def report():
    return json.loads(Path("r.json").read_text())


def test_a_conversion_is_described(cli):
    text = "g (float[N,4] x) => (float[N,2] y) { a = MatMul(x, w)  y = Mul(a, s) }"
    cli(parse(text, w=normal(4, 2), s=normal(2)), "--report", "r.json", "--dims", "N=1..8")
    record = report()
    assert (record["format_version"], record["status"], record["errors"]) == (1, "ok", [])
    assert record["options"]["dims"] == "N=1..8"
    assert record["inputs"] == [{"name": "x", "type": "f32", "shape": [None, 4]}]
    assert record["operations"] == {"before": {"MatMul": 1, "Mul": 1}, "after": {"MatMul": 1}}
    assert sum(record["rules"].values()) == 1
    assert record["sizes"] == {kind: Path(f"m.{kind}").stat().st_size for kind in ("onnx", "xml", "bin")}
    assert {"load", "write", "total"} < record["times"].keys()


def test_a_failure_is_reported_with_its_nodes(cli):
    cli.refusal(parse(UNSUPPORTED), "--report", "r.json")
    (error,) = report()["errors"]
    assert (report()["status"], error["kind"]) == ("failed", "unsupported")
    assert [node["name"] for node in error["nodes"]] == ["one", "two"]


@pytest.mark.parametrize("flags", [["--batch", "many"], ["--bach_size", "1"]])
def test_wrong_usage_is_reported(cli, flags):
    cli.refusal(network(), "--report", "r.json", *flags, status=2)
    assert [error["kind"] for error in report()["errors"]] == ["usage"]


def test_a_report_never_replaces_the_ir(cli):
    before = cli(network()).xml.read_bytes()
    assert "would replace" in cli.refusal(network(), "--report", "m.xml", status=2)
    assert Path("m.xml").read_bytes() == before


def test_junit_keeps_names_as_text(cli):
    model = parse(UNSUPPORTED)
    model.graph.node[0].name = "<a>&\x01"
    assert cli.start(model, "--report", "junit.xml").status == 1
    assert "'<a>&?'" in ElementTree.parse("junit.xml").find("testsuite/testcase/error").text


def test_inspect_describes_the_model_and_writes_nothing(cli):
    status, out, _ = cli.start(parse(UNSUPPORTED), "--inspect")
    assert status == 0
    for line in ("Opsets: ai.onnx 18, acme 1", "  x f32[2]", "       2 acme.Warp", "Unsupported for", "'one'"):
        assert line in out
    assert [path.name for path in Path().iterdir()] == ["m.onnx"]


def test_inspect_answers_for_the_target(cli):
    onnx.save(network(), "m.onnx")
    assert "Converts for" in cli.run("m.onnx", "--inspect").out
    assert "--dims" in cli.run("m.onnx", "--inspect", "--target_device", "VPU").out
