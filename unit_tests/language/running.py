"""Runs a stateful IR step by step, beside onnxruntime on each whole sequence alone and without a cache."""

import numpy as np
from openvino._offline_transformations import paged_attention_transformation

from unit_tests.language.decoders import HIDDEN, VOCABULARY, WIDTH
from unit_tests.support import EXACT, core, normal, run_onnxruntime

# The number of new tokens, and the row that each sequence continues. GenAI begins with zeros.
STEPS = ((9, [0, 0]), (1, [0, 1]), (1, [1, 0]), (3, [0, 1]), (1, [1, 1, 0]), (1, [2, 0]))


def whole_logits(model, ids, heard=None):
    feeds = {
        "input_ids": ids[None],
        "attention_mask": np.ones_like(ids[None]),
        "position_ids": np.arange(len(ids))[None],
        "encoder_hidden_states": heard,
        "use_cache_branch": np.array([False]),
    }
    for info in model.graph.input:
        if info.name not in feeds:
            feeds[info.name] = np.zeros((1, info.type.tensor_type.shape.dim[1].dim_value, 0, WIDTH), "f")
    return run_onnxruntime(model, {info.name: feeds[info.name] for info in model.graph.input})[0][0]


def assert_generates_alike(converted, padding=slice(0, 3), steps=STEPS):
    """The second sequence has `padding` in its prompt. Returns how many layers the runtime joined with their cache."""
    compiled = core().compile_model(converted.read(), "CPU", EXACT | {"KV_CACHE_PRECISION": "f32"})
    request, names = compiled.create_infer_request(), [port.name for port in converted.ir.inputs]
    for seed in range(2):
        request.reset_state()
        random, heard = np.random.default_rng(seed), normal(2, 7 + seed, HIDDEN)
        ids, mask, origins = np.zeros((2, 0), np.int64), np.zeros((2, 0), np.int64), np.arange(2)
        for count, beams in steps[: 2 if seed else None]:
            if ids.size:
                ids, mask, origins = ids[beams], mask[beams], origins[beams]
            new = random.integers(0, VOCABULARY, (len(beams), count))
            ids, mask = np.c_[ids, new], np.c_[mask, np.ones_like(new)]
            mask[origins == 1, padding] = "attention_mask" not in names
            feeds = {
                "input_ids": new,
                "attention_mask": mask,
                "position_ids": (mask.cumsum(1) - 1).clip(0)[:, -count:],
                "beam_idx": np.array(beams, np.int32),
                "encoder_hidden_states": heard[origins],
            }
            logits = request.infer({name: feeds[name] for name in names})["logits"]
            assert np.isfinite(logits).all()
            for row, origin in enumerate(origins):
                found = logits[row, mask[row, -count:] == 1]
                expected = whole_logits(converted.source, ids[row, mask[row] == 1], heard[origin, None])
                np.testing.assert_allclose(found, expected[-len(found) :], atol=2e-5 * np.abs(expected).max())
    layers = compiled.get_runtime_model().get_ops()
    kinds = [(layer.rt_info["layerType"].astype(str), layer.get_output_size()) for layer in layers]
    return kinds.count(("ScaledDotProductAttention", 3))


def paged_windows(converted):
    """The sliding window of each layer of paged attention, or None if the runtime cannot make those."""
    import openvino

    model = converted.read()
    try:
        paged_attention_transformation(model)
    except RuntimeError:
        return None
    layers = [layer for layer in model.get_ordered_ops() if layer.get_type_name().startswith("PagedAttention")]
    windows = openvino.Model([layer.input_value(10) for layer in layers], [])
    return [int(window) for window in core().compile_model(windows, "CPU")([]).to_tuple()]
