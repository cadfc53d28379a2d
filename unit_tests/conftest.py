import os

import pytest

os.environ["OPENVINO_TELEMETRY_OPTOUT"] = "1"
pytest.register_assert_rewrite("unit_tests.support")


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
