"""Stores weights as int8 or int4 codes. Layers still compute in floats, and the runtime unpacks as they go.

This comes after all other rewrites, so that each sees a plain constant and none has to look through the unpacking.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Sequence

import numpy as np

from mo import ops
from mo.back.compress.fp16 import label, store_as_half
from mo.back.compress.half_range import Role, Survey, settle
from mo.back.compress.packing import Matrix, Packing
from mo.back.compress.rounding import relative_importance
from mo.back.compress.selection import GROUP_SIZES, Selection, Use
from mo.back.workarounds.packed_weights import unpack_unpaired_rows_apart
from mo.back.workarounds.pointwise import unpack_apart_from_convolution
from mo.back.write.layout import first_with_same_bytes
from mo.core.dtype import Array, f32, u4, u8
from mo.core.errors import InvalidModelError, UnsupportedError
from mo.core.tensor import LazyTensor, Tensor, transposed
from mo.graph.builder import building
from mo.graph.context import Context
from mo.graph.graph import Graph
from mo.graph.node import Value
from mo.ops.composite.norms import is_normalized
from mo.rewrite.driver import rewrite
from mo.targets.target import DEVICES, RUNTIMES

_OUT_OF_RANGE = "beyond the range of f16 scales"


class Unrounded(LazyTensor):
    """A product's weight that is left in floats, for calibration to round to int4."""

    is_costly = True

    def __init__(self, tensor: Tensor) -> None:
        super().__init__(tensor.dtype, tensor.shape, [tensor], tensor.size, tensor.read)


def compress_weights(model: Graph) -> None:
    _refuse_missing_type(context := model.context)
    selection = Selection(model)
    weights = {Survey(_tensor(uses[0]), Role(is_weight=True)): uses for uses in _sharing_codes(list(selection.codes))}
    unfit = settle(weights, context)
    stored: Counter[str] = Counter()
    for survey, uses in weights.items():
        if survey in unfit:
            _refuse_unless_finite(survey, uses[0])
            selection.kept[_OUT_OF_RANGE] += 1
            continue
        packing = _packing(uses, selection, survey)
        stored["int4" if packing.codes is u4 else "int8"] += 1
        if context.options.calibration and packing.codes is u4 and _can_be_calibrated(uses, model):
            _read_instead(uses[0], [Unrounded(transposed(survey.tensor) if uses[0].transposed else survey.tensor)])
            continue
        tensors = packing.outputs(uses[0].shape, uses[0].row_axes)
        for use in uses:
            _read_instead(use, tensors)
    tables = [table for table in selection.factor_tables if table.dtype is f32]
    stored["f16"] = len(tables) - len(store_as_half(tables, context))
    workarounds = (unpack_apart_from_convolution, unpack_unpaired_rows_apart)
    rewrite(model, [workaround for workaround in workarounds if workaround.quirk.affects(context.target)])
    _tell(model, selection, +stored)


def _refuse_missing_type(context: Context) -> None:
    if context.options.compress_weights == "int4" and u4.name in context.target.missing_types:
        first = next(name for name, target in RUNTIMES.items() if u4.name not in target.missing_types)
        later = f", or --target_runtime {first} or later" * (not DEVICES[context.target.device].only_runtime)
        raise UnsupportedError(f"{context.target} has no 4-bit weights", f"Use --compress_weights int8{later}")


def _tensor(use: Use) -> Tensor:
    assert use.constant.tensor
    return use.constant.tensor


def _sharing_codes(uses: Sequence[Use]) -> list[list[Use]]:
    """A weight is stored once for all that read it along the same axis, such as an embedding and a tied head."""
    twins = first_with_same_bytes(map(_tensor, uses))
    sharing: dict[Hashable, list[Use]] = {}
    for use in uses:
        key = (twins[_tensor(use)], use.constant.type, use.row_axes, use.transposed)
        sharing.setdefault(key, []).append(use)
    return list(sharing.values())


