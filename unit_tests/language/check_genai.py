"""Runs GenAI's own pipeline on what --tokenizer writes. `make test-genai` gives it the environment that it needs."""

import json

import numpy as np
import openvino
import openvino_genai
import pytest

import mo
from unit_tests.language.decoders import grouped, plain, write_export
from unit_tests.language.running import whole_logits
from unit_tests.support import normal, parse
from unit_tests.test_manual import run_examples

PROMPTS = [list(range(40, 60)), [70, 9, 33, 120, 5, 81, 14]]
EXACT = {"INFERENCE_PRECISION_HINT": "f32", "KV_CACHE_PRECISION": "f32"}
PAGED = {
    "plain": plain,
    "no position_ids": lambda: plain(positions="counted"),
    "a window": lambda: plain(masks=("windowed", "causal")),
    "grouped": grouped,
    "grouped, with a window": lambda: grouped(local_window_size=5),
}
NOT_PAGED = {
    "chunks": lambda: plain(masks=("chunked", "causal")),
    "a bias by distance": lambda: plain(slope=0.5),
    "positions from the cache": lambda: plain(positions="learned"),
    "a shared cache": lambda: grouped(borrows=True),
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """With the tokenizer's files, which the tests' models share."""
    export = write_export(tmp_path_factory.mktemp("export"))
    mo.convert_model(export / "model.onnx", stateful=True, tokenizer=export).save(export / "chat")
    return export / "chat"


def greedy(model, prompt, count):
    ids = np.array(prompt)
    for _ in range(count):
        ids = np.append(ids, whole_logits(model, ids)[-1].argmax())
    return ids[len(prompt) :].tolist()


def generated(pipeline, prompts, **settings):
    """Shorter prompts are padded on the left."""
    longest = max(map(len, prompts))
    ids = np.array([[0] * (longest - len(prompt)) + prompt for prompt in prompts])
    inputs = openvino_genai.TokenizedInputs(openvino.Tensor(ids), openvino.Tensor((ids > 0).astype(np.int64)))
    return pipeline.generate(inputs, max_new_tokens=12, ignore_eos=True, **settings).tokens


@pytest.mark.parametrize("kind", PAGED)
def test_both_backends_generate_what_onnxruntime_does(folder, kind):
    mo.convert_model(model := PAGED[kind](), stateful=True).save(folder / "openvino_model.xml")
    # With a scheduler, GenAI cannot fall back on the model as it is.
    paged = openvino_genai.LLMPipeline(folder, "CPU", scheduler_config=openvino_genai.SchedulerConfig(), **EXACT)
    unpaged = openvino_genai.LLMPipeline(folder, "CPU", ATTENTION_BACKEND="SDPA", **EXACT)
    expected = [greedy(model, prompt, 12) for prompt in PROMPTS]
    assert generated(paged, PROMPTS) == generated(unpaged, PROMPTS) == expected
    assert generated(paged, PROMPTS[:1], num_beams=3) == generated(unpaged, PROMPTS[:1], num_beams=3)


@pytest.mark.parametrize("kind", NOT_PAGED)
def test_genai_goes_on_without_paged_attention_where_that_would_be_wrong(folder, kind):
    mo.convert_model(model := NOT_PAGED[kind](), stateful=True).save(folder / "openvino_model.xml")
    assert generated(openvino_genai.LLMPipeline(folder, "CPU", **EXACT), PROMPTS[:1]) == [greedy(model, PROMPTS[0], 12)]


def test_the_folder_has_the_template_and_the_end_token(folder):
    tokenizer = openvino_genai.Tokenizer(folder)
    assert tokenizer.apply_chat_template([{"role": "user", "content": "the"}], False) == "[the]"
    ids = tokenizer.encode("the").input_ids.data[0].tolist()
    assert (ids, tokenizer.decode(ids)) == ([256, ord("e") - 33], "the")
    assert json.loads((folder / "generation_config.json").read_text()) == {"eos_token_id": tokenizer.get_eos_token_id()}


def test_a_model_that_genai_cannot_run_is_refused(cli):
    write_export("export")
    assert "Add --stateful" in cli.refusal(plain(), "--tokenizer", "export")
    text = """g (int64[B,S] input_ids, float[B,P,4] past) => (logits, present) {
        x = Gather(table, input_ids) present = Concat <axis = 1> (past, x) logits = Neg(present) }"""
    assert "but the model only 4" in cli.refusal(parse(text, table=normal(4, 4)), "--stateful", "--tokenizer", "export")
    (cli.folder / "export/tokenizer.json").write_text("{}")
    assert "cannot convert the tokenizer" in cli.refusal(plain(), "--stateful", "--tokenizer", "export")


def test_the_manual(cli):
    run_examples(cli, "language-models.md")
    assert (cli.folder / "chat/openvino_detokenizer.xml").exists()
