"""How large a model is, and limits on how much larger lowering may make it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from operator import attrgetter

from mo.core.errors import InvalidModelError, UnsupportedError
from mo.front.onnx.control.functions import FunctionKey
from mo.front.onnx.loader import SourceGraph, canonical_domain
from mo.front.onnx.read.schema import pb
from mo.graph.order import CycleError, postorder

MAX_DEPTH = 64  # of calls and bodies within each other
MAX_INLINED_NODES = 1_000_000
FREE_REPEATS, REPEATS_PER_NODE = 20_000, 32


def count_operators(source: SourceGraph) -> Counter[str]:
    """By type; the nodes of a body or a function count once, however often they run."""
    in_functions = _all_nodes(node for function in source.model.proto.functions for node in function.node)
    counts, graphs = Counter((canonical_domain(node.domain), node.op_type) for node in in_functions), [source]
    for graph in graphs:
        counts.update(map(attrgetter("domain", "op"), graph.operators))
        graphs += [body for node in graph.operators if node.bodies for body in node.bodies.values()]
    return Counter({f"{domain}.{op}" if domain else op: count for (domain, op), count in counts.items()})


def check_inlining(model: pb.ModelProto, functions: Mapping[FunctionKey, pb.FunctionProto]) -> None:
    """Counts the nodes that inlining would add, without doing it."""
    main: FunctionKey = ("", "", "the graph")
    uses = {key: Counter(map(_callee, _all_nodes(function.node))) for key, function in functions.items()}
    uses[main] = Counter(key for key in map(_callee, _all_nodes(model.graph.node)) if key in functions)
    try:
        order = postorder([main], lambda caller: (key for key in uses[caller] if key in functions))
    except CycleError as error:
        raise InvalidModelError(f"The function {error.args[0][0][1]} is recursive: it calls itself") from None
    sizes: dict[FunctionKey, int] = {}
    for caller in order:
        sizes[caller] = sum(times * (1 + sizes.get(key, 0)) for key, times in uses[caller].items())
        if sizes[caller] > MAX_INLINED_NODES:
            raise _too_large()


class Budget:
    """A body is lowered again when its types widen, so nested ones multiply. This keeps the total linear."""

    def __init__(self) -> None:
        self.depth = 0
        self._seen: set[tuple[str, ...]] = set()
        self._inlined = 0
        self._repeats = FREE_REPEATS

    def spend(self, path: tuple[str, ...], nodes: int) -> None:
        """Before lowering some nodes of the graph at `path`."""
        if self.depth > MAX_DEPTH:
            raise UnsupportedError(
                f"Function calls and bodies are nested more than {MAX_DEPTH} deep", "Flatten the model's structure"
            )
        if self._repeats >= 0 and path not in self._seen:
            self._seen.add(path)
            self._repeats += REPEATS_PER_NODE * nodes
            self._inlined += nodes if path else 0
        else:
            self._repeats -= 1 + nodes
        if self._inlined > MAX_INLINED_NODES:
            raise _too_large()
        if self._repeats < 0:
            raise UnsupportedError(
                "Too many nested loops or branches change their shapes: their nodes would be converted "
                f"more than {REPEATS_PER_NODE} times over",
                "Nest them less deeply, or fix the model's input sizes with --input or --dims",
            )


def _too_large() -> UnsupportedError:
    return UnsupportedError(
        f"The model's functions and bodies expand to more than the limit of {MAX_INLINED_NODES:,} nodes",
        "Repeat work with a Loop instead of nested calls",
    )


def _callee(node: pb.NodeProto) -> FunctionKey:
    return canonical_domain(node.domain), node.op_type, node.overload


def _all_nodes(nodes: Iterable[pb.NodeProto]) -> Iterator[pb.NodeProto]:
    pending = [nodes]
    while pending:
        for node in pending.pop():
            yield node
            for attribute in node.attribute:
                if attribute.HasField("g"):
                    pending.append(attribute.g.node)
