"""A stand-in for the sender of telemetry notes whether OpenVINO imported it."""

import os
import subprocess
import sys

import onnx

from unit_tests.command import ROOT, network, run_program

RUN_IN_PROCESS = """
import os, sys, numpy, onnx, mo.backend
before = dict(os.environ)
mo.backend.prepare(onnx.load("m.onnx")).run([numpy.ones((1, 4), "f4")])
assert "openvino" in sys.modules and "openvino_telemetry" not in sys.modules
assert os.environ.get("OPENVINO_TELEMETRY_OPTOUT") == before.get("OPENVINO_TELEMETRY_OPTOUT")
"""


def test_the_sender_is_never_imported(cli):
    (sender := cli.folder / "site/openvino_telemetry.py").parent.mkdir()
    sender.write_text(f"open({str(cli.folder / 'imported')!r}, 'w').close()\nraise ImportError")
    env = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, (sender.parent, ROOT)))}
    del env["OPENVINO_TELEMETRY_OPTOUT"]
    onnx.save(network(), "m.onnx")
    assert run_program("m.onnx", "--verify", env=env).status == 0
    subprocess.run([sys.executable, "-c", RUN_IN_PROCESS], env=env, check=True)
    assert not (cli.folder / "imported").exists()
    subprocess.run([sys.executable, "-c", "import openvino"], env=env, check=True)
    assert (cli.folder / "imported").exists()
