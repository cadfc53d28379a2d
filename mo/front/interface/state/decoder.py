"""--stateful: a decoder keeps its cache, and `beam_idx` says which row of it each sequence continues."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

from mo import ops
from mo.core import dim as dims
from mo.core.dim import Dim, Sym, label_of
from mo.core.dtype import DType, f16, i32, i64
from mo.core.errors import UnsupportedError, UsageError
from mo.core.shape import TensorType
from mo.front.interface import InputBinding, OutputBinding, State
from mo.front.interface.state.caches import find_caches
from mo.front.interface.state.positions import rotate_by_position_ids
from mo.front.interface.state.variables import Lower, Shapes, Variables
from mo.front.onnx.loader import SourceGraph
from mo.front.onnx.values import OnnxValue
from mo.graph.builder import current_builder
from mo.graph.node import Value
from mo.graph.order import postorder

_FLAG = "--stateful"
_PER_TOKEN = (ops.POSITION_IDS, "token_type_ids")
_PER_SEQUENCE = (*_PER_TOKEN, "attention_mask", "decoder_attention_mask")


def cached_decoder(source: SourceGraph, inputs: Sequence[InputBinding], outputs: Sequence[OutputBinding]) -> Decoder:
    states, switch = find_caches(source, inputs, outputs)
    if switch is None:
        return Decoder(states, inputs, outputs)
    from mo.front.interface.state.merged import MergedDecoder

    return MergedDecoder(states, inputs, outputs, switch)


class Decoder(Variables):
    """All caches get one symbol for their length, so that what follows from it is computed once for all layers."""

    def __init__(
        self, states: Sequence[State], inputs: Sequence[InputBinding], outputs: Sequence[OutputBinding]
    ) -> None:
        super().__init__(_FLAG, states, inputs, outputs)
        if ops.BEAM_IDX in self.inputs:
            raise UsageError(
                f"{_FLAG} adds the input '{ops.BEAM_IDX}', but the model has one", "Use --transform MakeStateful"
            )
        self.tokens = self._tokens()
        self.length_axes: dict[str, int] = {}  # by the state's input
        self._added: list[Value] = []

    def _tokens(self) -> InputBinding:
        """The input that is [batch, new tokens, ...]."""
        fed = [x for x in self.inputs.values() if x.name not in self.replaced and len(x.shape) > 1 and x.value is None]
        named = [x for x in fed if x.name in ops.TOKEN_INPUTS]
        if found := named or [x for x in fed if not re.search("mask|position|encoder|past", x.name)]:
            return found[0]
        raise UsageError(f"{_FLAG}: no input holds the new tokens of each sequence", "Use --transform MakeStateful")

    def prepare(self, shapes: Shapes) -> None:
        super().prepare(shapes)
        batch, length = shapes[self.tokens.name][:2]
        for name in shapes.keys() & _PER_SEQUENCE:
            shared = (batch, length) if name in _PER_TOKEN else (batch,)
            for axis, size in enumerate(shared if len(shapes[name]) == 2 else ()):
                if self.inputs[name].shape[axis] == self.tokens.shape[axis]:
                    shapes[name][axis] = size
        lengths: dict[bool, Dim] = {}
        for place, state in enumerate(self.states):
            shape = shapes[state.input] = [int(size) if isinstance(size, int) else size for size in shapes[state.input]]
            batch_axis = self._batch_axis(state, shape, batch)
            self.states[place] = state._replace(batch_axis=batch_axis)
            shape[batch_axis] = batch
            if (along := _length_axis(shape, batch_axis)) is not None:
                self.length_axes[state.input] = along
                past = dims.unknown(label_of(shape[along]) or "?")  # from 0, whatever bounds are given
                shape[along] = lengths.setdefault(state.is_computed_once, past)

    def _batch_axis(self, state: State, shape: Sequence[Dim], batch: Dim) -> int:
        labels = [label_of(size) or "" for size in shape]
        if (label := label_of(batch)) in labels:
            return labels.index(label)
        is_product = re.search(r"\*| x ", labels[0])
        fitting = [axis for axis in (0, 1) if (isinstance(shape[axis], Sym) and not is_product) or shape[axis] == batch]
        if not fitting:
            raise UnsupportedError(
                f"{_FLAG}: the cache '{state.input}' has no axis with one row for each sequence",
                "Export the model with a current exporter, or use --transform MakeStateful",
            )
        return fitting[0]

    def lower(self, lower: Lower, fed: Mapping[str, Value]) -> dict[str, OnnxValue]:
        batch, length = self.shapes[self.tokens.name][:2]
        if ops.POSITION_IDS not in self.inputs:
            self._add_input(ops.POSITION_IDS, i64, (batch, length))
        self.beams = self._add_input(ops.BEAM_IDX, i32, (batch,))
        with _at_least_one(length):
            results = super().lower(lower, fed)
            if self._have_equal_lengths():
                return results
            forget_names(results)
            for name, axis in self.length_axes.items():
                self.shapes[name][axis] = dims.unknown()
            return super().lower(lower, fed)

    def _add_input(self, name: str, dtype: DType, shape: tuple[Dim, ...]) -> Value:
        self.inputs[name] = InputBinding(name, name, dtype.name, dtype.name, self.tokens.shape[: len(shape)])
        self._added.append(current_builder().parameter(TensorType(dtype, shape), name))
        return self._added[-1]

    def _have_equal_lengths(self) -> bool:
        """Caches that start equally long stay so if one step keeps them so. Some models trim those of a window."""
        lengths: dict[Dim, Dim] = {}
        for name, after in self.after.items():
            if (axis := self.length_axes.get(name)) is not None:
                first = lengths.setdefault(self.shapes[name][axis], after.shape[axis])
                if not dims.same(first, after.shape[axis]):
                    return False
        return True

    def read(self, state: State, initial: Value) -> Value:
        """The last step may have had another number of sequences."""
        kept = super().read(state, initial)
        sizes = enumerate(kept.shape)
        kept.shape = tuple(dims.unknown() if n == state.batch_axis and isinstance(s, Sym) else s for n, s in sizes)
        return ops.gather(kept, self.beams, state.batch_axis)

    def _keep_in_inner_type(self, state: State) -> None:
        """A model in f16 may give its cache as f32, only to narrow it again."""
        graph, before, after = current_builder().graph, self.before[state.input], self.after.get(state.input)
        if after is None or after.op is not ops.convert or after.inputs[0].dtype is not f16:
            return
        users = [node for node, _ in before.uses()]
        if all(node.op is ops.measure or (node.op is ops.convert and node.output.dtype is f16) for node in users):
            self.before[state.input] = narrow = self.read(state, ops.const(0, f16))
            self.after[state.input] = after.inputs[0]
            for node in users:
                graph.replace(node.output, ops.shape_of(narrow) if node.op is ops.measure else narrow)

    def finish(self) -> None:
        graph, pasts = current_builder().graph, [self.shapes[name][axis] for name, axis in self.length_axes.items()]
        if len(self._added) > 1:
            rotate_by_position_ids(graph, self._added[0], pasts)
        for state in self.states:
            self._keep_in_inner_type(state)
        super().finish()
        graph.erase_dead()
        for value in self._added:
            if value is not self.beams and not any(value.uses()):
                del self.inputs[value.attrs["name"]]
                graph.remove_parameter(value.node)


@contextmanager
def _at_least_one(length: Dim) -> Iterator[None]:
    """A step has a token, so x[-length:] is `length` long. The IR's input need not declare that."""
    atoms = [atom for atom in dims.atoms(length) if atom.lower == 0]
    for atom in atoms:
        atom.lower = 1
    yield
    for atom in atoms:
        atom.lower = 0


def forget_names(results: Mapping[str, OnnxValue]) -> None:
    """Of a lowering that is done again, whose values the next one may reuse."""
    roots = [value.node for value in results.values() if isinstance(value, Value)]
    for node in postorder(roots, lambda node: (x.node for x in node.inputs)):
        for value in node.outputs:
            value.names = []


def _length_axis(shape: Sequence[Dim], batch_axis: int) -> int | None:
    """A guess, which only decides what is shared."""
    axes = [axis for axis, size in enumerate(shape) if isinstance(size, Sym) and axis != batch_axis]
    named = [axis for axis in axes if re.search("past|seq|len", label_of(shape[axis]) or "")]
    return next(iter(named or [axis for axis in axes if axis == len(shape) - 2] or axes), None)
