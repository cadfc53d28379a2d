import os
from pathlib import Path

import pytest

from mo.jobs.job_file import read_jobs
from unit_tests.command import run_program


@pytest.fixture
def read(tmp_path):
    def read(text, **overrides):
        (tmp_path / "jobs.toml").write_bytes(text.encode())
        return read_jobs(tmp_path / "jobs.toml", overrides)

    return read


def test_a_job_outranks_the_flags_and_those_the_defaults(read):
    text = (
        "[defaults]\nbatch = 2\nscale = 5\n[[job]]\ninput_model = 'a.onnx'\n[[job]]\ninput_model = 'b.onnx'\nbatch = 4"
    )
    assert [(task.options.batch, task.options.scale) for task in read(text, batch="3")] == [(3, 5), (4, 5)]


def test_paths_and_globs_are_relative_to_the_file(read, tmp_path):
    for name in ("b", "a"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "model.onnx").touch()
    tasks = read("[[job]]\ninput_model = '**/*.onnx'\noutput_dir = 'ir/{folder}'\nverify = '{folder}/in.npz'")
    assert [task.xml for task in tasks] == [tmp_path / "ir" / name / "model.xml" for name in "ab"]
    assert tasks[0].checks.verify == tmp_path / "a" / "in.npz"


def test_a_file_as_windows_saves_it_means_the_same(read):
    clean = read("[[job]]\ninput_model = 'sub/a.onnx'\ncompress_to_fp16 = true")
    typed = read("\ufeff[[Job]]\r\nInput-Model = 'sub\\a.onnx '\r\ncompress_to_FP16 = 'True'\r\n")
    assert clean[0][:4] == typed[0][:4]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[[job]]\ninput_model = 'a.onnx'\nbacth = 1", "'bacth' is not known. Did you mean 'batch'?"),
        ("[defaults]\nscael = 1\n[[job]]\ninput_model = 'a.onnx'", "'scael' in [defaults]"),
        ("[[job]]\ninput_model = 'a.onnx'\n[[job]]\ninput_model = 'sub/a.onnx'", "would both write"),
        ("[[job]]\ninput_model = 'a.onnx'\n[[job]]\ninput_model = 'sub/A.onnx'", "ignores letter case"),
        ("[[job]]\ninput_model = 'a.onnx'\n[[job]]\nbatch = 1", "Job 2 of 'jobs.toml': It has no input_model"),
        ("[[job]]\ninput_model = 'a.onnx'\nbatch = 0", "--batch"),
        ("[[job]]\ninput_model = 3", "is not a path"),
        ("[[jobs]]\ninput_model = 'a.onnx'", "Did you mean 'job'?"),
        ("[[job]]\ninput_model = a.onnx", "not valid TOML"),
        ("", "needs a [[job]] table"),
    ],
)
def test_a_faulty_file_is_refused_before_any_job_starts(cli, text, cause):
    Path("jobs.toml").write_text(text)
    status, _, err = cli.run("--jobs", "jobs.toml")
    assert status == 2
    assert cause in err
    assert [path.name for path in Path().iterdir()] == ["jobs.toml"]


def test_a_name_that_the_locale_cannot_spell_is_refused(cli):
    Path("jobs.toml").write_text("[[job]]\ninput_model = 'café.onnx'", "utf-8")
    status, _, err = run_program("--jobs", "jobs.toml", env=os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0"})
    assert (status, "Set PYTHONUTF8=1" in err) == (2, True)
