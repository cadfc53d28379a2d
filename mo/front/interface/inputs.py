"""Settles each input's type and shape from the options and the model, and makes its value in the graph."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from mo.core import dim as dims
from mo.core import dtype as dtypes
from mo.core.dim import Dim
from mo.core.errors import ConversionError, UsageError, did_you_mean
from mo.core.shape import TensorType
from mo.front.interface import InputBinding
from mo.front.interface.numbered_sequences import not_a_tensor
from mo.front.onnx.loader import SourceGraph, SourceNode
from mo.front.onnx.read.types import declared_sizes, dtype_of
from mo.graph.builder import current_builder
from mo.graph.node import Value
from mo.options.grammar.basic import quoted
from mo.options.grammar.inputs import InputSpec
from mo.options.grammar.shapes import Range, Size, Sizes, format_sizes


class Entry(NamedTuple):
    """An input of the graph, and what the user says of it."""

    node: SourceNode
    tensor: str  # the one that it stands for in the ONNX model
    spec: InputSpec = InputSpec()
    upstream: str = ""  # at a cut: the tensor that used to flow here
    operand: tuple[int, int] | None = None

    @property
    def name(self) -> str:
        return self.node.outputs[0]


class Known(NamedTuple):
    """What the model tells of a tensor."""

    type: str | None = None
    shape: Sizes | None = None


def declared(source: SourceGraph, tensor: str, named_sizes: Mapping[str, Size]) -> Known:
    """A size of 0 or -1 is how some exporters say "unknown"."""
    proto = source.declared.get(tensor)
    if proto is None or not proto.WhichOneof("value"):
        return Known()
    if not proto.HasField("tensor_type"):
        raise not_a_tensor(tensor, proto)
    code, sizes = proto.tensor_type.elem_type, declared_sizes(proto)
    shape = [named_sizes.get(size, Range()) if isinstance(size, str) else size or Range() for size in sizes or ()]
    return Known(dtype_of(code).name if code else None, None if sizes is None else tuple(shape))


def inferred(value: Value) -> Known:
    def size(dim: Dim) -> Size:
        if isinstance(dim, int):
            return int(dim)
        lower, upper = dims.bounds(dim)
        return Range() if upper >= 2**62 else Range(int(max(lower, 0)), int(upper))

    return Known(value.dtype.name, tuple(map(size, value.shape)))


def check_dimension_names(source: SourceGraph, tensors: Sequence[str], given: Mapping[str, Size]) -> None:
    sizes = (size for tensor in tensors for size in declared_sizes(source.declared.get(tensor)) or ())
    names = list(dict.fromkeys(size for size in sizes if isinstance(size, str) and size != "?"))
    for name in given:
        if name not in names:
            remedy = f"The named ones are {quoted(names)}" if names else "None has a name: give shapes with --input"
            raise UsageError(f"--dims: no input has a dimension '{name}'", did_you_mean(name, names) or remedy)


def bind(entry: Entry, known: Known) -> InputBinding:
    spec, name = entry.spec, entry.name
    model_type = known.type or spec.type
    shape, value = known.shape if spec.shape is None else spec.shape, None
    if spec.shape is not None and known.shape is not None and len(spec.shape) != len(known.shape):
        raise UsageError(
            f"The shape {format_sizes(spec.shape)} has rank {len(spec.shape)}, "
            f"but '{name}' is {format_sizes(known.shape)}",
            f"Give {len(known.shape)} sizes, in the model's own layout",
        )
    if model_type is None:
        raise _unknown("type", entry, f"{name}{format_sizes(shape or (1, 3, 224, 224))}{{f32}}")
    if spec.value is not None:
        from mo.front.interface.freezing import frozen

        shape, value = frozen(name, spec, shape, model_type)
    if shape is None:
        raise _unknown("shape", entry, f"{name}[1,3,224,224]")
    type = model_type if value is not None else spec.type or model_type
    return InputBinding(
        name, entry.tensor, model_type, type, shape, bool(entry.upstream), entry.operand, spec.name or "", value
    )


def _unknown(what: str, entry: Entry, example: str) -> ConversionError:
    cause = f"The {what} at the cut '{entry.name}' is not known" if entry.upstream else f"'{entry.name}' has no {what}"
    return UsageError(cause, f"Give it one, as in --input '{example}'")


def make_value(binding: InputBinding, shape: Sequence[Dim]) -> Value:
    """The input as the model sees it, with no preprocessing in front."""
    dtype = dtypes.BY_NAME[binding.model_type]
    if binding.value is None:
        return current_builder().parameter(TensorType(dtype, tuple(shape)), binding.name)
    from mo.front.interface.freezing import frozen_tensor

    return current_builder().constant(frozen_tensor(binding))


def make_shape(source: SourceGraph, binding: InputBinding, static: bool) -> list[Dim]:
    """Exporters reuse one name for unequal sizes, so each axis has a symbol of its own."""
    labels = dict(enumerate(declared_sizes(source.declared.get(binding.tensor)) or ()))

    def dim(size: Size, label: object) -> Dim:
        if isinstance(size, Range):
            upper = math.inf if size.upper is None else size.upper
            return dims.unknown(label if isinstance(label, str) else "?", size.lower, upper)
        return size if static else dims.nominal(size)

    return [dim(size, labels.get(axis)) for axis, size in enumerate(binding.shape)]
