"""A merged decoder is two models in one If: one for the first step, and one that reads the cache.

The IR is the second alone, on a cache that starts empty. Of the first it keeps only the keys and values of the
encoder's output, as the initial values of states: the runtime computes those once after each reset.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np

from mo import ops
from mo.core import dim as dims
from mo.core.dim import Sym
from mo.core.dtype import i32, i64
from mo.core.errors import Origin, UnsupportedError
from mo.core.shape import unknown_shape
from mo.front.interface import InputBinding, OutputBinding, State
from mo.front.interface.state.caches import Switch
from mo.front.interface.state.decoder import Decoder, forget_names
from mo.front.interface.state.variables import Lower
from mo.front.onnx.values import OnnxValue, require_tensor
from mo.graph.builder import building, current_builder
from mo.graph.node import Node, Value

_ROWS = "encoder_rows"


class MergedDecoder(Decoder):
    def __init__(
        self, states: Sequence[State], inputs: Sequence[InputBinding], outputs: Sequence[OutputBinding], switch: Switch
    ) -> None:
        super().__init__(states, inputs, outputs)
        self._switch = switch
        self.replaced.add(switch.input)
        self.switch = (switch.input, switch.later)
        self._rows: Value | None = None
        self._first_step: Mapping[str, OnnxValue] = {}

    def lower(self, lower: Lower, fed: Mapping[str, Value]) -> dict[str, OnnxValue]:
        def branch(choice: bool, values: Mapping[str, Value]) -> dict[str, OnnxValue]:
            shape = [1] * len(self.shapes[self._switch.input])
            return lower({**values, self._switch.input: ops.const(np.full(shape, choice))})

        def later_step(values: Mapping[str, Value]) -> dict[str, OnnxValue]:
            if not self._first_step and any(state.is_computed_once for state in self.states):
                self._first_step = branch(not self._switch.later, values)
                forget_names(self._first_step)
            return branch(self._switch.later, values)

        return super().lower(later_step, fed)

    def finish(self) -> None:
        graph = current_builder().graph
        self._hide_later_tokens()
        read = set(graph.nodes())
        for state in self.states:
            if state.is_computed_once and self.before[state.input].node in read:
                with building(graph, Origin(state.name, "ReadValue")):
                    first = require_tensor(self._first_step[state.output], "A cache")
                    _measure_inputs_only(first, list(self.fed.values()))
                    # The runtime refuses fixed sizes unless it can tell them from the initial value.
                    kept = ops.read_state(state.name, first, unknown_shape(first.rank))
                    ops.write_state(state.name, kept)
                    sizes = [size if isinstance(size, int) else 0 for size in self.shapes[state.input]]
                    sizes[state.batch_axis or 0] = 0
                    kept = ops.reshape(kept, sizes, special_zero=True)
                    graph.replace(self.before[state.input], ops.gather(kept, self._encoder_rows(), state.batch_axis))
        super().finish()

    def _encoder_rows(self) -> Value:
        """The row of the first step that each sequence descends from. The encoder's states themselves never move."""
        if self._rows is None:
            own = ops.cast(ops.positions(self.beams, 0), i32)
            rows = ops.gather(ops.read_state(_ROWS, own, self.beams.shape), self.beams, 0)
            pasts = self._pasts()
            # In a first step beam_idx means nothing, and GenAI gives zeros.
            self._rows = ops.select(ops.equal(next(iter(pasts.values())), 0), own, rows) if pasts else rows
            ops.write_state(_ROWS, self._rows)
        return self._rows

    def _pasts(self) -> dict[dims.Atom | None, Value]:
        """The lengths of the growing caches, by their symbols."""
        found: dict[dims.Atom | None, Value] = {}
        for name in self.after:
            if (axis := self.length_axes.get(name)) is not None and isinstance(size := self.shapes[name][axis], Sym):
                found.setdefault(dims.as_atom(size), ops.size_of(self.before[name], axis))
        return found

    def _hide_later_tokens(self) -> None:
        """Exporters trace the later steps with one token, and may then leave out the mask that a prompt needs."""
        graph, pasts, masked = current_builder().graph, self._pasts(), 0
        for node in graph.nodes():
            is_softmax = node.op is ops.softmax and node.attrs["axis"] == node.output.rank - 1
            if not is_softmax and node.op is not ops.attention:
                continue
            atoms = dims.free_atoms(node.output.shape[-1] if is_softmax else node.inputs[1].shape[-2])
            if (past := next((past for atom, past in pasts.items() if atom in atoms), None)) is not None:
                with building(graph, node.origin):
                    length = ops.size_of(self.fed[self.tokens.name], 1)
                    graph.replace(node.output, _masked(node, ops.causal_visibility(length, past + length)))
                masked += 1
        if 2 * masked < sum(name in self.length_axes for name in self.after):
            raise UnsupportedError(
                "--stateful cannot find the attention over each cache of this merged decoder",
                "Export the model with a current exporter, or convert it without --stateful",
            )


def _measure_inputs_only(value: Value, inputs: Sequence[Value]) -> None:
    """The first step reads the batch off its hidden states, which would keep all its layers in the IR."""
    graph, pending, seen = current_builder().graph, [value.node], set[Node]()
    places = {size: (x, axis) for x in reversed(inputs) for axis, size in enumerate(x.shape) if isinstance(size, Sym)}
    while pending:
        for place, x in enumerate((node := pending.pop()).inputs):
            sizes = x.elements() if x.contents is not None and x.dtype is i64 and x.rank < 2 else []
            if sizes and all(size in places or dims.is_plain(size) for size in sizes):
                vector = ops.vector(*(size if isinstance(size, int) else ops.size_of(*places[size]) for size in sizes))
                graph.set_input(node, place, vector if x.rank else ops.as_scalar(vector))
            elif x.node not in seen:
                seen.add(x.node)
                pending.append(x.node)


def _masked(node: Node, visible: Value) -> Value:
    x = node.inputs[0]
    mask = ops.select(ops.squeeze(visible, [0, 1]), ops.const(0, x.dtype), ops.hiding_score(x.dtype))
    if node.op is ops.softmax:
        return node.with_inputs(x + mask)
    given = [old for old in node.inputs[3:4] if old.rank]
    return node.with_inputs(*node.inputs[:3], given[0] + mask if given else mask, *node.inputs[4:])
