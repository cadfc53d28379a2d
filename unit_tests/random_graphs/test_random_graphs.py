"""Random graphs give onnxruntime's results. `make test-random` tries many more seeds."""

import os

import numpy as np
import pytest

from mo.back.compress import fp16
from mo.middle.quantization import kernels
from unit_tests.random_graphs import idioms, operators  # noqa: F401  (they register their steps)
from unit_tests.random_graphs.graph import FP16, RandomGraph
from unit_tests.random_graphs.quantized import QuantizedGraph
from unit_tests.support import EXACT, Converted, assert_same, core

SEEDS = range(*map(int, os.environ.get("MO_SEEDS", "0:200").split(":")))


def run_reshaped(converted, feeds):
    model = converted.read()
    model.reshape({name: list(x.shape) for name, x in feeds.items()})
    results = core().compile_model(model, "CPU", EXACT)(feeds)
    return [np.asarray(results[name]) for name in converted.output_names]


@pytest.mark.parametrize("seed", SEEDS)
def test_a_random_graph_is_right_at_every_size(seed, monkeypatch):
    for limit in ("ALWAYS_SMALL", "NEVER_SMALL_ABOVE"):  # or no constant here would be compressed
        monkeypatch.setattr(fp16, limit, 2)
    graph = RandomGraph(seed)
    converted, tolerance = Converted(graph.model(), compress_to_fp16=graph.precision is FP16), graph.precision.tolerance
    for feeds, expected in graph.cases():
        found = run_reshaped(converted, feeds) if graph.sizing == "reshaped" else converted.run(feeds)
        assert_same(found, expected, tolerance, tolerance / 2)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_graph_that_is_quantized_anywhere_is_right(seed, monkeypatch):
    monkeypatch.setattr(kernels, "_LEAST_WORK", 0)
    graph = QuantizedGraph(seed)
    graph.assert_right(Converted(graph.model()).run)
