"""Random graphs give onnxruntime's results on the oldest release of each target. `MO_SEEDS=0:1000` tries more."""

import os

import numpy as np
import pytest

import mo
from mo.back.compress import fp16
from mo.core.errors import UnsupportedError
from mo.middle.quantization import kernels
from unit_tests.devices import OLD_RUNTIMES, Failure, cpu
from unit_tests.random_graphs import idioms, operators  # noqa: F401  (they register their steps)
from unit_tests.random_graphs.graph import FP16, RandomGraph
from unit_tests.random_graphs.quantized import QuantizedGraph

SEEDS = range(*map(int, os.environ.get("MO_SEEDS", "0:100").split(":")))


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("release", OLD_RUNTIMES)
def test_a_random_graph_is_right_or_refused(release, seed, open_device, tmp_path, monkeypatch):
    for limit in ("ALWAYS_SMALL", "NEVER_SMALL_ABOVE"):  # or no constant here would be compressed
        monkeypatch.setattr(fp16, limit, 2)
    graph = RandomGraph(seed)
    cases, options = list(graph.cases()), {"target_runtime": release, "compress_to_fp16": graph.precision is FP16}
    if release == "2021.4" or graph.sizing == "reshaped":
        cases = cases[:1]
        options["input"] = ",".join(f"{name}{list(x.shape)}" for name, x in cases[0][0].items()) or None
    try:
        mo.convert_model(graph.model(), **options).save(tmp_path / "model.xml")
    except UnsupportedError as error:
        pytest.skip(str(error))
    tolerance = graph.precision.tolerance
    for feeds, expected in cases:
        found = open_device(cpu, release).run(tmp_path / "model.xml", feeds)
        assert not isinstance(found, Failure), found
        for output, wanted in zip(graph.outputs, expected):
            y = found[output.name] if wanted.ndim else found[output.name].reshape(())  # 2021.4 has no scalar outputs
            assert y.shape == wanted.shape
            np.testing.assert_allclose(y, wanted, tolerance, tolerance / 2)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("release", OLD_RUNTIMES)
def test_a_graph_that_is_quantized_anywhere_is_right(release, seed, open_device, tmp_path, monkeypatch):
    monkeypatch.setattr(kernels, "_LEAST_WORK", 0)
    graph = QuantizedGraph(seed, is_fixed=release == "2021.4")
    mo.convert_model(graph.model(), target_runtime=release).save(tmp_path / "model.xml")

    def run(feeds):
        found = open_device(cpu, release).run(tmp_path / "model.xml", feeds)
        assert not isinstance(found, Failure), (found, str(graph))
        return [found[name] for name in graph.outputs]

    graph.assert_right(run)
