"""Makes a model that was exported for fixed sizes take those that the user gives, or refuses them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from mo.front.interface import InputBinding
from mo.front.interface.batch.follow import follow_batch
from mo.front.interface.batch.inputs import with_changed_batch
from mo.front.interface.pinned import refuse_pinned_sizes
from mo.front.interface.probing import Prober
from mo.front.onnx.extractor import Extractor
from mo.front.onnx.loader import SourceGraph
from mo.front.onnx.read.types import declared_sizes
from mo.graph.context import Context


def follow_sizes(
    source: SourceGraph, inputs: Sequence[InputBinding], extractors: Mapping[str, Extractor], context: Context
) -> tuple[list[InputBinding], Mapping[str, Extractor]]:
    """The inputs with their batch axes marked, and the extractors to lower the model with."""
    prober, by_flag = Prober(source, inputs, context), bool(context.options.batch)
    marked = list(inputs) if by_flag else with_changed_batch(inputs, _named_batches(source, inputs))
    refuse_pinned_sizes(prober, marked, extractors)
    if (following := follow_batch(prober, marked, extractors, context)) is not None:
        return marked, following
    refuse_pinned_sizes(prober, inputs, extractors)
    return list(inputs), extractors


def _named_batches(source: SourceGraph, inputs: Sequence[InputBinding]) -> set[str]:
    firsts = {x.name: str(next(iter(declared_sizes(source.declared.get(x.tensor)) or ()), "")).lower() for x in inputs}
    return {x.name for x in inputs if x.source_layout or "batch" in firsts[x.name] or firsts[x.name] in ("n", "b")}