def _packing(uses: Sequence[Use], selection: Selection, survey: Survey) -> Packing:
    first = uses[0]
    matrix = Matrix(survey.tensor, first.inputs, first.transposed)
    if all(selection.codes[use] is u4 for use in uses) and (group := selection.group_size(first)):
        return Packing(matrix, u4, group, survey, _importance(first))
    return Packing(matrix, u8, first.inputs, survey, None)


def _importance(use: Use) -> Array | None:
    """Behind a norm, its weight and bias tell how large each input is, with no need for data."""
    x, mean_squares = use.layer.inputs[0], np.zeros(use.inputs)
    if use.port == 0 or use.layer.attrs["transpose_a"]:
        return None
    for op in (ops.add, ops.multiply):
        x = x.inputs[0] if x.op is ops.convert else x
        if x.op is op and (factor := x.inputs[1].tensor) and factor.shape[-1:] == (use.inputs,) == (factor.size,):
            x, mean_squares = x.inputs[0], mean_squares + factor.read(0, factor.size).astype(np.float64) ** 2
        elif op is ops.multiply:
            return None
    return relative_importance(mean_squares) if is_normalized(x) and np.isfinite(mean_squares).all() else None


def _can_be_calibrated(uses: Sequence[Use], model: Graph) -> bool:
    (layer, port, row_axes, _), *others = uses
    return not others and layer.graph is model and port == row_axes == 1 and not layer.attrs["transpose_a"]


def _read_instead(use: Use, tensors: Sequence[Tensor]) -> None:
    """`tensors` are the weight with its inputs last: whole, or as codes, scales and zero points."""
    layer, earlier, names = use.layer, use.operand, use.constant.names
    graph = layer.graph
    assert graph
    with building(graph, layer.origin):
        weight, *grid = map(ops.const, tensors)
        weight.names = weight.names or names[:1]
        if grid:
            weight = ops.reshape(_dequantized(weight, *grid), list(use.shape))
        if weight.dtype is not earlier.dtype:
            weight = ops.unfoldable_convert(weight, destination_type=earlier.dtype)
    graph.set_input(layer, use.port, weight)
    if use.transposed:
        layer.attrs = {**layer.attrs, **({"transpose_b": True} if use.port else {"transpose_a": False})}
    graph.erase_unused([earlier.node])


def _dequantized(codes: Value, scale: Value, zero: Value) -> Value:
    """In f16 and with an integer zero point, which is the form that the plugins keep packed."""
    wide_codes, wide_zero = (ops.unfoldable_convert(x, destination_type=scale.dtype) for x in (codes, zero))
    return (wide_codes - wide_zero) * scale


def _refuse_unless_finite(survey: Survey, use: Use) -> None:
    if not survey.is_finite:
        raise InvalidModelError(
            f"The weight {label(use.constant)} holds NaN or infinity, so it cannot be compressed",
            "Export the model again, or leave that layer out with --compress_exclude",
            origin=use.layer.origin,
        )


def _tell(model: Graph, selection: Selection, stored: Counter[str]) -> None:
    context = model.context
    context.compression = {"stored": dict(stored), "kept": dict(selection.kept)}
    counts = ", ".join(f"{count} as {name}" for name, count in stored.items()) or "none"
    reasons = ", ".join(f"{count} {reason}" for reason, count in selection.kept.items())
    context.inform(f"Compressed weights: {counts}" + (f"; left as they are: {reasons}" if reasons else ""))
    if selection.ungrouped:
        use, wanted = selection.ungrouped[0], context.options.group_size
        fitting = next((size for size in (*GROUP_SIZES, 16) if use.inputs % size == 0), None)
        remedy = f"--group_size {fitting}" if fitting else "--compress_weights int8"
        context.warn(
            f"Its rows of {use.inputs} weights do not divide into groups of {max(wanted or GROUP_SIZES[-1], 16)}, "
            f"so it is not compressed. Use {remedy}",
            use.layer.origin,
        )
