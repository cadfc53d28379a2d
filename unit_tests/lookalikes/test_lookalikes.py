"""Variants of each formula give onnxruntime's results. `make test-lookalikes` tries many more."""

import os
import zlib

import pytest

from mo.back.compress import fp16
from mo.core.errors import InvalidModelError, UnsupportedError
from mo.middle.quantization import kernels
from unit_tests.lookalikes.formula import FORMULAS, Formula
from unit_tests.lookalikes.formulas import quantized
from unit_tests.lookalikes.variant import Variant, distance
from unit_tests.support import Converted

SEEDS = range(*map(int, os.environ.get("MO_VARIANTS", "0:1").split(":")))
NAMES = [*FORMULAS][:: 1 if "MO_VARIANTS" in os.environ else 3]


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("name", NAMES)
def test_a_variant_is_right_or_refused(name, seed, monkeypatch):
    for limit in ("ALWAYS_SMALL", "NEVER_SMALL_ABOVE"):  # or no constant here would be compressed
        monkeypatch.setattr(fp16, limit, 2)
    monkeypatch.setattr(kernels, "_LEAST_WORK", 0)  # or no layer would be worth an int8 kernel
    variant = Variant(Formula.named(name), seed and seed * 1000 + zlib.crc32(name.encode()) % 1000)
    try:
        converted = Converted(variant.model(), compress_to_fp16=variant.is_fp16)
    except (InvalidModelError, UnsupportedError) as error:
        assert seed, error
        pytest.skip(str(error))
    rounds = variant.is_fp16 or FORMULAS[name][0].__module__ == quantized.__name__
    noise, tolerance = (1e-3, 3e-2) if rounds else (1e-5, 1e-3)
    cases = list(variant.cases(noise))
    assert cases or seed
    for feeds, expected in cases:
        assert max(map(distance, converted.run(feeds), expected)) <= tolerance, variant.log
