"""Feeds one text to all models, in turns."""

import sys
import time
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import openvino
from numpy.typing import NDArray
from tokenizers import Tokenizer

from benchmarks.compare.conversion import measure_conversions
from benchmarks.zoo.layout import MODEL_FILE, Feed
from mo.verification.agreement import Tally

_ROOT = Path(__file__).parents[2]
_TEXT = _ROOT / "docs/architecture.md"
_HEADER = "Weights|Tool|Conversion, s|Peak memory, MB|.bin, MB|KL|First token, ms|Tokens/s|Speed over onnxruntime"


def _feed(tokens: Sequence[int], seen: int, names: Collection[str]) -> Feed:
    total = seen + len(tokens)
    feed = {
        "input_ids": np.array([tokens], np.int64),
        "attention_mask": np.ones((1, total), np.int64),
        "position_ids": np.arange(seen, total)[None],
        "beam_idx": np.zeros(1, np.int32),
    }
    return {name: array for name, array in feed.items() if name in names}


class _Reference:
    def __init__(self, model: Path) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(model, options)
        self._shapes = {x.name: x.shape for x in self._session.get_inputs()}
        self._cache: Feed = {}

    def logits(self, tokens: Sequence[int], seen: int) -> NDArray[Any]:
        if not seen:
            pasts = {name: shape for name, shape in self._shapes.items() if name.startswith("past_key_values")}
            self._cache = {name: np.zeros((1, heads, 0, width), "f") for name, (_, heads, _, width) in pasts.items()}
        wanted = ["logits", *(name.replace("past_key_values", "present") for name in self._cache)]
        logits, *presents = self._session.run(wanted, _feed(tokens, seen, self._shapes) | self._cache)
        self._cache = dict(zip(self._cache, presents))
        return logits


class _Stateful:
    def __init__(self, xml: Path) -> None:
        model = openvino.Core().compile_model(xml, "CPU", {"INFERENCE_NUM_THREADS": 1})
        self._request, self._names = model.create_infer_request(), {name for x in model.inputs for name in x.names}

    def logits(self, tokens: Sequence[int], seen: int) -> NDArray[Any]:
        if not seen:
            self._request.reset_state()
        return self._request.infer(_feed(tokens, seen, self._names))["logits"]


def table(
    export: Path, folder: Path, weights: Sequence[str], tools: Sequence[str], prompt: int, count: int
) -> Iterator[list[str]]:
    source = export / MODEL_FILE
    tokens = Tokenizer.from_file(str(export / "tokenizer.json")).encode(_TEXT.read_text("utf-8")).ids[: prompt + count]
    if len(tokens) < prompt + count:
        sys.exit(f"The text has only {len(tokens)} tokens.")
    rows, xmls = [["fp32", "onnxruntime", "", "", ""]], []
    for kind, tool in ((kind, tool) for kind in weights for tool in tools):
        xmls.append(folder / f"{len(xmls)}.xml")
        rows.append([kind, tool, *_conversion(source, xmls[-1], kind, tool)])
    seconds, tallies = _generate([_Reference(source), *map(_Stateful, xmls)], tokens, prompt)
    later = np.median(seconds[1:], axis=0)
    yield _HEADER.split("|")
    for row, tally, first, each in zip(rows, tallies, seconds[0], later):
        speeds = f"{1000 * first:.0f}", f"{1 / each:.1f}", f"{later[0] / each:.2f}x"
        yield [*row, f"{tally.agreement().kl:.2g}", *speeds]


def _conversion(source: Path, xml: Path, weights: str, tool: str) -> list[str]:
    flags = [] if weights == "fp32" else ["--compress_weights", weights]
    ours = [_ROOT / "mo.py", source, "--output_model", xml, "--stateful", *flags]
    command = ours if tool == "mo" else [Path(__file__).with_name("peer.py"), source, xml, weights]
    figures = measure_conversions({xml: [sys.executable, *map(str, command)]}, runs=1)[xml]
    if figures.problem:
        sys.exit(f"{tool}, {weights}: {figures.problem}")
    return [f"{figures.seconds:.1f}", f"{figures.peak_mb:.0f}", f"{figures.bin_mb:.1f}"]


def _generate(
    models: Sequence[_Reference | _Stateful], tokens: Sequence[int], prompt: int
) -> tuple[NDArray[Any], list[Tally]]:
    """The seconds of each step and model, and each model's agreement with the first."""
    for model in models:
        model.logits(tokens[:prompt], 0)  # the first inference also prepares the kernels
    spans = [(0, prompt), *((seen, seen + 1) for seen in range(prompt, len(tokens)))]
    seconds, tallies = np.zeros((len(spans), len(models))), [Tally(True) for _ in models]
    for step, (seen, total) in enumerate(spans):
        found = []
        for place, model in enumerate(models):
            start = time.process_time()
            found.append(model.logits(tokens[seen:total], seen)[:, -1:])
            seconds[step, place] = time.process_time() - start
            tallies[place].add(found[-1], found[0])
    return seconds, tallies
