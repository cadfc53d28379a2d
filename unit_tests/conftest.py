import os

import pytest

os.environ["OPENVINO_TELEMETRY_OPTOUT"] = "1"
pytest.register_assert_rewrite("unit_tests.support", "unit_tests.command")


@pytest.fixture(autouse=True)
def check_the_graph_after_every_pass(monkeypatch):
    from mo import pipeline
    from mo.graph.check import check

    def checked(step):
        def run(graph, rules):
            step.run(graph, rules)
            check(graph)

        return step._replace(run=run)

    monkeypatch.setattr(pipeline, "PASSES", tuple(map(checked, pipeline.PASSES)))


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    from unit_tests.command import CommandLine

    monkeypatch.chdir(tmp_path)
    return CommandLine(tmp_path, capsys)
