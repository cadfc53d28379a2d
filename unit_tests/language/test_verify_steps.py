import json

import numpy as np
import pytest

import mo
from unit_tests.command import extension
from unit_tests.language.decoders import grouped, merged, plain
from unit_tests.support import normal, parse

# Right for a prompt: each later token would be the only one that it sees.
FORGETFUL = """
@extractor("Concat", since=11)
def concat(*parts, axis):
    return ops.concat(parts[0] * 0, parts[1], axis=axis) if ops.is_cache(parts[0]) else ops.concat(*parts, axis=axis)
"""


@pytest.mark.parametrize("model", [plain, merged, lambda: grouped(local_window_size=5, sliding_window_cache=1)])
def test_a_decoder_is_verified_over_a_prompt_and_further_steps(model):
    result = mo.verify(model(), stateful=True)
    assert result.ok, result
    assert [run.shapes["input_ids"] for run in result.runs] == [(1, 8), (2, 13)]
    assert "carried through 16 more steps" in str(result)


def test_a_fault_that_shows_only_after_the_prompt_is_found(cli):
    outcome = cli.start(plain(), "--stateful", "--verify", "--extensions", extension("forget.py", FORGETFUL))
    assert outcome.status == 3
    assert "tensor 'present.0." in outcome.out


def test_a_prompt_is_enough_and_the_report_has_the_figures_of_compression(cli):
    np.savez("prompt.npz", input_ids=[[5, 6, 7]])
    flags = ["--stateful", "--compress_weights", "int8", "--verify", "prompt.npz", "--report", "r.json"]
    assert "KL" in cli(plain(), *flags).out
    report = json.loads((cli.folder / "r.json").read_text())
    assert report["options"]["stateful"]
    assert report["verification"]["runs"][0]["shapes"]["attention_mask"] == [1, 3]


def test_the_states_of_make_stateful_are_carried_too():
    model = parse("g (float[N,3] h, float[N,3] x) => (y, next) { next = Add(h, x) y = Mul(h, x) }")
    result = mo.verify(model, transform="MakeStateful[param_res_names={'h':'next'}]")
    assert result.ok
    assert result.notes == ("After these inputs, the states were carried through 2 more steps",)


def test_the_reference_does_not_round_what_it_may():
    text = """g (float[2,32] x) => (y) {
        y = com.microsoft.MatMulNBits <K = 32, N = 4, block_size = 32, accuracy_level = 4> (x, codes, scales) }"""
    model = parse(text, codes=np.arange(64, dtype=np.uint8).reshape(4, 1, 16) * 3, scales=normal(4))
    assert mo.verify(model, rtol=1e-5).ok
