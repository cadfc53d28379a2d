"""The model's inputs and outputs: from their ONNX declarations and the options to Parameter and Result nodes.

What only an option needs is imported only with it, which keeps a plain conversion's start short.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from mo.core.errors import InvalidModelError, UsageError
from mo.front.interface import InputBinding, Interface, OutputBinding, numbered_sequences
from mo.front.interface.binding import Binder
from mo.front.interface.inputs import Entry, check_dimension_names, make_shape, make_value
from mo.front.interface.labels import remove_strings, without_labels
from mo.front.interface.preprocess.layers import adapted_input, add_adapted_output
from mo.front.interface.preprocess.layouts import fitted, with_layouts
from mo.front.onnx.control.expansion import count_operators
from mo.front.onnx.extractor import Extractor
from mo.front.onnx.loader import SourceGraph
from mo.front.onnx.lower import Lowering
from mo.front.onnx.values import OnnxValue
from mo.graph.builder import building
from mo.graph.context import Context
from mo.graph.graph import Graph
from mo.graph.node import Value
from mo.options.grammar.basic import quoted

if TYPE_CHECKING:
    from mo.front.interface.state.variables import Variables

Extractors = Mapping[str, Extractor]


def lower_model(source: SourceGraph, extractors: Extractors, context: Context) -> tuple[Graph, Interface]:
    """This uses `source` up."""
    context.source_ops = count_operators(source)
    inputs, outputs = _bind(source, extractors, context)
    try:
        graph, interface = _lower_with_bindings(source, inputs, outputs, extractors, context)
    except InvalidModelError as error:
        from mo.front.interface.misfit import blame_changed_sizes
        from mo.front.interface.probing import Prober

        raise blame_changed_sizes(error, Prober(source, inputs, context), inputs, extractors)  # noqa: B904
    source.discard()
    graph.erase_dead()
    remove_strings(graph)
    graph.free_erased()
    return graph, interface


def _lower_with_bindings(
    source: SourceGraph,
    inputs: list[InputBinding],
    outputs: list[OutputBinding],
    extractors: Extractors,
    context: Context,
) -> tuple[Graph, Interface]:
    if any(binding.original_batch or binding.changed for binding in inputs):
        from mo.front.interface.resizing import follow_sizes

        inputs, extractors = follow_sizes(source, inputs, extractors, context)
    transforms = {transform.name: transform for transform in context.options.transform}
    variables = _variables(source, inputs, outputs, context)
    carried: list[str] = []
    if transform := transforms.get("LowLatency2"):
        from mo.front.interface.state.low_latency import LowLatency

        extractors = LowLatency(transform.use_const_initializer, carried).extractors(extractors)

    def lower(values: Mapping[str, Value]) -> dict[str, OnnxValue]:
        results = Lowering(source.model, extractors).lower(source, [values[binding.name] for binding in inputs])
        return {binding.name: result for binding, result in zip(outputs, results)}

    graph = Graph(context)
    with building(graph):
        values = _add_inputs(source, inputs, variables, context)
        results = variables.lower(lower, values) if variables else lower(values)
        outputs = _add_outputs(source, outputs, results, variables)
        if variables:
            variables.finish()
    if "LowLatency2" in transforms and not carried:
        context.warn("LowLatency2 has no effect: the model has no recurrent layer, and no loop that carries a value")
    interface = Interface(tuple(inputs), tuple(outputs), tuple(carried))
    if variables:
        interface = variables.described(interface)
    if interface.states:
        context.inform(
            f"The IR keeps these states: {quoted(interface.states, most=2 if context.options.stateful else 8)}"
        )
    return graph, interface


def _variables(
    source: SourceGraph, inputs: Sequence[InputBinding], outputs: Sequence[OutputBinding], context: Context
) -> Variables | None:
    if context.options.stateful:
        from mo.front.interface.state.decoder import cached_decoder

        return cached_decoder(source, inputs, outputs)
    if pairs := [pair for transform in context.options.transform for pair in transform.param_res_names]:
        from mo.front.interface.state.variables import named_states

        return named_states(pairs, inputs, outputs)
    return None


def _bind(
    source: SourceGraph, extractors: Extractors, context: Context
) -> tuple[list[InputBinding], list[OutputBinding]]:
    """Cuts `source`, and settles what the options say of each input and output."""
    options = context.options
    numbered_sequences.number_inputs(source, {spec.name for spec in options.input})
    own_inputs = [Entry(node, node.outputs[0]) for node in source.inputs]
    entries, outputs = own_inputs, list(map(OutputBinding, source.outputs))
    if options.input or options.input_shape or options.output or options.freeze_placeholder_with_value:
        from mo.front.interface.cut import cut

        entries, outputs = cut(source, options)
    if not outputs:
        raise InvalidModelError("The model has no outputs", "Name some with --output")
    check_dimension_names(source, [entry.tensor for entry in own_inputs + entries], dict(options.dims))
    inputs = Binder(source, own_inputs + entries, extractors, context).bind_all()
    inputs, outputs = with_layouts(inputs, outputs, options)
    if any(binding.source_layout for binding in inputs):
        from mo.front.interface.preprocess.evidence import check_layouts

        check_layouts(source, inputs)
    if options.frame_size or options.frame_format:
        from mo.front.interface.preprocess.frames import with_frames

        inputs = with_frames(source, inputs, context)
    if options.batch:
        from mo.front.interface.batch.inputs import with_batch

        inputs = with_batch(inputs, options.batch)
    if options.mean_values or options.scale_values or options.scale or options.reverse_input_channels:
        from mo.front.interface.preprocess.channels import with_channels

        convolved = {x for node in source.operators if node.op in ("Conv", "ConvTranspose") for x in node.inputs[:1]}
        inputs = with_channels(inputs, convolved, context)
    for binding in inputs:
        if binding.is_adapted and any(output.name == binding.name for output in outputs):
            raise UsageError(
                f"'{binding.name}' is an output too, and one name cannot stand before and after its preprocessing",
                "Leave it out of the outputs with --output",
            )
    return inputs, outputs


def _add_inputs(
    source: SourceGraph, inputs: Sequence[InputBinding], variables: Variables | None, context: Context
) -> dict[str, Value]:
    """Each input that is no state, as the model sees it, by name."""
    shapes = {binding.name: make_shape(source, binding, context.static_shapes) for binding in inputs}
    if variables:
        variables.prepare(shapes)
    return {
        binding.name: (adapted_input if binding.value is None else make_value)(binding, shapes[binding.name])
        for binding in inputs
        if not variables or binding.name not in variables.replaced
    }


def _add_outputs(
    source: SourceGraph,
    outputs: Sequence[OutputBinding],
    results: Mapping[str, OnnxValue],
    variables: Variables | None,
) -> list[OutputBinding]:
    added, kept = [], {state.output for state in variables.states} if variables else set()
    for binding in outputs:
        if binding.name in kept:
            added.append(binding)
            continue
        for name, value in numbered_sequences.output_tensors(source, binding.name, results[binding.name]):
            output, value = without_labels(binding._replace(name=name, **fitted(binding, value.rank)), value)
            added.append(output)
            add_adapted_output(added[-1], value)
    return added
