"""Installs mo into fresh environments, and converts from outside the checkout."""

import compileall
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import zipfile

import onnx
import pytest

from unit_tests.command import ROOT, Saved
from unit_tests.devices.cache import Unavailable
from unit_tests.devices.system import find_python
from unit_tests.support import normal, parse

# The first releases with wheels for 3.13 are newer than those declared.
OLDEST_ON = {"3.11": {}, "3.13": {"numpy": "2.1"}}
BARE_MO = (sys.executable, "-S", "-m", "mo")  # or this environment's editable install would supply what is missing
MODEL = """g (float[N,3,8,8] x) => (float[N,4,6,6] y) {
    c = Conv(x, w)
    g = com.microsoft.Gelu(c)
    y = MeanVarianceNormalization(g)
}"""


def run(*command, cwd=None, status=0, **variables):
    env = os.environ | {name: str(value) for name, value in variables.items()}
    done = subprocess.run(list(map(str, command)), cwd=cwd, env=env, capture_output=True, text=True)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout + done.stderr


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The working tree as a repository of its own, without what git ignores."""
    folder = tmp_path_factory.mktemp("repository")
    for name in ("mo", "extensions"):
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("mo.py", "pyproject.toml", "requirements_onnx.txt", "README.md", ".gitignore"):
        shutil.copy(ROOT / name, folder)
    run("git", "init", folder)
    run("git", "add", ".", cwd=folder)
    run("git", "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "-m", "test", cwd=folder)
    return folder


@pytest.fixture(scope="module")
def wheel(repository):
    run(sys.executable, "-m", "build", repository)
    (path,) = (repository / "dist").glob("*.whl")
    return path


def install(python, folder, *requirements):
    run(python, "-m", "venv", folder / "env")
    run(folder / "env/bin/pip", "install", "--only-binary", "numpy,onnx", *requirements)
    return folder / "env/bin"


def assert_converts_as_the_checkout(program, folder, **variables):
    onnx.save(parse(MODEL, w=normal(4, 3, 3, 3)), folder / "m.onnx")
    (folder / "jobs.toml").write_text("[[job]]\ninput_model = 'm.onnx'\noutput_dir = 'job'")
    flags = ["--mean_values", "[1,2,3]", "--report", "r.html"]
    run(*program, "m.onnx", *flags, cwd=folder, **variables)
    run(*program, "--jobs", "jobs.toml", *flags, cwd=folder, **variables)
    run(sys.executable, ROOT / "mo.py", "m.onnx", "-o", "checkout", *flags, cwd=folder)
    assert "| QLinearAdd | com.microsoft |" in run(*program, "--list_ops", cwd=folder, **variables)
    assert "Gelu" in Saved(folder / "m.xml").ops
    for name in ("m.xml", "m.bin"):
        assert len({(folder / place / name).read_bytes() for place in (".", "job", "checkout")}) == 1


def install_and_convert(python, folder, *requirements):
    programs = install(python, folder, *requirements)
    (folder / "extensions").mkdir()
    (folder / "extensions/__init__.py").write_text("raise SystemExit('the user has a package of this name')")
    assert_converts_as_the_checkout([programs / "mo"], folder)
    run(programs / "python", "-m", "mo", "m.onnx", cwd=folder)


def with_dependencies(place):
    return os.pathsep.join([str(place), sysconfig.get_path("platlib")])


@pytest.fixture
def unpacked(wheel, tmp_path):
    shutil.unpack_archive(wheel, tmp_path / "site", "zip")
    return tmp_path / "site"


def test_the_wheel_holds_one_typed_package(wheel):
    names = zipfile.ZipFile(wheel).namelist()
    assert {name.split("/")[0] for name in names if ".dist-info/" not in name} == {"mo"}
    assert {"mo/py.typed", "mo/bundled/middle/norms.py", "mo/report/templates/base.html"} < set(names)


def test_an_install_from_git_converts(repository, tmp_path):
    install_and_convert(sys.executable, tmp_path, f"git+{repository.as_uri()}")


@pytest.mark.parametrize("version", OLDEST_ON)
def test_the_wheel_converts_with_the_oldest_dependencies(wheel, tmp_path, version):
    try:
        python = find_python(version)
    except Unavailable as reason:
        pytest.skip(str(reason))
    declared = dict(re.findall(r"(?m)^(\S+)>=(\S+)", (ROOT / "requirements_onnx.txt").read_text()))
    pins = [f"{name}=={release}" for name, release in (declared | OLDEST_ON[version]).items()]
    install_and_convert(python, tmp_path, wheel, *pins)


def test_bytecode_alone_converts(unpacked, tmp_path):
    assert compileall.compile_dir(unpacked, quiet=1, legacy=True, optimize=2)
    for source in list(unpacked.rglob("*.py")):
        source.unlink()
    assert_converts_as_the_checkout(BARE_MO, tmp_path, PYTHONPATH=with_dependencies(unpacked))


def test_a_zip_file_converts(wheel, tmp_path):
    assert_converts_as_the_checkout(BARE_MO, tmp_path, PYTHONPATH=with_dependencies(wheel))


@pytest.mark.parametrize("missing", ["bundled", "bundled/middle", "bundled/middle/norms.py", "bundled/front"])
def test_an_incomplete_installation_is_an_error(unpacked, tmp_path, missing):
    (unpacked / "mo" / missing).rename(tmp_path / "away")
    onnx.save(parse(MODEL, w=normal(4, 3, 3, 3)), tmp_path / "m.onnx")
    printed = run(*BARE_MO, "m.onnx", cwd=tmp_path, status=1, PYTHONPATH=with_dependencies(unpacked))
    assert ("is incomplete" in printed, "Traceback" in printed, (tmp_path / "m.xml").exists()) == (True, False, False)


def test_a_program_frozen_by_pyinstaller_converts_and_verifies(wheel, tmp_path):
    programs = install(sys.executable, tmp_path, f"{wheel}[verify]", "pyinstaller")
    (tmp_path / "program.py").write_text("from mo.__main__ import main\nmain()")
    run(programs / "pyinstaller", "--collect-all", "openvino", "program.py", cwd=tmp_path)
    shutil.rmtree(tmp_path / "env")
    assert_converts_as_the_checkout([frozen := tmp_path / "dist/program/program"], tmp_path)
    run(frozen, "m.onnx", "--verify", cwd=tmp_path)
