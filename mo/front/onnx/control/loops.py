"""A loop that carries any items: finds the form in which each of them goes from one iteration to the next."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any, NoReturn, TypeAlias

from mo import ops
from mo.core import dim as dims
from mo.core.dim import Dim
from mo.core.errors import ConversionError
from mo.front.onnx.control.carried_types import (
    Form,
    ListForm,
    PackedForm,
    covering,
    flattened,
    form_of,
    packed_form,
    rebuilt,
)
from mo.front.onnx.control.sequences import Listed, OutOfRange, Stacked, TensorSequence
from mo.front.onnx.values import OnnxValue
from mo.graph.node import Value

MAX_UNROLLED_STEPS = 64
_MAX_RANK = 6  # of the tensors in a sequence that is read before its first one is inserted

# (iteration number, carried items) -> (whether to go on, carried items, values to stack)
Step: TypeAlias = Callable[[Value, Sequence[OnnxValue]], tuple[Value, Sequence[OnnxValue], Sequence[Value]]]


def iterate(trips: Value, start: Value, initial: Sequence[OnnxValue], step: Step) -> list[OnnxValue]:
    """As `ops.loop`. A short loop of known length is written out if its ranks change, or if it then folds."""
    forms = {place: form_of(item) for place, item in enumerate(initial) if not isinstance(item, TensorSequence)}
    try:
        results = _Loop(trips, start, initial, step).settled(forms)
    except ops.RankConflict:
        if (steps := _unrolled(trips, start, initial, step)) is None:
            raise
        return steps
    if results and all(map(_is_from_constant_loop, results)):
        with suppress(ConversionError):  # a step that fails is the runtime's to report
            folded = _unrolled(trips, start, initial, step)
            if folded and all(isinstance(x, Value) and x.is_constant for x in folded):
                return folded
    return results


def _is_from_constant_loop(x: OnnxValue) -> bool:
    return isinstance(x, Value) and x.op is ops.loop_ and all(operand.is_constant for operand in x.inputs)


class _Misfit(BaseException):
    """Some items need other forms. It is no `Exception`, so that the nodes in between do not report it."""

    def __init__(self, loop: _Loop, forms: Mapping[int, Form]) -> None:
        self.loop, self.forms = loop, forms


class _Log(TensorSequence):
    """Stands for a carried sequence for as long as the body does nothing but append one tensor to it."""

    def __init__(self, loop: _Loop, place: int, appended: Value | None = None) -> None:
        self.loop, self.place, self.appended = loop, place, appended

    def extended(self, other: TensorSequence) -> TensorSequence:
        if self.appended is not None or not isinstance(other, Listed) or len(other.items) != 1:
            self.give_up()
        return _Log(self.loop, self.place, other.items[0])

    def give_up(self, *_: Any, **__: Any) -> NoReturn:
        raise _Misfit(self.loop, {self.place: form_of(self.loop.initial[self.place])})

    length = at = part = joined = packed = dense = give_up
    dtype = sizes = property(give_up)

    def __str__(self) -> str:
        return "a sequence"


class _Loop:
    """A sequence without a form is not carried: what is appended to it is stacked, which takes linear time."""

    def __init__(self, trips: Value, start: Value, initial: Sequence[OnnxValue], step: Step) -> None:
        self.trips, self.start, self.initial, self.step = trips, start, initial, step
        self._given: list[OnnxValue] = []  # to the body, in its latest lowering
        self._logged: list[int] = []  # the places of the sequences that it appended to
        self._first_inner = dims.atoms(dims.unknown())[0].serial

    def settled(self, forms: dict[int, Form]) -> list[OnnxValue]:
        while True:
            try:
                return self._build(forms)
            except _Misfit as misfit:
                if misfit.loop is not self:
                    raise
                forms = forms | dict(misfit.forms)
            except OutOfRange as error:
                return self._with_open_length(forms, error)

    def _with_open_length(self, forms: dict[int, Form], error: OutOfRange) -> list[OnnxValue]:
        """The body may guard a position that the sequence gains only in later iterations."""
        lacking = [problem.sequence for problem in error.problems if isinstance(problem, OutOfRange)]
        place = next((place for place, item in enumerate(self._given) if item in lacking), -1)
        if not (isinstance(form := forms.get(place), ListForm) and form.dtype):
            raise error
        if form.types:
            return self.settled(forms | {place: packed_form(form)})
        for rank in range(_MAX_RANK + 1):  # only the rank of what the body inserts can succeed
            try:
                return self.settled(forms | {place: PackedForm(form.dtype, (None,) * rank)})
            except ConversionError:
                continue
        raise error

    def _build(self, forms: Mapping[int, Form]) -> list[OnnxValue]:
        def tensors(items: Sequence[OnnxValue]) -> list[Value]:
            return [value for place in sorted(forms) for value in flattened(items[place], forms[place])]

        def step(number: Value, values: Sequence[Value]) -> tuple[Value, list[Value], list[Value]]:
            supply, places = iter(values), range(len(self.initial))
            self._given = [rebuilt(forms[place], supply) if place in forms else _Log(self, place) for place in places]
            go_on, finals, stacked = self.step(number, self._given)
            appended = self._appended(forms, finals)
            self._logged = list(appended)
            return go_on, tensors(finals), [*appended.values(), *stacked]

        values = iter(ops.loop(self.trips, self.start, tensors(self.initial), step))
        results = [rebuilt(forms[place], values) if place in forms else x for place, x in enumerate(self.initial)]
        for place in self._logged:
            sequence = results[place]
            assert isinstance(sequence, TensorSequence)
            results[place] = sequence.extended(Stacked(next(values)))
        return [*results, *values]

    def _appended(self, forms: Mapping[int, Form], finals: Sequence[OnnxValue]) -> dict[int, Value]:
        """Checks that each result fits its form, and gives what was appended to the sequences without one."""
        appended, changed = {}, {}
        for place, final in enumerate(finals):
            if place in forms:
                if (form := covering(forms[place], form_of(final))) != forms[place]:
                    changed[place] = form
            elif not (isinstance(final, _Log) and final.loop is self and final.place == place):
                changed[place] = form_of(self.initial[place])
            elif final.appended is not None:
                appended[place] = final.appended
                if not all(map(self._is_invariant, final.appended.shape)):
                    changed[place] = covering(form_of(self.initial[place]), form_of(Stacked(_row(final.appended))))
        if changed:
            raise _Misfit(self, changed)
        return appended

    def _is_invariant(self, size: Dim) -> bool:
        """Whether a size is the same in each iteration: it follows from unknowns that are older than the loop."""
        return isinstance(size, int) or all(
            all(map(self._is_invariant, atom.operands)) if atom.operands else atom.serial < self._first_inner
            for atom in dims.atoms(size)
        )


def _row(x: Value) -> Value:
    return ops.unsqueeze(x, [0])


def _unrolled(trips: Value, go_on: Value, carried: Sequence[OnnxValue], step: Step) -> list[OnnxValue] | None:
    (count,), rows = trips.ints() or [0], list[Sequence[Value]]()
    if not 0 < count <= MAX_UNROLLED_STEPS:
        return None
    while len(rows) < count and go_on.ints() == [True]:
        go_on, carried, stacked = step(ops.const(len(rows)), carried)
        rows.append(stacked)
    if not rows or (len(rows) < count and go_on.ints() is None):
        return None
    return [*carried, *(ops.concat(*map(_row, column), axis=0) for column in zip(*rows))]
