"""Processes that write the same files, and those that are killed while they do."""

import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from operator import methodcaller

import pytest

from mo.back.write.files import write_together
from mo.core.errors import OutputError
from unit_tests.command import ROOT

NAMES = ("m.xml", "m.bin", "m.mapping")
KILLED_AT_A_RENAME = f"""
import itertools, signal, sys
from pathlib import Path
from mo.back.write.files import write_together

replace, renames = Path.replace, itertools.count()
Path.replace = lambda *paths: signal.raise_signal(9) if next(renames) == int(sys.argv[2]) else replace(*paths)
write_together({{Path(sys.argv[1], name): lambda file: file.write(b"killed") for name in {NAMES}}})
"""


def write(folder, data, names=NAMES):
    write_together({folder / name: methodcaller("write", data) for name in names})


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_writers_of_the_same_files_take_turns(tmp_path, monkeypatch):
    replace = type(tmp_path).replace
    monkeypatch.setattr(type(tmp_path), "replace", lambda *paths: (os.sched_yield(), replace(*paths)))
    with ThreadPoolExecutor(8) as threads:
        for _ in range(20):
            list(threads.map(lambda n: write(tmp_path, bytes([n])), range(8)))
            assert contents(tmp_path) == dict.fromkeys(NAMES, (tmp_path / "m.xml").read_bytes())


def test_two_models_may_share_one_file(tmp_path, monkeypatch):
    replace = type(tmp_path).replace
    monkeypatch.setattr(type(tmp_path), "replace", lambda *paths: (os.sched_yield(), replace(*paths)))
    with ThreadPoolExecutor(8) as threads:
        list(threads.map(lambda n: write(tmp_path, b"data", [f"{n % 8}.xml", "metadata.yaml"]), range(160)))
    assert contents(tmp_path) == dict.fromkeys([*(f"{n}.xml" for n in range(8)), "metadata.yaml"], b"data")


@pytest.mark.parametrize("rename", range(5))
def test_the_next_run_clears_up_after_a_killed_one(tmp_path, rename):
    write(tmp_path, b"earlier", NAMES[:2])
    killed = subprocess.run([sys.executable, "-c", KILLED_AT_A_RENAME, tmp_path, str(rename)], cwd=ROOT)
    assert killed.returncode == -signal.SIGKILL

    def fail(file):
        raise OSError(28, "No space left on device")

    with pytest.raises(OutputError, match="No space"):
        write_together({tmp_path / name: fail for name in NAMES})
    assert contents(tmp_path) == dict.fromkeys(NAMES[:2], b"earlier")


def test_a_name_may_be_as_long_as_the_system_allows(tmp_path):
    write(tmp_path, b"data", [name := "m" * 251 + ".xml"])
    assert contents(tmp_path) == {name: b"data"}
