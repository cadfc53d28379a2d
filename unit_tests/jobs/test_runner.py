import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import onnx
import pytest
from defusedxml import ElementTree

import mo
from unit_tests.command import ROOT, WRONG_TANH, extension, network, run_program


def jobs(*tables):
    Path("jobs.toml").write_text("".join(f"[[job]]\n{table}\n" for table in tables))
    return "jobs.toml"


def job(name, extra=""):
    return f"input_model = 'm.onnx'\nmodel_name = '{name}'\n{extra}"


@pytest.fixture(autouse=True)
def model(cli):
    onnx.save(network(width=300), "m.onnx", save_as_external_data=True, location="m.data")


def test_failures_and_crashes_do_not_stop_the_rest(cli):
    extension("crash.py", "import os\nos._exit(9)")
    extension("wrong.py", WRONG_TANH)
    file = jobs(
        job("crashes", "extensions = 'crash.py'"),
        "input_model = 'gone.onnx'",
        job("differs", "extensions = 'wrong.py'\nverify = true"),
        job("fine"),
    )
    status, out, err = run_program("--jobs", file, "--workers", "1", "--report", "r.json", "--report", "junit.xml")
    assert status == 1
    assert [line.split()[:2] for line in out.splitlines()[:5]] == [
        ["Job", "Status"],
        ["crashes", "failed"],
        ["gone", "failed"],
        ["differs", "mismatch"],
        ["fine", "ok"],
    ]
    assert "crashes: The worker crashed" in err
    assert "Traceback" not in err
    assert json.loads(Path("r.json").read_text())["counts"] == {"ok": 1, "failed": 2, "mismatch": 1, "skipped": 0}
    cases = ElementTree.parse("junit.xml").iter("testcase")
    assert [case[0].tag if len(case) else None for case in cases] == ["error", "error", "failure", None]
    assert cli.load("fine.xml").inputs == {"x": "[?,300]"}


def test_jobs_run_side_by_side_and_share_their_workers(cli):
    """Each worker notes its process, and waits for the other to show up."""
    source = """import os, pathlib, time
pathlib.Path(f"{os.getpid()}.pid").touch()
for _ in range(600):
    if len(list(pathlib.Path().glob("*.pid"))) < 2:
        time.sleep(0.1)
"""
    extension("e.py", source + WRONG_TANH)
    file = jobs(*(job(name, "extensions = 'e.py'") for name in "abcde"))
    assert run_program("--jobs", file, "--workers", "2").status == 0
    assert len(list(Path().glob("*.pid"))) == 2


def is_skipped(**options):
    with ThreadPoolExecutor(1) as executor:
        (record,) = mo.run_jobs("jobs.toml", executor, **options)["jobs"]
    assert record["status"] == "ok"
    return record["skipped"]


def flip_the_last_bit(name):
    data = Path(name).read_bytes()
    Path(name).write_bytes(data[:-1] + bytes([data[-1] ^ 1]))


CHANGES = {
    "model": lambda _: onnx.save(network(), "m.onnx"),
    "external data": lambda _: flip_the_last_bit("m.data"),
    "options": lambda _: jobs(job("a", "extensions = 'e.py'\nbatch = 2")),
    "extension": lambda _: extension("e.py", WRONG_TANH.replace("sigmoid", "relu")),
    "weights written": lambda _: flip_the_last_bit("a.bin"),
    "missing output": lambda _: Path("a.xml").unlink(),
    "version": lambda monkeypatch: monkeypatch.setattr(mo, "__version__", "99"),
    "damaged stamp": lambda _: Path(".a.mo.json").write_text("[]"),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_job_is_skipped_until_something_changes(change, monkeypatch):
    jobs(job("a", f"extensions = '{extension('e.py', WRONG_TANH)}'"))
    assert [is_skipped(), is_skipped()] == [False, True]
    CHANGES[change](monkeypatch)
    assert [is_skipped(), is_skipped()] == [False, True]


def test_new_times_alone_change_nothing_but_force_does():
    jobs(job("a"))
    is_skipped()
    Path("m.onnx").touch()
    assert [is_skipped(), is_skipped(force=True)] == [True, False]


def test_a_job_is_redone_when_mos_own_code_changes(cli):
    for name in ("mo", "extensions"):
        shutil.copytree(ROOT / name, Path("copy", name), ignore=shutil.ignore_patterns("__pycache__"))

    def run():
        command = [sys.executable, "-m", "mo", "--jobs", jobs(job("a")), "--report", "r.json"]
        subprocess.run(command, env=os.environ | {"PYTHONPATH": "copy"}, check=True, capture_output=True)
        return json.loads(Path("r.json").read_text())["counts"]["skipped"]

    assert [run(), run()] == [0, 1]
    with Path("copy/extensions/middle/norms.py").open("a") as file:
        file.write("# another commit of the same version\n")
    assert run() == 0


def test_jobs_spread_over_a_dask_cluster(cli):
    from distributed import LocalCluster

    file = jobs(job("a"), job("b", "batch = 2"), "input_model = 'gone.onnx'")
    with LocalCluster(n_workers=1, threads_per_worker=2, host="127.0.0.1", dashboard_address=None) as cluster:
        status, out, _ = run_program("--jobs", file, "--scheduler", cluster.scheduler_address)
    assert status == 1
    assert "2 ok, 1 failed" in out
    assert cli.load("b.xml").inputs == {"x": "[2,300]"}
