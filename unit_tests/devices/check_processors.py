"""Each kind of processor has its own kernels, and so its own faults. `MO_SEEDS=0:1000` tries more."""

import os
import random

import numpy as np
import pytest

import mo
from mo.core.errors import InvalidModelError, UnsupportedError
from mo.middle.quantization import kernels
from unit_tests.devices import PROCESSORS, Failure, cpu
from unit_tests.lookalikes.formula import FORMULAS, Formula
from unit_tests.lookalikes.formulas import quantized
from unit_tests.lookalikes.variant import Variant, distance
from unit_tests.random_graphs import idioms, operators  # noqa: F401  (they register their steps)
from unit_tests.random_graphs.graph import RandomGraph
from unit_tests.support import assert_same, normal, parse, run_onnxruntime

SEEDS = range(*map(int, os.environ.get("MO_SEEDS", "0:100").split(":")))
SETUPS = [*((processor, "default") for processor in PROCESSORS), ("AMX", "exact")]


@pytest.fixture(autouse=True)
def int8_at_any_size(monkeypatch):
    monkeypatch.setattr(kernels, "_LEAST_WORK", 0)


def in_bf16(processor, settings):
    return settings == "default" and processor in ("AMX", "AVX512_BF16")


def random_convolution(seed):
    """Small, and mostly at the edge of what fits: that is where kernels take shortcuts."""
    pick = random.Random(seed).choice
    op, is_int8, rank = pick(["Conv", "Conv", "ConvTranspose"]), pick([False, True]), pick([1, 2, 2, 3])
    groups, inner, outer = pick([1, 1, 3, 4]), pick([1, 1, 2, 3, 4, 16, 17]), pick([1, 2, 4, 16])
    kernel, strides, dilations = (
        [pick(sizes) for _ in range(rank)] for sizes in ([1, 2, 3, 4], [1, 2, 2, 3], [1, 1, 2])
    )
    pads = [min(pick([0, 1, 2]), length - 1) for length in kernel * 2]
    least = np.maximum(1, (np.array(kernel) - 1) * dilations + 1 - pads[:rank] - pads[rank:])
    if op == "ConvTranspose":
        least = np.add(pads[:rank], pads[rank:]) + 1
    shape = [pick([1, 2]), groups * inner, *(int(size) + pick([0, 0, 1, 9 // rank * 2]) for size in least)]
    declared = pick([shape, shape, shape[:2] + ["?"] * rank])
    w = normal(*((groups * outer, inner) if op == "Conv" else (groups * inner, outer)), *kernel)
    layer = f"y = {op}<group={groups}, strides={strides}, dilations={dilations}, pads={pads}>"
    if is_int8:
        body = f"q = QuantizeLinear(x, s, z)  d = DequantizeLinear(q, s, z)  f = DequantizeLinear(w, s)  {layer}(d, f)"
        constants = {"w": np.int8(w * 12), "s": np.float32(1 / 32), "z": np.uint8(pick([0, 100, 128]))}
    else:
        body, constants = f"{layer}(x, w)", {"w": w}
    model = parse(f"g (float[{','.join(map(str, declared))}] x) => (y) {{ {body} }}", **constants)
    return model, {"x": np.round(normal(*shape) * 8) / 8}


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(("processor", "settings"), SETUPS)
def test_a_convolution_is_right(processor, settings, seed, open_device, tmp_path):
    model, feeds = random_convolution(seed)
    mo.convert_model(model).save(tmp_path / "model.xml")
    found = open_device(cpu, "current", settings, processor).run(tmp_path / "model.xml", feeds)
    assert not isinstance(found, Failure), found
    (expected,) = run_onnxruntime(model, feeds)
    share = 0.03 if in_bf16(processor, settings) else 1e-4
    np.testing.assert_allclose(found["y"], expected, 0, share * max(1, np.abs(expected).max()))


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(("processor", "settings"), SETUPS)
def test_a_lookalike_is_right_or_refused(processor, settings, seed, open_device, tmp_path):
    name = [*FORMULAS][seed % len(FORMULAS)]
    variant = Variant(Formula.named(name), seed if seed >= len(FORMULAS) else 0)
    try:
        (ir := mo.convert_model(variant.model())).save(tmp_path / "model.xml")
    except (InvalidModelError, UnsupportedError) as error:
        pytest.skip(str(error))
    noise, tolerance = (1e-3, 3e-2) if FORMULAS[name][0].__module__ == quantized.__name__ else (1e-5, 1e-3)
    if in_bf16(processor, settings):
        noise, tolerance = 4e-3, 0.15
    for feeds, expected in variant.cases(noise):
        found = open_device(cpu, "current", settings, processor).run(tmp_path / "model.xml", feeds)
        assert not isinstance(found, Failure), (name, found)
        assert max(map(distance, (found[y.name] for y in ir.outputs), expected)) <= tolerance, (name, variant.log)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(("processor", "settings"), SETUPS)
def test_a_random_graph_is_right(processor, settings, seed, open_device, tmp_path):
    """In bf16, whose rounding can flip any decision, it must at least run."""
    graph = RandomGraph(seed)
    mo.convert_model(graph.model()).save(tmp_path / "model.xml")
    for feeds, expected in list(graph.cases())[: 1 if graph.sizing == "reshaped" else None]:
        found = open_device(cpu, "current", settings, processor).run(tmp_path / "model.xml", feeds)
        assert not isinstance(found, Failure), found
        if not in_bf16(processor, settings):
            tolerance = graph.precision.tolerance
            assert_same([found[y.name] for y in graph.outputs], expected, tolerance, tolerance / 2)
