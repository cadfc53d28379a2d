"""Finds a decoder's cache among the inputs and outputs of the ONNX graph."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from mo.core.errors import UsageError
from mo.front.interface import InputBinding, OutputBinding, State
from mo.front.interface.preprocess.pairing import is_float
from mo.front.onnx.loader import SourceGraph, SourceNode
from mo.options.grammar.shapes import Range

_RENAMINGS = (("past_key_values", "present"), ("past_key_value", "present"), ("past", "present"))
# For each output of an operator that extends a cache itself, the input that holds the past.
_PAST_OF_OUTPUT = {
    ("", "Attention"): {1: 4, 2: 5},
    ("com.microsoft", "Attention"): {1: 4},
    ("com.microsoft", "GroupQueryAttention"): {1: 3, 2: 4},
    ("com.microsoft", "MultiHeadAttention"): {1: 6, 2: 7},
}


class Switch(NamedTuple):
    """The input by which a merged decoder chooses between its first step and the later ones."""

    input: str
    later: bool  # its value for the later ones
    node: SourceNode


def find_caches(
    source: SourceGraph, inputs: Sequence[InputBinding], outputs: Sequence[OutputBinding]
) -> tuple[list[State], Switch | None]:
    """By the names that exporters give, and else by an output that is an input made longer."""
    pasts = {x.name: x for x in inputs if x.value is None and is_float(x) and len(x.shape) > 1}
    presents = [y.name for y in outputs]
    pairs = {past: present for past in pasts for present in _present_names(past) if present in presents}
    for present in presents:
        past = _extended(source, present)
        if past in pasts and past not in pairs and present not in pairs.values() and _may_grow(pasts[past]):
            pairs[past] = present
    switch = _switch(source, pairs)
    states = [State(past, pairs[past]) for past in pasts if past in pairs]
    if switch:
        states = [state._replace(is_computed_once=not _is_updated(switch, state)) for state in states]
    else:  # a cache that only passes through comes from another model
        states = [state for state in states if _behind_copies(source, state.output) != state.input]
    if all(state.is_computed_once for state in states):
        raise _no_cache(list(pasts))
    return states, switch


def _present_names(past: str) -> Iterator[str]:
    return (past.replace(old, new, 1) for old, new in _RENAMINGS if old in past)


def _may_grow(past: InputBinding) -> bool:
    return len(past.shape) > 2 and any(isinstance(size, Range) for size in past.shape[1:])


def _behind_copies(graph: SourceGraph, tensor: str) -> str:
    while (node := graph.producers.get(tensor)) and node.op == "Identity" and node.inputs:
        tensor = node.inputs[0]
    return tensor


def _extended(graph: SourceGraph, tensor: str) -> str | None:
    """The tensor that this one continues, if the model goes on to read the two together."""
    if (node := graph.producers.get(tensor := _behind_copies(graph, tensor))) is None:
        return None
    place = node.outputs.index(tensor)
    if node.op == "If":
        branches = (_extended(body, name) for body in node.bodies.values() for name in body.outputs[place : place + 1])
        return next(filter(None, branches), None)
    if node.op == "Concat":
        is_read = any(user.op != "Identity" or graph.out_degree(user) for user in graph.successors(node))
        past = 0 if is_read else None
    else:
        past = _PAST_OF_OUTPUT.get((node.domain, node.op), {}).get(place)
    return _behind_copies(graph, node.inputs[past]) if past is not None and past < len(node.inputs) else None


def _switch(source: SourceGraph, pairs: dict[str, str]) -> Switch | None:
    inputs = {node.outputs[0] for node in source.inputs}
    for node in dict.fromkeys(source.producers.get(present) for present in pairs.values()):
        if node and node.op == "If" and node.inputs and node.inputs[0] in inputs:
            readers = [key for key, body in node.bodies.items() if not pairs.keys().isdisjoint(body.free_names)]
            if len(readers) == 1:
                return Switch(node.inputs[0], readers[0] == "then_branch", node)
    return None


def _is_updated(switch: Switch, state: State) -> bool:
    """For the encoder's keys and values, the later steps give a constant or the past itself."""
    if state.output not in switch.node.outputs:
        return True
    body = switch.node.bodies["then_branch" if switch.later else "else_branch"]
    present = body.outputs[switch.node.outputs.index(state.output)]
    reads_past = any(state.input in node.needs for node in body.ordered([present]))
    return reads_past and _behind_copies(body, present) != state.input


def _no_cache(inputs: Sequence[str]) -> UsageError:
    if past := next((name for name in inputs if any(_present_names(name))), None):
        return UsageError(
            f"--stateful: no output continues the input '{past}'",
            "Keep the cache's outputs, which --stateful removes, or name the pairs with --transform MakeStateful",
        )
    return UsageError(
        "--stateful: the model has no cache of keys and values among its inputs and outputs",
        "Export it with one, as in: optimum-cli export onnx --task text-generation-with-past. Of an encoder and "
        "its decoder, convert decoder_model_merged.onnx. For other states, use --transform MakeStateful",
    )
