"""MakeStateful: an input and the output that feeds it next time become one variable."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from mo import ops
from mo.core import dim as dims
from mo.core import dtype as dtypes
from mo.core.dim import Dim, Sym
from mo.core.errors import Origin, UsageError
from mo.core.shape import compatible
from mo.front.interface import InputBinding, OutputBinding
from mo.front.interface.preprocess.pairing import paired
from mo.graph.builder import current_builder
from mo.graph.node import Value
from mo.graph.op import Operand

_FLAG = "--transform MakeStateful"


class State(NamedTuple):
    name: str
    input: str
    output: str


def find_states(
    pairs: Sequence[tuple[str, str]], inputs: Sequence[InputBinding], outputs: Sequence[OutputBinding]
) -> list[State]:
    """A variable is called after its input and its output, joined, as the runtime's own pass calls it."""
    sources = [inputs[place] for place in paired(_FLAG, [name for name, _ in pairs], inputs)]
    targets = [outputs[place] for place in paired(_FLAG, [name for _, name in pairs], outputs)]
    if len(targets) == len(outputs):
        raise UsageError(f"{_FLAG} would leave the model without outputs", "Add one with --output")
    states = [State(source.name + target.name, source.name, target.name) for source, target in zip(sources, targets)]
    for state, source, target in zip(states, sources, targets):
        if source.is_adapted or target.target_layout:
            raise UsageError(f"{_FLAG}: the state '{state.input}' cannot change its type or layout", "Leave that out")
    return states


def read(state: State, binding: InputBinding, shape: Sequence[Dim], others: Sequence[Value]) -> Value:
    """It starts as zeros. A dynamic dimension is that of another input's axis of the same name, or else its least."""
    known = {label: (x, axis) for x in others for axis, size in enumerate(x.shape) if (label := _label(size))}
    builder = current_builder()
    builder.origin = Origin(state.name, "ReadValue")
    zeros = ops.filled(0, ops.vector(*(_first_size(size, known) for size in shape)), dtypes.BY_NAME[binding.type])
    value = ops.read_state(state.name, zeros, tuple(shape))
    builder.origin = None
    return value


def write(state: State, before: Value, after: Value) -> None:
    if after.dtype is not before.dtype or not compatible(before.shape, after.shape):
        raise UsageError(
            f"{_FLAG}: the output '{state.output}' is {after}, which the input '{state.input}', {before}, cannot take",
            "Pair each input with the output that feeds it, and leave a size that grows open",
        )
    ops.write_state(state.name, after)


def _label(size: Dim) -> str | None:
    atom = dims.as_atom(size) if isinstance(size, Sym) else None
    return atom.kind if atom and atom.kind != "?" else None


def _first_size(size: Dim, known: Mapping[str, tuple[Value, int]]) -> Operand:
    if isinstance(size, int):
        return int(size)
    label = _label(size)
    return ops.size_of(*known[label]) if label and label in known else int(dims.bounds(size)[0])
