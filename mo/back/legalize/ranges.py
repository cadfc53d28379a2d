"""What is known about the signs of integers."""

from __future__ import annotations

from mo import ops
from mo.core import dim as dims
from mo.graph.node import Value


def is_never_negative(x: Value) -> bool:
    if not x.dtype.is_signed or x.op is ops.non_zero:
        return True
    if x.tensor:
        return all(x.tensor.read(*span).min() >= 0 for span in x.tensor.spans())
    return x.contents is not None and all(dims.at_most(0, number) for number in x.elements())
