"""An input and the output that feeds it next time become one variable."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import TypeAlias

from mo import ops
from mo.core import dim as dims
from mo.core import dtype as dtypes
from mo.core.dim import Dim, Sym
from mo.core.errors import Origin, UnsupportedError, UsageError
from mo.core.shape import compatible
from mo.front.interface import InputBinding, Interface, OutputBinding, State
from mo.front.interface.preprocess.pairing import paired
from mo.front.interface.state.first_sizes import FirstSizes
from mo.front.onnx.values import OnnxValue
from mo.graph.builder import building, current_builder
from mo.graph.node import Value

Shapes: TypeAlias = dict[str, list[Dim]]  # by input
Lower: TypeAlias = Callable[[Mapping[str, Value]], dict[str, OnnxValue]]  # from the model's inputs to its outputs


def named_states(
    pairs: Sequence[tuple[str, str]], inputs: Sequence[InputBinding], outputs: Sequence[OutputBinding]
) -> Variables:
    """Those of MakeStateful."""
    flag = "--transform MakeStateful"
    sources = [inputs[place] for place in paired(flag, [name for name, _ in pairs], inputs)]
    targets = [outputs[place] for place in paired(flag, [name for _, name in pairs], outputs)]
    return Variables(flag, [State(x.name, y.name) for x, y in zip(sources, targets)], inputs, outputs)


class Variables:
    """Stands around the lowering: `prepare` comes before the IR's inputs are added, and `finish` after its outputs."""

    def __init__(
        self, flag: str, states: Sequence[State], inputs: Sequence[InputBinding], outputs: Sequence[OutputBinding]
    ) -> None:
        self.flag, self.states = flag, list(states)
        self.inputs = {binding.name: binding for binding in inputs}
        self.replaced = {state.input for state in states}  # the model's inputs that the IR lacks
        self.switch: tuple[str, bool] | None = None
        self.shapes: Shapes = {}
        self.fed: dict[str, Value] = {}  # the other inputs, as the model sees them
        self.before: dict[str, Value] = {}  # by the state's input
        self.after: dict[str, Value] = {}
        if len(states) == len(outputs):
            raise UsageError(f"{flag} would leave the model without outputs", "Add one with --output")
        moved = {binding.name for binding in outputs if binding.target_layout}
        for state in states:
            if self.inputs[state.input].is_adapted or state.output in moved:
                raise UsageError(
                    f"{flag}: the state '{state.input}' cannot change its type or layout", "Leave that out"
                )

    def prepare(self, shapes: Shapes) -> None:
        self.shapes = shapes

    def lower(self, lower: Lower, fed: Mapping[str, Value]) -> dict[str, OnnxValue]:
        self.fed = dict(fed)
        self.before = {state.input: self.stand_in(state) for state in self.states}
        results = lower(self.fed | self.before)
        self.take_results(results)
        return results

    def stand_in(self, state: State) -> Value:
        """For the state while the model is lowered: what it starts as is known only from how the model uses it."""
        return self.read(state, ops.const(0, dtypes.BY_NAME[self.inputs[state.input].type]))

    def read(self, state: State, initial: Value) -> Value:
        shape = self.shapes[state.input]
        value = ops.read_state(state.name, initial, tuple(shape))
        value.shape = tuple(own if isinstance(own, int) else size for own, size in zip(value.shape, shape))
        return value

    def take_results(self, results: Mapping[str, OnnxValue]) -> None:
        for state in self.states:
            before, after = self.before[state.input], results[state.output]
            if state.is_computed_once:
                continue
            if not isinstance(after, Value):
                raise UnsupportedError(f"The output '{state.output}' is not a tensor, and so cannot be a state")
            outgrows = any(map(_outgrows, before.shape, after.shape))
            if after.dtype is not before.dtype or outgrows or not compatible(before.shape, after.shape):
                raise UsageError(
                    f"{self.flag}: the output '{state.output}' is {after}, "
                    f"which the input '{state.input}', {before}, cannot take",
                    "Pair each input with the output that feeds it, and leave a size that grows open",
                )
            self.after[state.input] = after

    def finish(self) -> None:
        """Each state starts as zeros, and is set to its output."""
        graph = current_builder().graph
        kept = [(place, state) for place, state in enumerate(self.states) if not state.is_computed_once]
        for _, state in kept:
            ops.write_state(state.name, self.after[state.input])
        sizes = FirstSizes(graph, self.fed, self.flag)
        for place, state in kept:
            stand_in, shape = self.before[state.input], self.shapes[state.input]
            start, shape[:] = sizes.of(state, shape, self.after[state.input].shape)
            self.states[place] = state._replace(start=start)
            with building(graph, Origin(state.name, "ReadValue")):
                first = (size if isinstance(size, int) else ops.size_of(self.fed[size[0]], size[1]) for size in start)
                graph.replace(stand_in, self.read(state, ops.filled(0, ops.vector(*first), stand_in.dtype)))

    def described(self, interface: Interface) -> Interface:
        names = (*(state.name for state in self.states), *interface.states)
        return Interface(tuple(self.inputs.values()), interface.outputs, names, tuple(self.states), self.switch)


def _outgrows(before: Dim, after: Dim) -> bool:
    return isinstance(before, int) and isinstance(after, Sym) and dims.at_most(before, after)
