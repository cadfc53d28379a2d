from pathlib import Path

import onnx
import openvino
import pytest

from unit_tests.support import parse

PAIR = "g (float[2,3] a, float[2,3] b) => (float[2,3] sum, float[2,3] gap) { sum = Add(a, b)  gap = Sub(a, b) }"


@pytest.fixture
def earlier(cli):
    cli(parse(PAIR))
    return ["--compare_with", "m.xml"]


def test_other_layers_are_listed_but_pass(cli, earlier):
    out = cli(parse(PAIR.replace("Sub", "Mul")), *earlier).out
    assert "  Multiply: 0 -> 1\n  Subtract: 1 -> 0\n[ SUCCESS ] The interface is unchanged." in out


@pytest.mark.parametrize(
    ("flags", "change"),
    [
        (["--input", "b,a"], "The order of the inputs was a, b, and is b, a"),
        (["--output", "gap,sum"], "The order of the outputs was sum, gap, and is gap, sum"),
        (["--output", "sum"], "The output 'gap' is gone"),
        (["--input", "a{u8},b"], "The input 'a' was f32[2,3], and is u8[2,3]"),
        (["--input", "a[1..4,3],b[1..4,3]"], "The input 'a' was f32[2,3], and is f32[1..4,3]"),
    ],
)
def test_a_changed_interface_fails(cli, earlier, flags, change):
    status, out, _ = cli.start(parse(PAIR), *earlier, *flags)
    assert status == 3
    assert change in out


def test_ir_of_version_10_is_read(cli):
    assert cli.start(parse(PAIR), "--target_runtime", "2021.4").status == 0
    assert "IR version: 10 -> 11" in cli(parse(PAIR), "--compare_with", "m.xml").out


def test_the_ir_of_openvino_itself_is_read(cli):
    onnx.save(parse(PAIR), "m.onnx")
    openvino.save_model(openvino.Core().read_model("m.onnx"), "theirs.xml")
    assert "The interface is unchanged" in cli(parse(PAIR), "--compare_with", "theirs.xml").out


@pytest.mark.parametrize(
    "text", ["", "<html/>", '<net version="7"/>', '<!DOCTYPE net [<!ENTITY a "b">]><net version="11">&a;</net>']
)
def test_what_is_no_ir_is_refused(cli, text):
    Path("old.xml").write_text(text)
    assert "version 10 or 11" in cli.refusal(parse(PAIR), "--compare_with", "old.xml")
