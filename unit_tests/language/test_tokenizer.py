"""What --tokenizer does before it needs the extra. check_genai.py has the rest."""

import pytest

from mo.jobs.stamps import Stamp
from mo.task.task import parse_task
from unit_tests.language.decoders import plain, write_export


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--tokenizer", "HuggingFaceTB/SmolLM2-135M"], "is no folder"),
        (["--tokenizer", "."], "has no tokenizer.json"),
        (["--tokenizer", "broken"], "generation_config.json"),
        (["--tokenizer", "export"], "pip install openvino-genai"),
    ],
)
def test_what_is_missing_is_named(cli, monkeypatch, flags, words):
    monkeypatch.setattr("mo.genai.find_spec", lambda package: None)
    write_export("export")
    (write_export("broken") / "generation_config.json").write_text("{")
    assert words in cli.refusal(plain(), "--stateful", *flags)


def test_the_ir_has_the_name_that_genai_looks_for(cli):
    task = parse_task({"input_model": "m.onnx", "tokenizer": "export", "output_dir": "chat"})
    assert task.xml == cli.folder / "chat/openvino_model.xml"
    assert "GenAI looks for 'openvino_model.xml'" in cli.start(plain(), "--tokenizer", ".", "--model_name", "x").err


def test_a_job_runs_again_when_its_tokenizer_changes(cli):
    folder = write_export("export")
    task = parse_task({"input_model": "export/model.onnx", "tokenizer": "export", "output_dir": "export"})
    (stamp := Stamp(task)).begin()
    for path in task.writes:
        path.write_text("{}")
    stamp.finish({"status": "ok"}, [])
    assert Stamp(task).earlier_record()
    (folder / "chat_template.jinja").write_text("")
    assert not Stamp(task).earlier_record()
    (folder / "chat_template.jinja").unlink()
    assert Stamp(task).earlier_record()
    (folder / "tokenizer.json").write_text("{}")
    assert not Stamp(task).earlier_record()
