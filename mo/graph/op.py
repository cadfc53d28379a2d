"""The definition of an IR operation: a type rule, and optionally how it folds and when it does nothing."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextvars import ContextVar
from functools import cached_property
from typing import TYPE_CHECKING, Any, Generic, TypeAlias, TypeVar, overload

import numpy as np

from mo.core.dtype import Array
from mo.core.shape import TensorType
from mo.graph.signature import OperandKind, Signature, keyword_names

if TYPE_CHECKING:
    from mo.core.tensor import Tensor
    from mo.graph.builder import Builder
    from mo.graph.node import Value

Data: TypeAlias = "float | np.generic | Array | Sequence[Any]"
Operand: TypeAlias = "Value | Data"
Outputs = TypeVar("Outputs", covariant=True)
Function = TypeVar("Function", bound=Callable[..., Any])

BUILDER: ContextVar[Builder] = ContextVar("builder")
OPERATORS: dict[str, Op[Value]] = {}  # what Python's operators mean on values


Hook: TypeAlias = Callable[[Sequence[Any], Mapping[str, Any], TensorType], Any]  # of operands, attributes and result


def _hook(function: Callable[..., Any]) -> Hook:
    """The function is given the operands, and those attributes that it names; `out` is the result's type."""
    if not (wanted := keyword_names(function)):
        return lambda operands, attrs, out: function(*operands)
    if wanted == ("out",):
        return lambda operands, attrs, out: function(*operands, out=out)
    return lambda operands, attrs, out: function(*operands, **{n: out if n == "out" else attrs[n] for n in wanted})


class Op(Generic[Outputs]):
    """One version of an IR operation. Calling it adds it to the current graph."""

    def __init__(
        self,
        type: str,
        opset: int,
        infer: Callable[..., Any],
        *,
        fixed: Mapping[str, Any] | None = None,
        operator: str = "",
        version: str = "",
        pure: bool = True,
        virtual: bool = False,
        commutative: bool = False,
        elementwise: bool = False,
        takes_weights: bool = False,
        discontinuous: bool = False,
    ) -> None:
        self.type, self.opset, self.infer = type, opset, infer
        self.version = version or f"opset{opset}"  # a runtime extension's operation has its own label
        self.fixed = fixed or {}  # written to the XML, but never varied
        self.pure = pure  # an impure operation is never folded or merged
        self.virtual = virtual  # not in IR: it stands for several operations until a pass chooses them
        self.commutative = commutative
        self.elementwise = elementwise
        self.takes_weights = takes_weights  # sums many products or looks up rows, so that values near 0 hardly matter
        self.discontinuous = discontinuous  # the least rounding of an operand can change the result by a whole step
        self.fold: Hook | None = None
        self.symbolic_fold: Hook | None = None
        self.lazy_fold: Hook | None = None
        self.identity: Hook | None = None
        if operator:
            OPERATORS[operator] = self  # type: ignore[assignment]

    # A model uses few of the operations, so a signature is read at its first use and not on import.
    @cached_property
    def signature(self) -> Signature:
        return Signature(self.infer)

    @cached_property
    def defaults(self) -> dict[str, Any]:
        return {name: self.signature.defaults.get(name) for name in self.signature.keywords}

    @cached_property
    def index_operands(self) -> set[int]:
        return self.signature.places_of(OperandKind.INDICES)

    @cached_property
    def mask_operands(self) -> set[int]:
        return self.signature.places_of(OperandKind.MASK)

    @cached_property
    def has_many_outputs(self) -> bool:
        return self.signature.returns_list

    def __call__(self, *operands: Operand | None, **attrs: Any) -> Outputs:
        outputs = BUILDER.get().emit(self, operands, attrs)
        return outputs if self.has_many_outputs else outputs[0]  # type: ignore[return-value]

    def folds(self, function: Function) -> Function:
        """Declare the result for NumPy arrays. It may be None where the runtime's would differ."""
        self.fold = _hook(function)
        return function

    def folds_sizes(self, function: Function) -> Function:
        """Declare the result for object arrays of `Dim`; `Ints` operands come as plain numbers."""
        self.symbolic_fold = _hook(function)
        return function

    def folds_lazily(self, function: Callable[..., Tensor | None]) -> Callable[..., Tensor | None]:
        """Declare the result for `Tensor`s of any size, as one that streams."""
        self.lazy_fold = _hook(function)
        return function

    def simplifies_to_input(self, function: Callable[..., Value | None]) -> Callable[..., Value | None]:
        """Declare when the operation does nothing: return the operand that it equals."""
        self.identity = _hook(function)
        return function

    def __repr__(self) -> str:
        return f"{self.type}-{self.opset}"


class _Definition:
    def __init__(self, type: str, opset: int, traits: dict[str, Any]) -> None:
        self._arguments, self._traits = (type, opset), traits

    @overload
    def __call__(self, infer: Callable[..., TensorType]) -> Op[Value]: ...
    @overload
    def __call__(self, infer: Callable[..., list[TensorType]]) -> Op[tuple[Value, ...]]: ...
    def __call__(self, infer: Callable[..., Any]) -> Op[Any]:
        return Op(*self._arguments, infer, **self._traits)


def op(type: str, *, opset: int, **traits: Any) -> _Definition:
    """Define an operation by its type rule: positional parameters are operands, keyword-only are attributes.

    Python data given for an operand becomes a constant: i64 where the parameter is annotated `Ints`, boolean
    for `Mask`, and otherwise of the type of its fellow operands. A rule annotated `-> list[TensorType]`
    gives a tuple of outputs.
    """
    return _Definition(type, opset, traits)


def _given(*operands: Value) -> TensorType:
    raise TypeError("The graph's own nodes are made by the builder, not called")


CONST: Op[Value] = Op("Const", 1, _given)
PARAMETER: Op[Value] = Op("Parameter", 1, _given, pure=False)
RESULT: Op[Value] = Op("Result", 1, _given, pure=False)
