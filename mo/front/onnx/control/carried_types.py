"""The forms in which an item passes through a branch or a loop as plain tensors."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TypeAlias

from mo import ops
from mo.core.dtype import DType
from mo.core.errors import InvalidModelError
from mo.core.shape import TensorType
from mo.front.onnx.control.sequences import Listed, Packed, Sizes, TensorSequence, fixed_sizes, shared_sizes
from mo.front.onnx.values import OnnxValue, OptionalValue
from mo.graph.node import Value


@dataclass(frozen=True)
class ListForm:
    types: tuple[TensorType, ...]
    dtype: DType | None


@dataclass(frozen=True)
class PackedForm:
    dtype: DType
    sizes: Sizes


@dataclass(frozen=True)
class MaybeForm:
    content: Form | None


Form: TypeAlias = TensorType | ListForm | PackedForm | MaybeForm


def form_of(item: OnnxValue) -> Form:
    if isinstance(item, Value):
        return item.type
    if isinstance(item, OptionalValue):
        return MaybeForm(None if item.content is None else form_of(item.content))
    if isinstance(item, Listed):
        return ListForm(tuple(x.type for x in item.items), item.dtype)
    assert isinstance(item, TensorSequence) and item.dtype
    return PackedForm(item.dtype, item.sizes)


def covering(a: Form, b: Form) -> Form:
    """A form that serves for both, equal to `a` if that does. The sizes of plain tensors are free to vary."""
    if isinstance(a, MaybeForm) or isinstance(b, MaybeForm):
        first, second = (form.content if isinstance(form, MaybeForm) else form for form in (a, b))
        return MaybeForm(covering(first, second) if first and second else first or second)
    if isinstance(a, TensorType) and isinstance(b, TensorType):
        ops.either_type(a, b)
        return a
    if isinstance(a, TensorType) or isinstance(b, TensorType):
        raise InvalidModelError("A result is a tensor in one branch or iteration, and a sequence in another")
    if a.dtype and b.dtype and a.dtype is not b.dtype:
        raise InvalidModelError(f"A sequence holds {a.dtype} in one branch or iteration, and {b.dtype} in another")
    if isinstance(a, ListForm) and isinstance(b, ListForm) and _ranks(a) == _ranks(b):
        return a
    return packed_form(a, b)


def packed_form(*forms: ListForm | PackedForm) -> PackedForm:
    """The form for all of these, which are not all empty, whatever the length."""
    each = [form.sizes for form in forms if isinstance(form, PackedForm)]
    each += [fixed_sizes(type.shape) for form in forms if isinstance(form, ListForm) for type in form.types]
    return PackedForm(next(form.dtype for form in forms if form.dtype), shared_sizes(each))


def flattened(item: OnnxValue | None, form: Form | None) -> list[Value]:
    """The tensors that stand for `item` in a form that covers it; for no item, any that fit."""
    match form:
        case MaybeForm(None) | None:
            return []
        case MaybeForm(content):
            if not isinstance(item, OptionalValue):
                return [ops.const(item is not None), *flattened(item, content)]
            return [ops.const(False) if item.present is None else item.present, *flattened(item.content, content)]
        case ListForm(types):
            return list(item.items if isinstance(item, Listed) else map(_blank, types))
        case PackedForm(dtype, sizes):
            is_filled = isinstance(item, TensorSequence) and not (isinstance(item, Listed) and not item.items)
            packed = item.packed() if is_filled and isinstance(item, TensorSequence) else Packed.empty(dtype, sizes)
            return [packed.flat, packed.table]
    assert isinstance(form, TensorType)
    return [item if isinstance(item, Value) else _blank(form)]


def rebuilt(form: Form, values: Iterator[Value]) -> OnnxValue:
    """The reverse of `flattened`; takes as many values as it needs."""
    match form:
        case MaybeForm(content):
            return OptionalValue() if content is None else OptionalValue(next(values), rebuilt(content, values))
        case ListForm(types, dtype):
            return Listed(tuple(next(values) for _ in types), dtype)
        case PackedForm(_, sizes):
            return Packed(next(values), next(values), sizes)
    return next(values)


def _ranks(form: ListForm) -> list[int]:
    return [len(type.shape) for type in form.types]


def _blank(type: TensorType) -> Value:
    return ops.filled(0, [int(size or 0) for size in fixed_sizes(type.shape)], type.dtype)
