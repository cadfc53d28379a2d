"""Files that are no models, and runs that do not finish."""

import pickle
import signal
import subprocess
import zipfile
from pathlib import Path

import onnx
import pytest

from unit_tests.command import PROGRAM, network, run_program
from unit_tests.support import parse


def checkpoint(path):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("archive/data.pkl", pickle.dumps({}))


FOREIGN = {
    "Git LFS": lambda path: path.write_text("version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 9\n"),
    "web page": lambda path: path.write_text("\n<!DOCTYPE html><html></html>"),
    "checkpoint": checkpoint,
    "truncated": lambda path: path.write_bytes(network(width=999).SerializeToString()[:9000]),
    "is empty": Path.touch,
    "Did you mean 'model2.onnx'": lambda path: path.with_stem("model2").touch(),
}


@pytest.mark.parametrize("name", FOREIGN)
def test_a_file_is_called_what_it_is(cli, name):
    FOREIGN[name](Path("model.onnx"))
    status, _, err = cli.run("model.onnx")
    assert (status, len(err.splitlines())) == (1, 1)
    assert name in err


def test_all_that_is_unsupported_is_named_in_one_run(cli):
    text = """g (float[1,1,2,2] x) => (float[?] y) {
        [one] a = acme.Warp(x)
        [two] b = DepthToSpace<blocksize=1, mode="RDC">(a)
        [three] y = Relu<slope=1.0>(b)
    }"""
    lines = cli.refusal(parse(text)).splitlines()
    assert len(lines) == 3
    for line, cause, node in zip(lines, ("Warp version 1 is not", "'RDC'", "'slope'"), ("one", "two", "three")):
        assert cause in line
        assert f"'{node}'" in line


def contents():
    return {path.name: path.read_bytes() for path in Path("ir").iterdir()}


@pytest.fixture
def earlier(cli):
    cli.start(network(), "-o", "ir")
    onnx.save(network(width=10_000), "m.onnx")
    return contents()


def test_a_full_disk_leaves_the_earlier_files_whole(earlier):
    resource = pytest.importorskip("resource")

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))

    status, _, err = run_program("m.onnx", "-o", "ir", preexec_fn=limit)
    assert (status, contents()) == (1, earlier)
    assert "Cannot write" in err


def test_a_signal_while_writing_leaves_the_earlier_files_whole(earlier):
    Path("e.py").write_text(
        "import signal\n"
        "from mo import ir_model\n"
        "from mo.extend import extractor\n"
        "ir_model.mapping_lines = lambda *_: signal.raise_signal(signal.SIGTERM)\n"
        "@extractor('Unused')\n"
        "def unused(x): return x\n"
    )
    done = subprocess.run([*PROGRAM, "m.onnx", "-o", "ir", "--extensions", "e.py"], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (-signal.SIGTERM, "[ ERROR ]  Stopped by SIGTERM.\n")
    assert contents() == earlier


@pytest.mark.parametrize("failing", range(6))
def test_an_xml_never_stands_beside_the_bin_of_another_run(cli, earlier, monkeypatch, failing):
    replace, renames = Path.replace, []

    def watched(source, target):
        now = contents()
        assert "m.xml" not in now or (now["m.xml"] == earlier["m.xml"]) == (now["m.bin"] == earlier["m.bin"])
        renames.append(source)
        if len(renames) == failing + 1:
            raise OSError(5, "Input/output error")
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", watched)
    status, _, err = cli.run("m.onnx", "-o", "ir")
    assert (status, contents()) == (1, earlier)
    assert "Input/output error" in err
