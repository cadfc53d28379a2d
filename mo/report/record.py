"""The report as plain data. Programs read it as JSON, so a key keeps its meaning within a format version."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

import mo
from mo.core.errors import ConversionError, Origin
from mo.report.outcome import EXIT_STATUS, Outcome
from mo.report.summary import layer_counts, source_bytes

if TYPE_CHECKING:
    from mo.calibration.result import Quantization
    from mo.verification.result import Difference, Run, Step, Verification

Record: TypeAlias = dict[str, Any]
FORMAT_VERSION = 1


def conversion_record(outcome: Outcome) -> Record:
    context, ir, xml = outcome.context, outcome.ir, outcome.xml
    files = {"xml": xml, "bin": xml.with_suffix(".bin")} if ir and xml else {}
    sizes = {kind: path.stat().st_size for kind, path in files.items()}
    if files and xml and context.options.metadata_file:
        files["metadata"] = xml.with_name(context.options.metadata_file)
    target, comparison = context.target, outcome.comparison
    return {
        **_heading(outcome.status),
        "model": str(outcome.model) if outcome.model else None,
        "files": {kind: str(path) for kind, path in files.items()},
        "options": _plain(dict(outcome.given)),
        "target": {"runtime": target.runtime, "device": target.device, "ir_version": target.ir_version},
        "inputs": _plain([port._asdict() for port in ir.inputs] if ir else []),
        "outputs": _plain([port._asdict() for port in ir.outputs] if ir else []),
        "operations": {"before": _ranked(context.source_ops), "after": _ranked(layer_counts(ir)) if ir else {}},
        "rules": _ranked(context.applied_rules),
        "warnings": [
            {"message": note.message, "nodes": _nodes([note.origin])}
            for note in context.notes
            if note.level == "warning"
        ],
        "sizes": {"onnx": source_bytes(ir), **sizes} if ir else {},
        "times": {stage: round(seconds, 4) for stage, seconds in {**context.seconds, "total": outcome.seconds}.items()},
        "compression": context.compression or None,
        "quantization": _quantization(ir.quantization) if ir and ir.quantization else None,
        "verification": None if outcome.verification is None else _verification(outcome.verification),
        "comparison": comparison and comparison._asdict(),
        "errors": _errors(outcome.error),
    }


def run_record(jobs: Sequence[Record], seconds: float, error: ConversionError | None = None) -> Record:
    """Of a job file. A failed job weighs more than a mismatch, since it left no IR at all."""
    counts = Counter(job["status"] for job in jobs)
    status = "failed" if error or counts["failed"] else "mismatch" if counts["mismatch"] else "ok"
    return {
        **_heading(status),
        "counts": {name: counts[name] for name in EXIT_STATUS} | {"skipped": sum(job["skipped"] for job in jobs)},
        "times": {"total": round(seconds, 4)},
        "errors": _errors(error),
        "jobs": list(jobs),
    }


def step_record(step: Step) -> Record:
    return {"node": step.node, "op": step.op, "layers": list(step.layers), **_difference(step.difference)}


def _heading(status: str) -> Record:
    return {"format_version": FORMAT_VERSION, "mo_version": mo.__version__, "status": status}


def _verification(result: Verification) -> Record:
    return {
        "status": "ok" if result.ok else "mismatch",
        "reference": result.reference,
        "rtol": result.rtol,
        "atol": result.atol,
        "limits": result.limits and result.limits._asdict(),
        "runs": list(map(_run, result.runs)),
        "default_runs": list(map(_run, result.default_runs)),
        "divergence": result.divergence and step_record(result.divergence),
        "caused_by_fp16": result.caused_by_fp16,
        "notes": list(result.notes),
        "caused_by_rounding": result.caused_by_rounding,
        "text": str(result),
    }


def _run(run: Run) -> Record:
    return {
        "shapes": _plain(run.shapes),
        "outputs": list(map(_difference, run.outputs)),
        "failure": run.failure or None,
    }


def _quantization(result: Quantization) -> Record:
    return {
        "status": "ok" if result.ok else "mismatch",
        "samples": result.samples,
        "held_back": result.held_back,
        "transformer": result.transformer,
        "limits": result.limits._asdict(),
        "outputs": [
            {"tensor": name, "status": "ok" if found.is_within(result.limits) else "mismatch", **_plain(vars(found))}
            for name, found in result.outputs.items()
        ],
        "bytes": dict(zip(("before", "after"), result.bytes)),
        "latency": dict(zip(("before", "after"), result.seconds)),
        "text": str(result),
    }


def _difference(difference: Difference) -> Record:
    return {
        "tensor": difference.tensor,
        "status": difference.verdict,
        "absolute_error": _plain(difference.absolute),
        "relative_error": _plain(difference.relative),
        "note": difference.note or None,
        "agreement": difference.agreement and _plain(vars(difference.agreement)),
    }


def _errors(error: ConversionError | None) -> list[Record]:
    """One entry for each cause."""
    alike: dict[tuple[str, str, str], list[Origin | None]] = {}
    for problem in error.problems if error else ():
        alike.setdefault((problem.kind, problem.message, problem.remedy), []).append(problem.origin)
    return [
        {"kind": kind, "message": message, "remedy": remedy or None, "nodes": _nodes(origins)}
        for (kind, message, remedy), origins in alike.items()
    ]


def _nodes(origins: Sequence[Origin | None]) -> list[Record]:
    return [{"name": origin.full_name, "op": origin.op} for origin in dict.fromkeys(origins) if origin]


def _ranked(counts: Counter[str]) -> dict[str, int]:
    return dict(sorted(counts.items(), key=lambda item: (-item[1], item[0])))


def _plain(value: Any) -> Any:
    """JSON has no tuples, paths or infinities."""
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    return value if value is None or isinstance(value, int | str) else str(value)
