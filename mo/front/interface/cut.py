"""Cuts the ONNX graph at the inputs and outputs that the options name."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from mo.core.errors import UsageError
from mo.front.interface import OutputBinding
from mo.front.interface.inputs import Entry
from mo.front.interface.places import Place, input_place, output_tensors, split_renaming
from mo.front.onnx.loader import PLACEHOLDER, SourceGraph, SourceNode
from mo.options.conversion import Options
from mo.options.grammar.basic import quoted
from mo.options.grammar.inputs import InputSpec


def cut(source: SourceGraph, options: Options) -> tuple[list[Entry], list[OutputBinding]]:
    """Change `source` in place. The inputs that the user lists come first, and then the others that are needed."""
    outputs = _chosen_outputs(source, options.output)
    specs = _named_specs(options)
    places = [input_place(source, spec.name or "") for spec in specs]
    whole = list(dict.fromkeys(places))
    if len(whole) < len(places):
        twice = next(place for place in whole if places.count(place) > 1)
        names = [spec.name or "" for spec, place in zip(specs, places) if place == twice]
        raise UsageError(f"--input: {quoted(names)} stand for the same tensor", "Give it once")
    source.outputs = [output.renames or output.name for output in outputs]
    places = [_widened(source, place) for place in places]
    others = [Entry(node, node.outputs[0]) for node in source.inputs if Place(node.outputs[0]) not in places]
    listed = [_entry(source, place, spec) for place, spec in zip(places, specs)]
    if options.output or any(entry.upstream for entry in listed):
        needed = set(source.ordered())
        others = [entry for entry in others if entry.node in needed]
        for entry in listed:
            if entry.upstream and entry.node not in needed:
                raise UsageError(f"--input: no output depends on '{entry.spec.name}'", "Leave it out")
    count = sum(spec.name is not None for spec in options.input)
    entries = _with_shapes(listed[:count], others, options) + listed[count:]
    source.inputs = [entry.node for entry in entries]
    taken = Counter([*(entry.name for entry in entries), *(output.name for output in outputs)])
    if clash := next((output.name for output in outputs if output.renames and taken[output.name] > 1), None):
        raise UsageError(f"--output: another input or output is called '{clash}'", "Choose another new name")
    return entries, outputs


def _chosen_outputs(source: SourceGraph, names: Sequence[str]) -> list[OutputBinding]:
    if not names:
        return list(map(OutputBinding, source.outputs))
    chosen: dict[str, OutputBinding] = {}
    for item in names:
        name, new = split_renaming(source, item)
        tensors = output_tensors(source, name)
        if new and len(tensors) > 1:
            raise UsageError(
                f"--output: the node '{name}' has {len(tensors)} outputs", f"Rename one: '{name}:0->{new}'"
            )
        for tensor in tensors:
            if tensor in chosen:
                raise UsageError(f"--output: the tensor '{tensor}' is given twice", "Give it once")
            chosen[tensor] = OutputBinding(new or tensor, name, renames=tensor if new not in ("", tensor) else "")
    return list(chosen.values())


def _named_specs(options: Options) -> list[InputSpec]:
    """Those of --input, and then the inputs that only --freeze_placeholder_with_value names."""
    specs = {spec.name: spec for spec in options.input if spec.name is not None}
    for frozen in options.freeze_placeholder_with_value:
        spec = specs.setdefault(frozen.name or "", frozen)
        if spec is not frozen and spec.value is not None:
            raise UsageError(f"The input '{spec.name}' is frozen twice", "Give it one value")
        specs[frozen.name or ""] = spec._replace(value=frozen.value)
    return list(specs.values())


def _widened(source: SourceGraph, place: Place) -> Place:
    """A tensor's only use is the same as the tensor, whose name the new input can then have."""
    if place.consumer is None or place.tensor in source.outputs:
        return place
    uses = sum(list(node.needs).count(place.tensor) for node in source.ordered())
    return Place(place.tensor) if uses == 1 and place.consumer in source.ordered() else place


def _entry(source: SourceGraph, place: Place, spec: InputSpec) -> Entry:
    tensor, consumer, port = place
    if consumer:
        node = _add_input(source, f"{consumer.name}/placeholder_port_{port}")
        consumer.inputs = [node.outputs[0] if n == port else name for n, name in enumerate(consumer.inputs)]
        source.reconnect()
        position = next(n for n, proto in enumerate(source.proto.node) if proto is consumer.pb)
        return Entry(node, tensor, spec, tensor, (position, port))
    producer = source.producers.get(tensor)
    if producer and producer.op == PLACEHOLDER:
        return Entry(producer, tensor, spec)
    # The producer stays, under another name: its other outputs may be needed, and it tells the tensor's type.
    upstream = _free_name(source, f"{tensor}/cut_away")
    if producer:
        producer.outputs = [upstream if name == tensor else name for name in producer.outputs]
        source.producers[upstream] = source.producers.pop(tensor)
    node = _add_input(source, tensor)
    source.reconnect()
    return Entry(node, tensor, spec, upstream)


def _add_input(source: SourceGraph, wanted: str) -> SourceNode:
    return source.add_source(PLACEHOLDER, _free_name(source, wanted), None)


def _free_name(source: SourceGraph, wanted: str) -> str:
    while wanted in source.producers:
        wanted += "_"
    return wanted


def _with_shapes(listed: list[Entry], others: list[Entry], options: Options) -> list[Entry]:
    """Pair what goes by position with the listed inputs, or with all if none is listed."""
    entries = listed + others
    unnamed = [spec for spec in options.input if spec.name is None]
    shapes = [InputSpec(shape=shape) for shape in options.input_shape]
    for flag, specs in (("--input", unnamed), ("--input_shape", shapes)):
        if not specs:
            continue
        places = list(range(len(listed or others)))
        if len(specs) != len(places):
            places = [n for n in places if entries[n].spec.value is None]
            places = places or list(range(len(listed), len(entries)))
        if len(specs) != len(places):
            raise UsageError(
                f"{flag} has {len(specs)} items for the inputs {quoted([entries[n].name for n in places])}",
                "Give one for each, or go by name, as in --input 'NAME[1,3,224,224]'",
            )
        for n, spec in zip(places, specs):
            given = {field: value for field, value in spec._asdict().items() if value is not None}
            entries[n] = entries[n]._replace(spec=entries[n].spec._replace(**given))
    return entries
