"""Judges an IR whose weights or activations were rounded to integers."""

from __future__ import annotations

from dataclasses import dataclass, replace

from mo.core.dtype import Array
from mo.graph.graph import Graph
from mo.options.conversion import Options
from mo.verification.agreement import USUAL_LIMITS, Limits, Tally
from mo.verification.result import Difference
from mo.verification.tolerance import Tolerance

_LOSSY_OPTIONS = (
    "compress_weights",
    "group_size",
    "compress_exclude",
    "quantize",
    "calibration",
    "min_cosine",
    "max_kl",
)


@dataclass(frozen=True)
class LossyTolerance(Tolerance):
    """What is not within `rtol` and `atol` still passes within the limits."""

    limits: Limits
    logits: frozenset[str]

    def compare(self, tensor: str, found: Array, expected: Array, *, exact_type: bool = True) -> Difference:
        difference = super().compare(tensor, found, expected, exact_type=exact_type)
        if difference.note or expected.dtype == object:  # of another shape or type, not finite, or text
            return difference
        tally = Tally(tensor in self.logits)
        tally.add(found, expected)
        agreement = tally.agreement()
        passes = difference.verdict == "ok" or agreement.is_within(self.limits)
        return replace(difference, verdict="ok" if passes else "mismatch", agreement=agreement)


def limits_of(options: Options, min_cosine: float | None = None, max_kl: float | None = None) -> Limits | None:
    """None for a conversion that is not lossy."""
    if not (usual := USUAL_LIMITS.get("quantized" if options.quantize else options.compress_weights or "")):
        return None
    choices = zip((min_cosine, max_kl), (options.min_cosine, options.max_kl), usual)
    return Limits(*(next(limit for limit in choice if limit is not None) for choice in choices))


def without_rounding(options: Options) -> Options:
    return replace(options, **{name: getattr(Options, name) for name in _LOSSY_OPTIONS})


def logits_of(model: Graph) -> frozenset[str]:
    """The outputs that have a score for each row of the largest embedding table."""
    nodes = (node for graph in model.graphs() for node in graph.nodes())
    tables = [node.inputs[0] for node in nodes if node.op.type == "Gather" and node.inputs[0].dtype.is_float]
    words = max((table.static_dim(0) for table in tables if table.rank == 2 and table.size), default=None)
    outputs = {node.attrs["name"]: node.inputs[0] for node in model.results}
    names = {name for name, y in outputs.items() if y.dtype.is_float and y.rank in (2, 3) and y.shape[-1] == words}
    return frozenset({name for name in names if "logits" in name.lower()} or names)
