import numpy as np
import onnx
import pytest

import mo
from mo import ops
from unit_tests.command import network
from unit_tests.language.decoders import HEADS, LAYERS, VOCABULARY, grouped, merged, plain
from unit_tests.language.running import STEPS, assert_generates_alike, paged_windows, whole_logits
from unit_tests.support import Converted, assert_same, normal, parse

LEAN = {
    "shared heads": plain,
    "unshared heads": lambda: plain(shared=HEADS),
    "one head": lambda: plain(shared=1),
    "no position_ids": lambda: plain(positions="counted"),
    "other names": lambda: plain(past="memory{}{}", present="kept{}{}"),
    "grouped": grouped,
    "grouped, unshared": lambda: grouped(shared=HEADS),
    "grouped, one head": lambda: grouped(shared=1, scale=0.1),
}


@pytest.mark.parametrize("kind", LEAN)
def test_a_decoder_keeps_its_cache_in_the_form_that_is_fused_and_paged(kind):
    converted = Converted(LEAN[kind](), stateful=True)
    assert [port.name for port in converted.ir.inputs] == ["input_ids", "attention_mask", "position_ids", "beam_idx"]
    assert converted.ir.outputs == [("logits", "f32", (None, None, VOCABULARY))]
    assert assert_generates_alike(converted) == LAYERS
    assert paged_windows(converted) == [0] * LAYERS
    assert converted.read().get_rt_info(["runtime_options", "KV_CACHE_PRECISION"]).astype(str) == "f16"


def test_sizes_and_masks_are_computed_once_for_all_layers():
    nodes = mo.convert_model(plain(), stateful=True).graph.nodes()
    assert len({node.inputs[3] for node in nodes if node.op is ops.attention}) == 1
    assert [node.inputs[0].op for node in nodes if node.op is ops.measure].count(ops.read_value) == 1


def test_the_form_for_a_gpu_is_paged_too():
    assert paged_windows(Converted(plain(), stateful=True, target_device="GPU")) == [0] * LAYERS


def test_a_cache_that_is_only_widened_for_the_caller_stays_narrow():
    text = """g (float16[B,S,2] x, float[B,P,2] past) => (y, present) { narrow = Cast <to = 10> (past)
        all = Concat <axis = 1> (narrow, x) present = Cast <to = 1> (all) y = Neg(all) }"""
    converted, x = Converted(parse(text), stateful=True), normal(1, 2, 2).astype("f2")
    assert [layer.find("data").get("variable_type") for layer in converted.layers("ReadValue")] == ["f16"]
    found = [converted.run({"x": x, "beam_idx": np.zeros(1, "i4")})[0] for _ in range(2)]
    assert_same(found, [-x, -np.tile(x, (1, 2, 1))])


@pytest.mark.parametrize("padding", [slice(0, 3), slice(6, 9)])
def test_group_query_attention_takes_padding_on_either_side(padding):
    assert assert_generates_alike(Converted(grouped(local_window_size=5), stateful=True), padding) == LAYERS


def test_a_cache_of_a_window_alone_becomes_a_whole_one():
    converted = Converted(grouped(local_window_size=5, sliding_window_cache=1), stateful=True)
    converted.source = grouped(local_window_size=5)
    assert assert_generates_alike(converted) == LAYERS


@pytest.mark.parametrize("attributes", [{"softcap": 1.5}, {"smooth_softmax": 1}, {"borrows": True}])
def test_attention_that_cannot_be_paged_is_still_right(attributes):
    converted = Converted(grouped(**attributes), stateful=True)
    assert_generates_alike(converted)
    assert paged_windows(converted) is None


def test_strict_keeps_the_numbers_of_padding_and_a_cache_of_f32():
    model, ids, mask = plain(), np.arange(8).reshape(2, 4), np.array([[1, 1, 1, 1], [0, 0, 1, 1]])
    feeds = {"input_ids": ids, "attention_mask": mask, "position_ids": ids % 4}
    pasts = {x.name: np.zeros((2, 2, 0, 16), "f") for x in model.graph.input[3:]}
    found = Converted(model, stateful=True, strict=True).run(feeds | {"beam_idx": np.zeros(2, "i4")})
    assert_same(found, Converted(model).run(feeds | pasts)[:1], atol=1e-4)


