"""The order of a calibration: a plain conversion, NNCF on that in a child process, and the IR that it leaves."""

from __future__ import annotations

import shutil
import time
import weakref
from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import IO

from mo import pipeline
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
from mo.ir_model import IRModel
from mo.ops import BEAM_IDX, fake_quantize
from mo.pipeline import WRITING_FROM, Progress
from mo.verification.lossy import limits_of, logits_of

_CONVERTED = 0.05  # the share of the work that the plain conversion is


class CalibratedModel(IRModel):
    """`graph` is the one that its files were made from. They wait in nameless copies, which no crash leaves behind."""

    def __init__(self, plain: IRModel, xml: Path) -> None:
        super().__init__(plain.graph, plain.interface, plain.source)
        self._xml_file, self._bin_file = self._kept(xml), self._kept(xml.with_suffix(".bin"))

    def _kept(self, path: Path) -> IO[bytes]:
        copy = TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, copy.close)
        with path.open("rb") as file:
            shutil.copyfileobj(file, copy)
        return copy

    def _xml_lines(self) -> Iterator[str]:
        self._xml_file.seek(0)
        return map(bytes.decode, self._xml_file)

    def _write_weights(self, file: IO[bytes], progress: Callable[[float], None], meanwhile: Callable[[], None]) -> None:
        self._bin_file.seek(0)
        shutil.copyfileobj(self._bin_file, file)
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
        with TemporaryDirectory(prefix="mo-") as folder:
            files = Path(folder, "float.xml"), Path(folder, "calibrated.xml")
            return (_quantized if context.options.quantize else _compressed)(plain, *files, samples, progress)
    except OSError as error:
        raise OutputError(f"Cannot write the files to calibrate with: {error}", "Point TMPDIR at more room") from error


def _quantized(plain: IRModel, float_xml: Path, xml: Path, samples: Samples, progress: Progress) -> IRModel:
    graph, context = plain.graph, plain.graph.context
    limits = limits_of(context.options)
    assert limits
    job = Int8Job(float_xml, xml, samples, settings_for(graph), context.target.device, limits, logits_of(graph))
    plain.save(float_xml)
    remedy = "Use --compress_weights int8, which needs no data"
    quantization, sample = run_in_child(job, xml.parent, progress, "Cannot quantize", remedy)
    model = CalibratedModel(plain, xml)
    model.quantization, model.sample = quantization, sample
    if not quantization.ok:
        model.warnings.append(str(quantization).rpartition("\n")[2])
    return model


def _compressed(plain: IRModel, float_xml: Path, xml: Path, samples: Samples, progress: Progress) -> IRModel:
    context, layers = plain.graph.context, _unrounded_layers(plain.graph)
    others = [name for node, name in layer_names(plain.graph).items() if node.op.takes_weights and node not in layers]
    job = Int4Job(float_xml, xml, samples, tuple(others), context.options.group_size)
    plain.save(float_xml)
    count = run_in_child(job, xml.parent, progress, "Cannot calibrate", "Convert without --calibration")
    context.inform(f"Calibrated {len(layers)} int4 weights on {count} samples")
    return CalibratedModel(plain, xml)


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
