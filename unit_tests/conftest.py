import os
import sys
from contextlib import ExitStack
from functools import cache
from itertools import accumulate

import pytest

os.environ["OPENVINO_TELEMETRY_OPTOUT"] = "1"
sys.modules["openvino_telemetry"] = None
pytest.register_assert_rewrite("unit_tests.support", "unit_tests.command")


@pytest.fixture(autouse=True)
def check_the_graph_after_every_pass(monkeypatch):
    from mo import pipeline
    from mo.graph.check import check

    def checked(step, ensured):
        def run(graph, *rules):
            step.run(graph, *rules)
            check(graph)
            assert [holds.__name__ for holds in ensured if not holds(graph)] == [], f"after the pass {step.name}"

        return step._replace(run=run)

    ensured = accumulate(step.ensures for step in pipeline.PASSES)
    monkeypatch.setattr(pipeline, "PASSES", tuple(map(checked, pipeline.PASSES, ensured)))


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    from unit_tests.command import CommandLine

    monkeypatch.chdir(tmp_path)
    return CommandLine(tmp_path, capsys)


@pytest.fixture(scope="module")
def open_device():
    """Opens each runtime or compiler once; the arguments are those of `open_or_skip`."""
    from unit_tests.devices import open_or_skip

    with ExitStack() as opened:
        yield cache(lambda *how: opened.enter_context(open_or_skip(*how)))


@pytest.fixture
def verify_in_process(monkeypatch):
    """Spares tests of what is compared the start of a process for each run."""
    from mo.verification import child

    monkeypatch.setattr(child, "call", lambda function, seconds: function())
