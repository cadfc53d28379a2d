"""The rewrites never change a result. MO_RANDOM_GRAPHS=5000 tries more graphs."""

import os

import numpy as np
import pytest

from mo import pipeline
from unit_tests.middle.random_graphs import RandomGraph
from unit_tests.support import EXACT, Converted, core, normal

OPTIMIZING = ("simplify", "fusions", "linear", "cleanup")
SIZES = [(2, 3), (1, 5), (3, 1)]  # of the batch and the length


def results(model):
    """At every size. A model of fixed sizes gets there by the runtime's `reshape`."""
    converted = Converted(model)
    feeds = [normal(*sizes, 4, 6) for sizes in SIZES]
    if None in converted.ir.inputs[0].shape:
        return [y for x in feeds for y in converted.run({"x": x})]
    found = []
    for x in feeds[:2]:
        reshaped = converted.read()
        reshaped.reshape(list(x.shape))
        found += core().compile_model(reshaped, "CPU", EXACT)(x).to_tuple()
    return found


@pytest.mark.parametrize("seed", range(int(os.environ.get("MO_RANDOM_GRAPHS", 150))))
def test_results_are_the_same_with_all_rules_on_and_off(seed, monkeypatch):
    graph = RandomGraph(seed)
    model = graph.model() if seed % 3 else graph.model(*SIZES[0])
    optimized = results(model)
    monkeypatch.setattr(pipeline, "PASSES", [step for step in pipeline.PASSES if step.name not in OPTIMIZING])
    for found, expected in zip(optimized, results(model), strict=True):
        assert found.shape == expected.shape
        largest = np.abs(expected[np.isfinite(expected)]).max(initial=1)
        np.testing.assert_allclose(found, expected, rtol=1e-4, atol=1e-4 * largest)
