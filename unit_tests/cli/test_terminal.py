import contextlib
import os
import subprocess

import onnx
import pytest

from unit_tests.command import PROGRAM, extension, network, run_program

SLOW = 'import time\n@extractor("Neg")\ndef neg(x):\n    time.sleep(1.5)\n    return -x'


def on_a_terminal(*words):
    pty, termios = pytest.importorskip("pty"), pytest.importorskip("termios")
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 100))
    shown = b""
    with subprocess.Popen([*PROGRAM, *words], stdout=terminal, stderr=terminal):
        os.close(terminal)
        with contextlib.suppress(OSError):  # how Linux tells that the other side has closed
            while chunk := os.read(screen, 4096):
                shown += chunk
    os.close(screen)
    return shown.decode()


def test_a_long_conversion_shows_a_bar_and_a_summary(cli):
    onnx.save(network(), "m.onnx")
    shown = on_a_terminal("m.onnx", "--extensions", extension("e.py", SLOW))
    assert "% |" in shown
    for line in ("Inputs:  x f32[?,4]", "Outputs: y f32[?,2]", "Graph:   4 nodes -> ", "Size:    "):
        assert line in shown


def test_a_pipe_gets_no_control_codes(cli):
    model = network()
    model.graph.output[0].name = model.graph.node[-1].output[0] = "y\t\x7f"
    onnx.save(model, "m.onnx")
    status, out, err = run_program("m.onnx", "--progress")
    assert (status, err) == (0, "")
    assert "100.00% done" in out
    assert out.replace("\n", "").isprintable()
