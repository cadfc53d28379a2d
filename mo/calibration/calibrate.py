"""The order of a calibration: a plain conversion, NNCF on that in a child process, and the IR that it leaves."""

from __future__ import annotations

import shutil
import time
import weakref
from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path
from tempfile import mkdtemp
from typing import IO

from mo import pipeline
from mo.api import IRModel
from mo.back.compress.selection import final_uses
from mo.back.compress.weights import Unrounded
from mo.back.write.naming import layer_names
from mo.calibration.data import Samples
from mo.calibration.int4 import Int4Job
from mo.calibration.int8 import Int8Job
from mo.calibration.settings import settings_for, weight_count
from mo.calibration.sources import open_samples, require_packages
from mo.calibration.worker import run_in_child
from mo.core.errors import OutputError, UnsupportedError
from mo.front.onnx.read.reader import OnnxModel
from mo.graph.context import Context
from mo.graph.graph import Graph, Node
from mo.ops import BEAM_IDX, fake_quantize
from mo.pipeline import WRITING_FROM, Progress
from mo.verification.lossy import limits_of, logits_of

_CONVERTED = 0.05  # the share of the work that the plain conversion is


class CalibratedModel(IRModel):
    """Its files wait in a temporary folder. `graph` is the one that they were made from."""

    def __init__(self, plain: IRModel, folder: Path) -> None:
        super().__init__(plain.graph, plain.interface, plain.source)
        self.file = folder / "calibrated.xml"
        self.discard = weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)

    @cached_property
    def weights(self) -> bytes:
        return self.file.with_suffix(".bin").read_bytes()

    def _xml_lines(self) -> Iterator[str]:
        with self.file.open(encoding="utf-8") as file:
            yield from file

    def _write_weights(self, file: IO[bytes], progress: Callable[[float], None], meanwhile: Callable[[], None]) -> None:
        with self.file.with_suffix(".bin").open("rb") as weights:
            shutil.copyfileobj(weights, file)
        meanwhile()


def convert_and_calibrate(model: OnnxModel, context: Context, progress: Progress) -> IRModel:
    require_packages("--quantize" if context.options.quantize else "--calibration", "nncf", "openvino")
    converted = pipeline.convert(model, context, lambda stage, done: progress(stage, _CONVERTED * done))
    start = time.perf_counter()
    result = _calibrated(
        IRModel(*converted, model), lambda stage, done: progress(stage, _CONVERTED + (WRITING_FROM - _CONVERTED) * done)
    )
    context.seconds["calibrate"] = time.perf_counter() - start
    progress("write", WRITING_FROM)
    return result


def _calibrated(plain: IRModel, progress: Progress) -> IRModel:
    context = plain.graph.context
    names = {port.name for port in plain.inputs} - {BEAM_IDX}  # which is no data
    own_file = next(iter(plain.source.tensors.files), None)
    inputs = [binding for binding in plain.interface.inputs if binding.name in names]
    samples = open_samples(context.options, inputs, own_file.path.parent if own_file else None)
    if context.options.quantize:
        _refuse_unquantizable(plain.graph)
    elif not _unrounded_layers(plain.graph):
        raise UnsupportedError(
            "--calibration has nothing to improve: no layer outside a loop or branch has int4 weights of its own",
            "Convert without it",
        )
    try:
        result = CalibratedModel(plain, Path(mkdtemp(prefix="mo-")))
    except OSError as error:
        raise OutputError(f"Cannot write the files to calibrate with: {error}", "Point TMPDIR at more room") from error
    try:
        float_xml = result.file.with_name("float.xml")
        (_quantize if context.options.quantize else _compress)(result, plain, float_xml, samples, progress)
        float_xml.with_suffix(".bin").unlink()
    except BaseException:
        result.discard()
        raise
    return result


def _quantize(model: CalibratedModel, plain: IRModel, float_xml: Path, samples: Samples, progress: Progress) -> None:
    graph, context = model.graph, model.graph.context
    limits = limits_of(context.options)
    assert limits
    job = Int8Job(float_xml, model.file, samples, settings_for(graph), context.target.device, limits, logits_of(graph))
    plain.save(float_xml)
    remedy = "Use --compress_weights int8, which needs no data"
    model.quantization, model.sample = run_in_child(job, float_xml.parent, progress, "Cannot quantize", remedy)
    if not model.quantization.ok:
        model.warnings.append(str(model.quantization).rpartition("\n")[2])


def _compress(model: CalibratedModel, plain: IRModel, float_xml: Path, samples: Samples, progress: Progress) -> None:
    context, names = model.graph.context, layer_names(model.graph)
    layers = _unrounded_layers(model.graph)
    others = [name for node, name in names.items() if node.op.takes_weights and node not in layers]
    job = Int4Job(float_xml, model.file, samples, tuple(others), context.options.group_size)
    plain.save(float_xml)
    count = run_in_child(job, float_xml.parent, progress, "Cannot calibrate", "Convert without --calibration")
    context.inform(f"Calibrated {len(layers)} int4 weights on {count} samples")


def _unrounded_layers(graph: Graph) -> set[Node]:
    weights = [value for node in graph.nodes() for value in node.outputs if isinstance(value.tensor, Unrounded)]
    return {layer for weight in weights for layer, _ in final_uses(weight)}


def _refuse_unquantizable(model: Graph) -> None:
    target, nodes = model.context.target, [node for graph in model.graphs() for node in graph.nodes()]
    if not target.has(fake_quantize):
        raise UnsupportedError(f"{target} does not compute in int8", "Convert without --quantize")
    if any(node.op is fake_quantize for node in nodes):
        raise UnsupportedError("The model is quantized already", "Convert it without --quantize")
    if not any(map(weight_count, nodes)):
        raise UnsupportedError("The model has no layer with float weights to quantize", "Convert without --quantize")
