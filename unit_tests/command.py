"""Runs the command line, and loads what it wrote."""

import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnx
import openvino
from defusedxml import ElementTree

from mo.cli.main import run
from unit_tests.support import EXACT, assert_written_as_read, core, normal, parse

ROOT = Path(__file__).parents[1]
PROGRAM = (sys.executable, str(ROOT / "mo.py"))


class Saved:
    """The files of a conversion, loaded into the runtime."""

    def __init__(self, xml, out="", err=""):
        self.xml, self.out, self.err = xml, out, err
        self.root = ElementTree.parse(xml).getroot()
        self.model = core().read_model(xml)
        assert_written_as_read(self.root, self.model)
        self.inputs = {port.any_name: str(port.partial_shape) for port in self.model.inputs}
        self.ops = [
            x.get("type") for x in self.root.iter("layer") if x.get("type") not in ("Const", "Parameter", "Result")
        ]
        self._compile()

    def _compile(self):
        self.request = core().compile_model(self.model, "CPU", EXACT).create_infer_request()

    def reshaped(self, **shapes):
        self.model.reshape(shapes)
        self._compile()
        return self

    def __call__(self, feeds=(), **named):
        """The runtime would convert an array of the wrong type, so each is set as a tensor."""
        feeds = dict(feeds, **named)
        assert sorted(feeds) == sorted(self.inputs)
        for name, array in feeds.items():
            self.request.set_tensor(name, openvino.Tensor(np.array(array, order="C")))
        self.request.infer()
        return [tensor.data.copy() for tensor in self.request.output_tensors]


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


class CommandLine:
    """Runs the command line in this process, in an empty folder."""

    def __init__(self, folder, capsys):
        self.folder, self._capsys = folder, capsys

    def run(self, *words):
        status = run(list(map(str, words)))
        return Outcome(status, *self._capsys.readouterr())

    def start(self, model, *flags):
        onnx.save(model, self.folder / "m.onnx")
        return self.run("--input_model", "m.onnx", *flags)

    def __call__(self, model, *flags):
        status, out, err = self.start(model, *flags)
        assert status == 0, err
        return Saved(self.folder / "m.xml", out, err)

    def refusal(self, model, *flags, status=1):
        before = set(self.folder.glob("*.xml"))
        outcome = self.start(model, *flags)
        assert outcome.status == status, outcome
        assert all(line.startswith(("[ ERROR ]  ", "[ WARNING ]  ")) for line in outcome.err.splitlines())
        assert "Internal error" not in outcome.err
        assert set(self.folder.glob("*.xml")) == before
        return outcome.err

    def load(self, xml):
        return Saved(self.folder / xml)


def run_program(*words, **settings):
    """The command line in a process of its own."""
    done = subprocess.run([*PROGRAM, *map(str, words)], capture_output=True, text=True, timeout=120, **settings)
    return Outcome(done.returncode, done.stdout, done.stderr)


def network(batch="N", width=4):
    """Four nodes, called first, squash, second and last."""
    text = f"""g (float[{batch},{width}] x) => (float[{batch},2] y) {{
        [first] a = MatMul(x, w)
        [squash] b = Tanh(a)
        [second] c = MatMul(b, v)
        [last] y = Neg(c)
    }}"""
    return parse(text, w=normal(width, 6), v=normal(6, 2))


def extension(path, source):
    Path(path).write_text(f"from mo.extend import *\n{source}\n")
    return path


WRONG_TANH = '@extractor("Tanh")\ndef tanh(x): return ops.sigmoid(x)'
