"""What a conversion in a fresh process imports, and how much memory it takes."""

import json
import subprocess
import sys

import numpy as np
import onnx
import pytest

from unit_tests.command import ROOT
from unit_tests.support import normal, parse

TINY = ROOT / "examples" / "tiny_cnn.onnx"


def after_running(arguments, expression):
    script = f"""
import json, sys, tracemalloc
from mo.__main__ import main
sys.argv[1:] = {[str(argument) for argument in arguments]!r}
tracemalloc.start()
try:
    main()
except SystemExit as end:
    assert not end.code
print(json.dumps({expression}))
"""
    output = subprocess.run([sys.executable, "-c", script], cwd=ROOT, check=True, capture_output=True, text=True)
    return json.loads(output.stdout.splitlines()[-1])


def test_a_plain_conversion_imports_nothing_heavy(tmp_path):
    modules = after_running(["--input_model", TINY, "--output_dir", tmp_path], "list(sys.modules)")
    assert not {"onnx", "ml_dtypes", "openvino", "onnxruntime", "jinja2", "tqdm", "networkx.algorithms"} & set(modules)
    assert "mo.front.onnx.extractors.convolution" in modules
    unneeded = (
        "extractors.resize",
        "extractors.text",
        "onnx.qlinear",
        "concurrent.futures",
        "legalize.rules",
        "control.sequences",
    )
    assert not [name for name in modules if name.endswith(unneeded)]


def test_an_extension_still_gets_the_whole_of_networkx(tmp_path):
    length = "len(__import__('networkx').shortest_path(__import__('networkx').path_graph(4), 0, 3))"
    assert after_running(["--input_model", TINY, "--output_dir", tmp_path], length) == 4


def test_a_module_that_was_put_off_is_whole_when_it_is_used(tmp_path):
    uses = (
        "'NDArray' in dir(__import__('numpy.typing').typing) and __import__('numpy.typing').typing.NDArray is not list",
        "__import__('pickle').loads(__import__('numpy').ones(2).dumps()).sum() == 2",
        "(lambda found: exec('from ctypes import *', found) or 'CDLL' in found)({})",
        "__import__('textwrap').dedent(' a') == 'a'",
        "'ir_version' in str(__import__('onnx').ModelProto(ir_version=3))",
    )
    assert after_running(
        ["--input_model", TINY, "--output_dir", tmp_path], f"[bool(x) for x in ({','.join(uses)})]"
    ) == [True] * len(uses)


@pytest.mark.parametrize("half", [False, True])
def test_weights_are_never_held_whole(tmp_path, half):
    weight, scale = np.tile(normal(128, 4096), (32, 1)), normal(4096)
    model = parse("g (float[1,4096] x) => (float[1,4096] y) { p = MatMul(x, w)  y = Mul(p, s) }", w=weight, s=scale)
    onnx.save(model, tmp_path / "m.onnx")
    arguments = ["--input_model", tmp_path / "m.onnx", "--output_dir", tmp_path, f"--compress_to_fp16={half}"]
    assert after_running(arguments, "tracemalloc.get_traced_memory()[1]") < weight.nbytes / 2
    assert (tmp_path / "m.bin").read_bytes() == (weight * scale).astype("e" if half else "f").tobytes()
