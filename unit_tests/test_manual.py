"""Runs the manual's examples. A block that starts with a file's name in a comment is saved as that file."""

import re
import shlex
import shutil
from importlib.util import find_spec
from pathlib import Path

import pytest

from mo.cli.arguments import build_parser
from unit_tests.command import ROOT
from unit_tests.language.decoders import write_export

PAGES = {page.name: page for page in (ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md")))}
BUILDS_ON = {"ci.md": ["jobs.md"]}


def blocks(name):
    return re.findall(r"(?ms)^```(\w+)\n(.*?)^```", PAGES[name].read_text("utf-8"))


def commands(text):
    return re.findall(r"(?m)^(?: *- run: )?(?:mo|python mo\.py) (.*)", text.replace("\\\n", ""))


@pytest.mark.parametrize("name", [name for name in PAGES if blocks(name)])
def test_the_examples_run(cli, name):
    run_examples(cli, name)


def run_examples(cli, name):
    """Those that need GenAI, which pins another OpenVINO, run in `make test-genai`."""
    shutil.copytree(ROOT / "examples", "examples")
    shutil.copy("examples/tiny_cnn.onnx", "model.onnx")
    write_export("smollm")
    scope = {}
    for language, text in (block for page in (*BUILDS_ON.get(name, ()), name) for block in blocks(page)):
        if re.search("--tokenizer|openvino_genai", text) and not find_spec("openvino_genai"):
            continue
        if file := re.match(r"# (\S+\.(py|toml))\n", text):
            Path(file[1]).parent.mkdir(exist_ok=True)
            Path(file[1]).write_text(text)
        elif language == "python":
            exec(text, scope)
        elif language in ("sh", "yaml"):
            for command in commands(text):
                outcome = cli.run(*shlex.split(command, comments=True))
                assert outcome.status == 0, f"mo {command}\n{outcome.err}"


@pytest.mark.parametrize("name", PAGES)
def test_links_and_make_targets_exist(name):
    text, makefile = PAGES[name].read_text("utf-8"), (ROOT / "Makefile").read_text()
    for link in re.findall(r"\]\((?!https?:)([\w./-]+\.\w+)(?:#[\w-]+)?\)", text):
        assert (PAGES[name].parent / link).exists(), link
    for target in re.findall(r"(?m)(?:^|`)make ([a-z-]+)", text):
        assert f"\n{target}:" in makefile


def test_every_flag_is_in_the_manual():
    manual = "".join(page.read_text("utf-8") for page in PAGES.values())
    flags = set(re.findall(r"--\w+", build_parser().format_help()))
    assert flags - set(re.findall(r"--\w+", manual)) == set()