def test_a_merged_decoder_computes_the_encoders_cache_once_and_holds_no_weight_twice():
    converted = Converted(merged(), stateful=True)
    assert [port.name for port in converted.ir.inputs] == ["input_ids", "encoder_hidden_states", "beam_idx"]
    assert [converted.compute_ops.count(kind) for kind in ("If", "ScaledDotProductAttention")] == [0, 2 * LAYERS]
    assert assert_generates_alike(converted) == LAYERS
    assert converted.ir.weights.count(normal(VOCABULARY, 64).tobytes()) == 1
    assert normal(VOCABULARY, 64).T.tobytes() not in converted.ir.weights

    heard, feeds = normal(1, 5, 64), {"input_ids": np.array([[3]]), "beam_idx": np.zeros(1, "i4")}
    converted.run(feeds | {"encoder_hidden_states": heard})
    (second,) = converted.run(feeds | {"encoder_hidden_states": heard * np.nan})
    np.testing.assert_allclose(second[0], whole_logits(converted.source, np.array([3, 3]), heard)[1:], atol=0.05)


def test_a_fixed_batch_stays_fixed():
    converted = Converted(plain(), stateful=True, dims="batch=2")
    assert converted.ir.inputs[-1] == ("beam_idx", "i32", (2,))
    assert_generates_alike(converted, steps=STEPS[:4])
    assert paged_windows(converted) is None


def test_caches_of_unequal_lengths_are_not_taken_for_equal():
    text = """g (float[B,S,2] x, float[B,P,2] past_a, float[B,P,2] past_b) => (y, present_a, present_b) {
        present_a = Concat <axis = 1> (past_a, x) all = Concat <axis = 1> (past_b, x)
        present_b = Slice(all, start, end, one)
        a = Shape(past_a) b = Shape(past_b) y = Sub(a, b) }"""
    converted = Converted(parse(text, start=[-3], end=[2**40], one=[1]), stateful=True)
    feeds = {"x": normal(1, 2, 2), "beam_idx": np.zeros(1, "i4")}
    assert [converted.run(feeds)[0][1] for _ in range(4)] == [0, 0, 1, 3]


def test_a_cache_that_only_passes_through_stays_an_input():
    text = """g (float[B,S,2] x, float[B,P,2] past_own, float[B,E,2] past_heard) => (y, present_own, present_heard) {
        present_own = Concat <axis = 1> (past_own, x) present_heard = Identity(past_heard)
        y = Concat <axis = 1> (present_own, past_heard) }"""
    assert [port.name for port in mo.convert_model(parse(text), stateful=True).inputs] == [
        "x",
        "past_heard",
        "beam_idx",
    ]


@pytest.mark.parametrize(
    ("model", "flags", "words"),
    [
        (network, [], "optimum-cli export onnx --task text-generation-with-past"),
        (plain, ["--output", "logits"], "no output continues the input 'past_key_values.0.key'"),
        (plain, ["--dims", "past=4"], "leave a size that grows open"),
        (plain, ["--target_runtime", "2022.3"], "needs a fixed shape for a state"),
    ],
)
def test_what_cannot_be_stateful_is_refused(cli, model, flags, words):
    assert words in cli.refusal(model(), "--stateful", *flags)


def test_make_stateful_finds_the_size_of_a_head():
    model, pairs = (
        grouped(),
        {f"past_key_values.{n}.{x}": f"present.{n}.{x}" for n in range(LAYERS) for x in ("key", "value")},
    )
    converted, ids = Converted(model, transform={"MakeStateful": {"param_res_names": pairs}}), np.arange(10, 15)
    for start, stop in ((0, 4), (4, 5)):
        found = converted.run({"input_ids": ids[None, start:stop], "attention_mask": np.ones((1, stop), np.int64)})
        assert_same(found, [whole_logits(model, ids)[None, start:stop]], atol=1e-4)


def test_a_job_file_makes_a_model_stateful(cli):
    onnx.save(plain(), "m.onnx")
    (cli.folder / "jobs.toml").write_text('[[job]]\ninput_model = "m.onnx"\nstateful = true\n')
    assert cli.run("--jobs", "jobs.toml").status == 0
    assert "beam_idx" in cli.load(next(cli.folder.rglob("m.xml"))).inputs
