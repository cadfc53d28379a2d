"""The order of a conversion."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from mo.back.compress.fp16 import compress_to_fp16
from mo.back.legalize import legalize
from mo.back.numerics import make_numbers_exact, protect_rounding
from mo.back.workarounds import apply_workarounds
from mo.back.write.files import write_together
from mo.back.write.naming import pin_interface
from mo.core.errors import UsageError
from mo.front.convert import lower_model
from mo.front.interface import Interface
from mo.front.onnx.loader import protobuf2nx
from mo.front.onnx.read.reader import OnnxModel
from mo.graph.context import Context
from mo.graph.graph import Graph
from mo.graph.printer import graph_lines
from mo.middle.passes import clean_up, fold_linear, fuse, simplify_graph
from mo.middle.quantization import choose_quantized_forms
from mo.plugins import load_plugins
from mo.rewrite.invariants import (
    has_named_interface,
    has_only_ir_operations,
    has_only_target_operations,
    has_only_target_types,
)
from mo.rewrite.passes import Pass
from mo.rewrite.rule import Rule
from mo.targets.quirks.kernels import SHARED_HALF_WEIGHTS

Progress = Callable[[str, float], None]  # told each stage as it starts, and the share of the work that is done
WRITING_FROM = 0.7


def _fuses(context: Context) -> bool:
    return not context.options.disable_fusing


def _compress_weights(graph: Graph) -> None:
    from mo.back.compress.weights import compress_weights

    compress_weights(graph)


def _unshare_constants(graph: Graph) -> None:
    from mo.back.legalize.own_constants import unshare_constants

    unshare_constants(graph)


def _drop_guards(graph: Graph) -> None:
    from mo.back.decoder import drop_guards

    drop_guards(graph)


def _shape_decoder(graph: Graph) -> None:
    from mo.back.decoder import shape_decoder

    shape_decoder(graph)


PASSES = (
    Pass("rounding", protect_rounding),
    Pass("quantization", choose_quantized_forms, ensures=(has_only_ir_operations,), is_slot=True),
    Pass("simplify", simplify_graph, is_slot=True),
    Pass("fusions", fuse, when=_fuses, is_slot=True),  # before linear folding, which would break their patterns
    Pass("linear", fold_linear, when=_fuses, is_slot=True),
    Pass("cleanup", clean_up, is_slot=True),
    Pass("guards", _drop_guards, when=lambda context: context.options.stateful and not context.options.strict),
    Pass("numerics", make_numbers_exact),
    Pass("workarounds", apply_workarounds),
    Pass("legalize", legalize, ensures=(has_only_target_operations, has_only_target_types), is_slot=True),
    Pass("weights", _compress_weights, when=lambda context: bool(context.options.compress_weights)),
    Pass("compress", compress_to_fp16, when=lambda context: context.stores_fp16),
    Pass("decoder", _shape_decoder, when=lambda context: context.options.stateful),  # nothing may respell its forms
    Pass("constants", _unshare_constants, when=lambda context: SHARED_HALF_WEIGHTS.affects(context.target)),
    Pass("name", pin_interface, ensures=(has_named_interface,)),
)
SLOTS = [step.name for step in PASSES if step.is_slot]


def convert(model: OnnxModel, context: Context, progress: Progress) -> tuple[Graph, Interface]:
    if ignored := context.options.ignored:
        context.inform(f"These options no longer have any effect: {', '.join(f'--{name}' for name in ignored)}")
    progress("load", 0)
    with _timed(context, "load"):
        plugins = load_plugins(context.options.extensions)
        _check_slots(plugins.rules)
        source = protobuf2nx(model)
        context.producers = {tensor: node.name for tensor, node in source.producers.items() if node.name != tensor}
    progress("lower", 0.1)
    with _timed(context, "lower"):
        graph, interface = lower_model(source, plugins.extractors, context)
    _dump(graph, 0, "lower")
    for done, step in enumerate(PASSES):
        progress(step.name, 0.4 + 0.3 * done / len(PASSES))
        with _timed(context, step.name):
            step.apply(graph, plugins.rules)
        _dump(graph, done + 1, step.name)
    progress("write", WRITING_FROM)
    return graph, interface


def _dump(graph: Graph, number: int, stage: str) -> None:
    if folder := graph.context.options.dump_passes:
        lines = (line.encode(errors="backslashreplace") for line in graph_lines(graph))
        write_together({Path(folder, f"{number:02}-{stage}.txt"): lambda file: file.writelines(lines)})


def _check_slots(rules: Sequence[Rule]) -> None:
    for rule in rules:
        if rule.slot not in SLOTS:
            raise UsageError(
                f"--extensions: the rewrite '{rule.name}' asks for the slot '{rule.slot}', which does not exist",
                f"Choose one of {', '.join(SLOTS)}",
            )


@contextmanager
def _timed(context: Context, stage: str) -> Iterator[None]:
    start = time.perf_counter()
    yield
    context.seconds[stage] = time.perf_counter() - start
