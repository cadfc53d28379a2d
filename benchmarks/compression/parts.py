"""Each part gives a table's header and rows."""

import sys
import time
from argparse import Namespace
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import median

import numpy as np
import openvino

from benchmarks.compare.conversion import measure_conversions
from benchmarks.compare.figures import Figures
from benchmarks.zoo.layout import INPUT_FILES, MODEL_FILE, Feed
from mo.verification.agreement import Agreement, Tally

from . import inputs

_COSTS = ["Conversion, s", "Peak memory, MB", ".bin, MB"]
_PEER = [sys.executable, str(Path(__file__).with_name("peer.py"))]
_JUDGED_SAMPLES, _TIMED_ROUNDS = 16, 30


def weights(args: Namespace, folder: Path) -> Iterator[list[str]]:
    yield ["SmolLM2-135M", "Tool", *_COSTS, "KL divergence", "Equal top tokens"]
    model = args.zoo / "smollm2-135m" / MODEL_FILE
    feeds = inputs.texts("HuggingFaceTB/SmolLM2-135M-Instruct", _input_names(model), 2, 256)
    _convert(exact := folder / "f32.xml", _mo(model, exact))
    expected = _outputs(exact, feeds)
    for mode in ("int8", "int4"):
        xml = folder / f"{mode}.xml"
        commands = {"mo": _mo(model, xml, "--compress_weights", mode), "ovc, NNCF": [*_PEER, model, xml, mode]}
        for tool, command in commands.items():
            costs, found = _costs(_convert(xml, command)), _agreement(_outputs(xml, feeds), expected, is_logits=True)
            yield [mode, tool, *costs, f"{found.kl:.3g}", f"{found.equal_share:.0%}"]


def large(args: Namespace, folder: Path) -> Iterator[list[str]]:
    yield ["Generated weights, GB", *_COSTS]
    inputs.write_large_model(model := folder / MODEL_FILE, args.gigabytes)
    figures = _convert(xml := folder / "int4.xml", _mo(model, xml, "--compress_weights", "int4"))
    yield [f"{model.with_suffix('.data').stat().st_size / 1e9:.1f}", *_costs(figures)]


def quantize(args: Namespace, folder: Path) -> Iterator[list[str]]:
    yield ["Model", "Tool", ".bin, MB", "Latency, ms", "Speed over f32", "Cosine similarity"]
    count = args.samples + _JUDGED_SAMPLES
    for name, kind in (("resnet50", []), ("minilm", ["transformer"])):
        names = _input_names(model := args.zoo / name / MODEL_FILE)
        repo = "sentence-transformers/all-MiniLM-L6-v2"
        feeds = inputs.texts(repo, names, count, 64) if kind else inputs.pictures(names[0], count)
        judged, data = feeds[:_JUDGED_SAMPLES], folder / "samples.npz"
        np.savez(data, **{key: np.stack([feed[key] for feed in feeds[_JUDGED_SAMPLES:]]) for key in names})
        exact, ours, theirs = xmls = [folder / f"{name}-{tool}.xml" for tool in ("f32", "mo", "peer")]
        figures = {
            "mo, f32": _convert(exact, _mo(model, exact)),
            "mo": _convert(ours, _mo(model, ours, "--quantize", "int8", "--calibration", data, "--min_cosine", "0")),
            "ovc, NNCF": _convert(theirs, [*_PEER, model, theirs, data, *kind]),
        }
        expected, latencies = _outputs(exact, judged), _latencies(xmls, judged[0])
        for (tool, own), xml, seconds in zip(figures.items(), xmls, latencies):
            speed = [f"{1000 * seconds:.2f}", f"{latencies[0] / seconds:.2f}x"]
            yield [name, tool, f"{own.bin_mb:.1f}", *speed, f"{_agreement(_outputs(xml, judged), expected).cosine:.4f}"]


def _mo(model: Path, xml: Path, *flags: object) -> list[object]:
    return [sys.executable, inputs.ROOT / "mo.py", model, "--output_model", xml, *flags]


def _convert(xml: Path, command: Sequence[object]) -> Figures:
    figures = measure_conversions({xml: list(map(str, command))}, runs=1)[xml]
    if figures.problem:
        sys.exit(f"{xml.stem}: {figures.problem}")
    return figures


def _costs(figures: Figures) -> list[str]:
    return [f"{figures.seconds:.1f}", f"{figures.peak_mb:.0f}", f"{figures.bin_mb:.1f}"]


def _input_names(model: Path) -> list[str]:
    with np.load(model.with_name(INPUT_FILES[0])) as arrays:
        return list(arrays)


def _request(xml: Path) -> openvino.InferRequest:
    return openvino.Core().compile_model(xml, "CPU", {"INFERENCE_PRECISION_HINT": "f32"}).create_infer_request()


def _outputs(xml: Path, feeds: Sequence[Feed]) -> list[np.ndarray]:
    request = _request(xml)
    return [request.infer(feed)[0] for feed in feeds]


def _agreement(found: Sequence[np.ndarray], expected: Sequence[np.ndarray], is_logits: bool = False) -> Agreement:
    tally = Tally(is_logits)
    for pair in zip(found, expected):
        tally.add(*pair)
    return tally.agreement()


def _latencies(xmls: Sequence[Path], feed: Feed) -> list[float]:
    """The IRs take turns, so that the machine's drift hits all alike."""
    timings = [(_request(xml), []) for xml in xmls]
    for _ in range(_TIMED_ROUNDS):
        for request, seconds in timings:
            request.infer(feed)  # refills the caches that the others emptied
            start = time.perf_counter()
            request.infer(share_outputs=True)
            seconds.append(time.perf_counter() - start)
    return [median(seconds) for _, seconds in timings]
