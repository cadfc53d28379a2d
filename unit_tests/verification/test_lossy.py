import json

import numpy as np
import pytest

import mo
from mo.verification.agreement import Limits, Tally
from unit_tests.calibration.models import language_model
from unit_tests.command import WRONG_TANH, extension
from unit_tests.support import normal, parse

NETWORK = "g (float[N,128] x) => (float[N,64] y) { a = MatMul(x, w)  [squash] b = Tanh(a)  y = MatMul(b, v) }"


def network():
    return parse(NETWORK, w=normal(128, 128) / 11, v=normal(128, 64))


def agreement(found, expected, is_logits=False):
    tally = Tally(is_logits)
    tally.add(np.asarray(found), np.asarray(expected))
    return tally.agreement()


def test_the_figures():
    found = agreement(np.log([[0.25, 0.75], [0.1, 0.9]]) + 7, np.log([[0.6, 0.4], [0.1, 0.9]]), is_logits=True)
    assert found.kl == pytest.approx((0.6 * np.log(0.6 / 0.25) + 0.4 * np.log(0.4 / 0.75)) / 2)
    assert found.equal_share == 0.5
    found = agreement([3.0, 4, -np.inf, -1e30], [4.0, 3, -np.inf, -1e30])
    assert (found.cosine, found.relative_error) == pytest.approx((24 / 25, 2**0.5 / 5))
    assert agreement([1, 2, 3, 4], [1, 2, 3, 5]).equal_share == 0.75


@pytest.mark.parametrize("found", [[2.0, 4.0], [0.0, 0.0], [np.nan, 2.0], [np.inf, 2.0]])
@pytest.mark.parametrize("is_logits", [False, True])
def test_a_wrong_scale_and_what_is_not_finite_fail(found, is_logits):
    assert not agreement(found, [1.0, 2.0], is_logits).is_within(Limits(0.98, 0.05))


def test_a_language_model_is_judged_by_its_tokens(cli):
    status, out, err = cli.start(language_model(), "--compress_weights", "int4", "--verify", "--report", "r.json")
    assert status == 0, err
    assert "logits: KL divergence" in out
    assert "matches onnxruntime within --max_kl 1" in out
    report = json.loads((cli.folder / "r.json").read_text())
    assert 0 < report["verification"]["runs"][0]["outputs"][0]["agreement"]["kl"] < 0.2
    assert report["compression"] == {"stored": {"int8": 2, "int4": 3}, "kept": {}}


def test_past_the_limit_rounding_is_named_as_the_cause():
    result = mo.verify(mo.convert_model(network(), compress_weights="int4"), min_cosine=0.9999)
    assert (result.ok, result.caused_by_rounding, result.divergence) == (False, True, None)
    assert 0.99 < result.runs[0].outputs[0].agreement.cosine < 0.9999
    assert str(result).endswith("beyond --min_cosine 0.9999")


def test_a_fault_beside_the_rounding_is_still_located(tmp_path):
    result = mo.verify(network(), compress_weights="int8", extensions=extension(tmp_path / "e.py", WRONG_TANH))
    assert (result.ok, result.caused_by_rounding, result.divergence.node) == (False, False, "squash")
