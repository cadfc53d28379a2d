"""The shape that a state starts with, where the model leaves sizes open."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence

from mo import ops
from mo.core import dim as dims
from mo.core.dim import Atom, Dim, Sym, free_atoms, label_of
from mo.core.errors import UsageError
from mo.core.shape import format_shape
from mo.front.interface import FirstSize, State
from mo.graph.graph import Graph
from mo.graph.node import Node, Value


def _summed_sizes(product: Node) -> tuple[Dim, Dim]:
    a, b = product.inputs
    in_a, in_b = ops.inner_axes(a, b, **product.attrs) if product.op is ops.matmul else (1, 1)
    return a.shape[in_a], b.shape[in_b]


class FirstSizes:
    """An open axis starts empty only if the model adds to it. Any other would stay empty, and so would the results."""

    def __init__(self, model: Graph, inputs: Mapping[str, Value], flag: str) -> None:
        self._flag = flag
        places = [(size, (name, axis)) for name, x in inputs.items() for axis, size in enumerate(x.shape)]
        self._places = {size: place for size, place in reversed(places) if isinstance(size, Sym)}
        self._labelled = {label: place for size, place in places if (label := label_of(size))}
        self._joined: set[Atom] = set()  # sizes along which something is appended
        self._equals: dict[Dim, list[Dim]] = {}  # sizes that a Concat or a product needs to be equal
        for node in (node for graph in model.graphs() for node in graph.nodes_of(ops.matmul, ops.convolution)):
            self._solve(*_summed_sizes(node))
        for node in (node for graph in model.graphs() for node in graph.nodes_of(ops.concat)):
            along = node.output.axis(node.attrs["axis"])
            for axis, sizes in enumerate(zip(*(x.shape for x in node.inputs))):
                for size in (size for size in sizes if isinstance(size, Sym)):
                    if axis == along:
                        self._joined |= free_atoms(size)
                    else:
                        self._equals.setdefault(size, []).extend(sizes)

    def _solve(self, a: Dim, b: Dim) -> None:
        """Notes the one size that makes `a == b` true, as in `hidden + 4 == 7`."""
        rest, unknown = 0, []
        for monomial, factor in dims.terms(a - b).items():
            fixed = [atom.nominal for atom in dims.factors(monomial) if atom.nominal is not None]
            if len(fixed) == len(dims.factors(monomial)):
                rest += factor * math.prod(fixed)
            else:
                unknown.append((Sym({monomial: 1}), factor))
        match unknown:
            case [(size, factor)] if rest * factor < 0 and rest % factor == 0:
                self._equals.setdefault(size, []).append(-rest // factor)

    def of(self, state: State, shape: Sequence[Dim], after: Sequence[Dim]) -> tuple[tuple[FirstSize, ...], list[Dim]]:
        """The first sizes, and the state's shape with those fixed that can never be another."""
        start, settled = [], list(shape)
        for axis, size in enumerate(shape):
            if isinstance(size, Sym) and (fixed := [n for n in self._equals.get(size, ()) if isinstance(n, int)]):
                settled[axis] = int(fixed[0])
            if (first := self._first(state, axis, settled[axis], after[axis])) is None:
                example = format_shape([size if isinstance(size, int) else 1 for size in shape])
                raise UsageError(
                    f"{self._flag}: nothing tells the first size of axis {axis} of the state '{state.input}'",
                    f"Give its shape, as in --input '{state.input}{example}'",
                )
            start.append(first)
        return tuple(start), settled

    def _first(self, state: State, axis: int, size: Dim, after: Dim) -> FirstSize | None:
        if isinstance(size, int):
            return int(size)
        if state.batch_axis is None and (place := self._labelled.get(label_of(size) or "")):
            return place
        if place := next((self._places[n] for n in (size, *self._equals.get(size, ())) if n in self._places), None):
            return place
        least, atom = int(dims.bounds(size)[0]), dims.as_atom(after)
        is_broadcast = atom is not None and atom.kind == "broadcast"
        if dims.as_atom(size) in self._joined or (
            after != size and not is_broadcast and free_atoms(size) <= free_atoms(after)
        ):
            return least
        for other in atom.operands if atom and is_broadcast else (after,):
            if isinstance(other, int) or other in self._places:
                return int(other) if isinstance(other, int) else self._places[other]
        return least or None
