"""The order of a conversion."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from mo.back.legalize import legalize
from mo.back.naming import pin_interface
from mo.back.numerics import guard_numerics
from mo.core.context import Context
from mo.core.errors import UsageError
from mo.core.interface import Interface
from mo.front.onnx.interface import lower_model
from mo.front.onnx.loader import protobuf2nx
from mo.front.onnx.reader import OnnxModel
from mo.graph.graph import Graph
from mo.middle.passes import clean_up, fold_linear, fuse, simplify_graph
from mo.middle.quantization import choose_quantized_forms
from mo.plugins import load_plugins
from mo.rewrite.rule import Rule

Progress = Callable[[str, float], None]  # told each stage as it starts, and the share of the work that is done
WRITING_FROM = 0.7


class Pass(NamedTuple):
    """Extensions' rules join the pass whose name is their slot."""

    name: str
    run: Callable[[Graph, Sequence[Rule]], None]


def _alone(run: Callable[[Graph], None]) -> Callable[[Graph, Sequence[Rule]], None]:
    return lambda graph, _: run(graph)


def _compress(graph: Graph) -> None:
    if graph.context.stores_fp16:
        from mo.back.compress import compress_weights

        compress_weights(graph)


PASSES = (
    Pass("quantization", choose_quantized_forms),
    Pass("simplify", simplify_graph),
    Pass("fusions", fuse),  # before linear folding, which would break their patterns
    Pass("linear", fold_linear),
    Pass("cleanup", clean_up),
    Pass("numerics", _alone(guard_numerics)),
    Pass("legalize", legalize),
    Pass("compress", _alone(_compress)),
    Pass("name", _alone(pin_interface)),
)
SLOTS = ("quantization", "simplify", "fusions", "linear", "cleanup", "legalize")  # the passes that take rules


def convert(model: OnnxModel, context: Context, progress: Progress) -> tuple[Graph, Interface]:
    if ignored := context.options.ignored:
        context.inform(f"These options no longer have any effect: {', '.join(f'--{name}' for name in ignored)}")
    progress("load", 0)
    with _timed(context, "load"):
        plugins = load_plugins(context.options.extensions)
        _check_slots(plugins.rules)
        source = protobuf2nx(model)
        context.producers = {tensor: node.name for tensor, node in source.producers.items()}
    progress("lower", 0.1)
    with _timed(context, "lower"):
        graph, interface = lower_model(source, plugins.extractors, context)
    for step, (name, run) in enumerate(PASSES):
        progress(name, 0.4 + 0.3 * step / len(PASSES))
        with _timed(context, name):
            run(graph, [rule for rule in plugins.rules if rule.slot == name])
    progress("write", WRITING_FROM)
    return graph, interface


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
