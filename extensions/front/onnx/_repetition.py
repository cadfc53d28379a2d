"""A step that is taken a fixed number of times."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from mo.extend import Value, ops

Step = Callable[[Value, Sequence[Value]], Sequence[Value]]  # (number of the step, values) -> new values


def repeat(times: int, values: Sequence[Value], step: Step, max_unrolled: int) -> Sequence[Value]:
    """A few steps are written out, which is faster than a Loop and runs on more devices."""
    if times > max_unrolled:
        return ops.loop(times, True, values, lambda number, carried: (True, step(number, carried), []))
    for number in range(times):
        values = step(ops.const(number), values)
    return values
