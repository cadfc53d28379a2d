"""Chooses the form of each quantization: exact, or the one that integer kernels match."""

from __future__ import annotations

from collections.abc import Sequence

from mo import ops
from mo.graph.graph import Graph
from mo.middle.quantization import division, exact, kernels, products, zeros
from mo.rewrite import invariants
from mo.rewrite.driver import rewrite
from mo.rewrite.rule import Rule
from mo.targets.quirks.quantization import ACTIVATIONS_QUANTIZED_AGAIN


def choose_quantized_forms(model: Graph, extension_rules: Sequence[Rule]) -> None:
    if extension_rules:
        rewrite(model, extension_rules)
    if invariants.has_only_ir_operations(model):
        return
    if ACTIVATIONS_QUANTIZED_AGAIN.affects(model.context.target) and _needs_exact_activations(model):
        model.context.runtime_options["DYNAMIC_QUANTIZATION_GROUP_SIZE"] = "0"
    # Each stage needs to see the producers that a later one takes apart.
    rewrite(model, [products.keep_sums_as_floats, products.move_scales_before_product])
    tested = zeros.tested_for_zero(model)
    if not model.context.options.strict:
        kernels.use_fake_quantize(model, exact=tested)
        rewrite(model, [products.divide_plainly_before_products])
    rewrite(model, [products.expand_exact_int_product])
    rewrite(model, [exact.center_in_integers], lambda node: not (node in tested or exact.needs_last_bit(node)))
    rewrite(model, [exact.expand_dequantize])
    rewrite(model, [exact.expand_quantize, exact.expand_dynamic_quantize, division.expand_quotient])


def _needs_exact_activations(model: Graph) -> bool:
    """A model that only stores its weights packed leaves the activations to the runtime, unless with --strict."""
    nodes = (node for graph in model.graphs() for node in graph.nodes_of(ops.dequantize))
    return any(model.context.options.strict or not node.inputs[0].is_constant for node in nodes)
