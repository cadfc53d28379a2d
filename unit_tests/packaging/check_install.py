"""Installs mo into fresh environments, and converts from outside the checkout."""

import re
import shutil
import subprocess
import sys
import zipfile

import onnx
import pytest

from unit_tests.command import ROOT, Saved
from unit_tests.devices.cache import Unavailable
from unit_tests.devices.system import find_python
from unit_tests.support import normal, parse

# The first releases with wheels for 3.13 are newer than those declared.
OLDEST_ON = {"3.11": {}, "3.13": {"numpy": "2.1"}}
MODEL = """g (float[N,3,8,8] x) => (float[N,4,6,6] y) {
    c = Conv(x, w)
    g = com.microsoft.Gelu(c)
    y = MeanVarianceNormalization(g)
}"""


def run(*command, cwd=None):
    done = subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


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


def install_and_convert(python, folder, *requirements):
    run(python, "-m", "venv", folder / "env")
    run(folder / "env/bin/pip", "install", "--only-binary", "numpy,onnx", *requirements)
    (folder / "extensions").mkdir()
    (folder / "extensions/__init__.py").write_text("raise SystemExit('the user has a package of this name')")
    onnx.save(parse(MODEL, w=normal(4, 3, 3, 3)), folder / "m.onnx")
    flags = ["--mean_values", "[1,2,3]", "--report", "r.html"]
    run(folder / "env/bin/mo", "m.onnx", *flags, cwd=folder)
    run(folder / "env/bin/python", "-m", "mo", "m.onnx", "-o", "module", *flags, cwd=folder)
    run(sys.executable, ROOT / "mo.py", "m.onnx", "-o", "checkout", *flags, cwd=folder)
    run(folder / "env/bin/mo", "--list_ops", cwd=folder)
    assert "Gelu" in Saved(folder / "m.xml").ops
    for name in ("m.xml", "m.bin"):
        assert len({(folder / place / name).read_bytes() for place in (".", "module", "checkout")}) == 1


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
