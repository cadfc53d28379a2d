"""An If whose branches differ in rank, as exporters write for `x.squeeze(axis)` when the size is dynamic.

No value can have two ranks, so the nodes that follow move into both branches until the ranks agree again.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, TypeAlias

from mo import ops
from mo.core.errors import ConversionError, InvalidModelError, Origin
from mo.front.onnx.control.branches import Side, choose, side
from mo.front.onnx.control.carried_types import flattened, form_of, rebuilt
from mo.front.onnx.control.subgraph import Fork
from mo.front.onnx.loader import SourceGraph, SourceNode
from mo.front.onnx.read.types import declared_sizes
from mo.front.onnx.values import OnnxValue
from mo.graph.builder import current_builder
from mo.graph.graph import Graph
from mo.graph.node import Value
from mo.ops.composite.checks import checked

Lower: TypeAlias = Callable[[Sequence[SourceNode], Sequence[str]], list[Any]]  # nodes, and the tensors wanted of them


class Forks:
    """Resolves forks, and meanwhile knows which way their conditions go."""

    def __init__(self) -> None:
        self._assumed: dict[Hashable, bool] = {}

    def condition(self, origin: Origin, given: Value) -> Value:
        """The condition of an If, as a constant if this is within one side of a fork on it."""
        if self._assumed and given.size == 1 and not given.is_constant:
            for key in (origin, given.elements()[0]):
                if key in self._assumed:
                    return ops.const(self._assumed[key])
        return given

    def resolve(
        self, fork: Fork, nodes: Sequence[SourceNode], wanted: Sequence[str], lower: Lower
    ) -> tuple[int, Iterable[tuple[str, Any]]]:
        """Lower the first of `nodes`, which raised `fork`, with as few of the others as will do.

        Gives the number of nodes that are done, and those of their results that are still needed.
        """
        if fork.condition is None or not _is_visible(fork.condition):
            raise fork
        last_use = {name: place for place, node in enumerate(nodes) for name in node.needs}
        last_use |= dict.fromkeys(wanted, len(nodes))

        def needed(count: int) -> list[str]:
            return [name for node in nodes[:count] for name in node.outputs if name and last_use.get(name, 0) >= count]

        def build(count: int, truth: bool) -> list[Any]:
            with self._assuming(fork, truth):
                return lower(nodes[:count], needed(count))

        for count in _lengths(len(nodes)):
            then, otherwise = (_try(partial(build, count, truth)) for truth in (True, False))
            if isinstance(then, tuple) and isinstance(otherwise, tuple):
                with suppress(ops.RankConflict):
                    return count, zip(needed(count), choose(fork.condition, then, otherwise))
                if count == len(nodes):
                    then, otherwise = (_as_declared(x, nodes[0].graph, needed(count)) for x in (then, otherwise))
            errors = [x for x in (then, otherwise) if isinstance(x, InvalidModelError)]
            if len(errors) == 2:
                raise errors[0]
            if errors:
                truth = errors[0] is otherwise
                current_builder().graph.context.warn(
                    f"The IR has only the {'then' if truth else 'else'} branch, and inference stops with an error "
                    "for inputs that take the other. That one gives a rank with which the model is invalid: "
                    f"{errors[0].problems[0].message}",
                    fork.source,
                )
                holds = fork.condition if truth else ~fork.condition
                return 1, zip(needed(1), [_guarded(item, holds) for item in build(1, truth)])
        raise fork

    @contextmanager
    def _assuming(self, fork: Fork, truth: bool) -> Iterator[None]:
        """Another If with provably the same condition goes the same way."""
        assert fork.condition is not None
        before = self._assumed
        self._assumed = {**before, fork.source: truth, fork.condition.elements()[0]: truth}
        try:
            yield
        finally:
            self._assumed = before


def _guarded(item: OnnxValue, condition: Value) -> OnnxValue:
    form = form_of(item)
    return rebuilt(form, (checked(x, condition) for x in flattened(item, form)))


def _try(build: Callable[[], list[Any]]) -> Side | ConversionError:
    """One side, or why it cannot be had: a later fork that is still open, or a model that fails there."""
    try:
        return side(build)
    except (Fork, InvalidModelError) as error:
        if not all(isinstance(problem, Fork | InvalidModelError) for problem in error.problems):
            raise
        return error


def _as_declared(built: Side, source: SourceGraph, names: Sequence[str]) -> Side | ConversionError:
    """The side, unless it gives an output of the model another rank than is declared."""
    for name, item in zip(names, built[1]):
        sizes = declared_sizes(source.declared.get(name)) if name in source.outputs and not source.path else None
        if sizes is not None and isinstance(item, Value) and item.rank != len(sizes):
            return InvalidModelError(f"The output '{name}' is declared with rank {len(sizes)}, not {item.rank}")
    return built


def _lengths(most: int) -> Iterator[int]:
    """Ranks mostly agree again within a few nodes. Beyond those, doubling keeps the search linear."""
    length = 2
    while length < most:
        yield length
        length += 1 if length < 8 else length
    yield most


def _is_visible(value: Value) -> bool:
    graph: Graph | None = current_builder().graph
    while graph and value.node.graph is not graph:
        graph = graph.parent
    return graph is not None
