"""Which bits of a wide integer can show in a result. Looks ahead, also into and out of bodies."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator

from mo import ops
from mo.back.numerics.channels import Channel, Use
from mo.back.numerics.widths import MONOTONE, is_modular, is_small, is_wide, keeps_estimates
from mo.back.workarounds.neighbours import COMPARING
from mo.graph.node import Node, Value
from mo.graph.op import RESULT
from mo.ops.ranges import bounds, is_data, is_move

BOUNDS = {ops.slice_: (1, 2, 3), ops.loop_: (0,), ops.non_max_suppression: (2,), ops.one_hot: (0,)}  # by operand
SATURATED = 2.0**30


class Demand:
    def __init__(self, channels: Iterable[Channel]) -> None:
        self._channels = {feed: channel for channel in channels for feed in channel.feeds}

    def shows_high_word(self, values: Iterable[Value]) -> bool:
        """Whether anything looks at more than the low word of these, or of what is computed from them."""
        ends = self._ends(values, lambda user: is_modular(user) or user.op is ops.range_)
        return any(_looks_at(user, place) or place in BOUNDS.get(user.op, ()) for user, place in ends)

    def is_only_estimated(self, x: Value) -> bool:
        """Whether the nearest f32 tells all that is asked of `x`, where it is large."""
        ends = self._ends([x], lambda user: is_wide(user.output) and keeps_estimates(user.output))
        return all(not _looks_at(user, place) or _takes_estimates(user) for user, place in ends)

    def may_saturate(self, x: Value) -> bool:
        """Whether `x` is only offset a little, and then bounded, compared with small numbers or used as an index."""
        bounding: list[Node] = []

        def passes_on(user: Node) -> bool:
            bounding.extend([user] * (user.op in MONOTONE or user.op in COMPARING))
            is_gentle = is_move(user) or user.op in (*MONOTONE, ops.add, ops.subtract)
            return is_gentle and is_wide(user.output) and keeps_estimates(user.output)

        def hides_size(user: Node, place: int) -> bool:
            if not _looks_at(user, place):
                return user.op is not RESULT
            if user.op in COMPARING:
                return any(bounds(y).magnitude <= SATURATED / 2 for y in user.inputs)
            return user.op in MONOTONE and bounds(user.output).magnitude <= SATURATED / 2

        return all(hides_size(*use) for use in self._ends([x], passes_on)) and bool(bounding)

    def costs_only_indices(self, x: Value) -> bool:
        """Whether the high word of `x` would have to be computed, though nothing comes of it but indices and sizes."""
        ends = self._ends(
            [x], lambda user: is_move(user) or user.op in (*MONOTONE, ops.add, ops.subtract), narrow_too=True
        )
        if any(is_data(user, place) and user.op is not ops.measure for user, place in ends):
            return False
        return self.shows_high_word([x]) and not self.is_only_estimated(x)

    def _ends(
        self, values: Iterable[Value], passes_on: Callable[[Node], bool], *, narrow_too: bool = False
    ) -> Iterator[Use]:
        """The uses that do not pass a value on, of these values and of the wide ones that they pass into."""

        def following(user: Node, place: int) -> Iterable[Value] | None:
            if channel := self._channels.get((user, place)):
                return channel.ends
            return user.outputs if _looks_at(user, place) and user.outputs and passes_on(user) else None

        pending = list(values)
        seen = set(pending)  # a loop leads back
        while pending:
            for use in list(pending.pop().uses()):
                if (onward := following(*use)) is None:
                    yield use
                for y in onward or ():
                    if y not in seen and (narrow_too or is_wide(y)):
                        seen.add(y)
                        pending.append(y)


def _looks_at(user: Node, place: int) -> bool:
    return is_data(user, place) and user.op not in (RESULT, ops.measure)


def _takes_estimates(user: Node) -> bool:
    if user.op in COMPARING:
        return any(map(is_small, user.inputs))
    if user.op is ops.convert:
        return not user.output.dtype.is_integer
    return user.op is ops.non_zero or (user.op in MONOTONE and is_small(user.output))
