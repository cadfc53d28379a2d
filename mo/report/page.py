"""The report as one self-contained page."""

from __future__ import annotations

import heapq
import math
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path

import jinja2

from mo.back.write.provenance import layers_by_source_node
from mo.front.onnx.loader import INITIALIZER, PLACEHOLDER, protobuf2nx
from mo.ir_model import IRModel
from mo.report.outcome import Outcome
from mo.report.record import Record, step_record
from mo.report.summary import megabytes, typed_shape
from mo.report.wording import reasons

_HEAVIEST = 12
_DECADES = range(-8, 2)  # of the error chart


def page(record: Record, outcome: Outcome | None) -> str:
    pages = jinja2.Environment(
        loader=jinja2.FunctionLoader(lambda name: (files("mo.report") / "templates" / name).read_text("utf-8")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters |= {"megabytes": megabytes, "reasons": reasons, "height": _height}
    pages.globals |= {"typed_shape": typed_shape, "decades": _DECADES}
    if "jobs" in record:
        return pages.get_template("jobs.html").render(report=record)
    ir, verification = (outcome.ir, outcome.verification) if outcome else (None, None)
    trace = [] if verification is None else list(map(step_record, verification.trace))
    return pages.get_template("conversion.html").render(
        report=record,
        title=Path(record["model"] or "mo").name,
        trace=trace,
        weights=_heaviest_weights(ir) if ir else [],
        nodes=_nodes(ir, trace) if ir else [],
    )


def _height(error: float | None) -> float:
    """From 0 to 1, on a logarithmic axis. None stands for an error without bound."""
    least, greatest = _DECADES[0], _DECADES[-1]
    exponent = greatest if error is None else math.log10(max(error, 10.0**least))
    return round((min(exponent, greatest) - least) / (greatest - least), 4)


def _heaviest_weights(ir: IRModel) -> list[Record]:
    values = (value for graph in ir.graph.graphs() for node in graph.nodes() for value in node.outputs)
    weights = {value.tensor: value for value in values if value.tensor}
    rows = []
    for tensor in heapq.nlargest(_HEAVIEST, weights, key=lambda tensor: tensor.nbytes):
        value = weights[tensor]
        user = next((node.origin.full_name for node, _ in value.uses() if node.origin), "")
        name = value.names[0] if value.names else user
        rows.append({"name": name, "shape": typed_shape(tensor.dtype.name, tensor.shape), "bytes": tensor.nbytes})
    return rows


def _nodes(ir: IRModel, trace: Sequence[Record]) -> list[Record]:
    layers, steps = layers_by_source_node(ir.graph), {step["node"]: step for step in trace}
    return [
        {"name": node.name, "op": node.op, "layers": layers.get(node.name, []), "step": steps.get(node.name)}
        for node in protobuf2nx(ir.source)
        if node.op not in (INITIALIZER, PLACEHOLDER, "Constant")
    ]
