"""Variables that last from one inference to the next."""

from __future__ import annotations

from mo.core import dim as dims
from mo.core.dtype import DType
from mo.core.shape import Shape, TensorType
from mo.graph.builder import current_builder
from mo.graph.node import Value
from mo.graph.op import op


@op("ReadValue", opset=6, pure=False)
def read_value(
    initial: Value, *, variable_id: str, variable_type: DType, variable_shape: tuple[int, ...]
) -> TensorType:
    """What the last inference assigned, or `initial` after a reset. A size of -1 may vary."""
    return TensorType(variable_type, tuple(dims.unknown() if size < 0 else size for size in variable_shape))


@op("Assign", opset=6, pure=False)
def assign(x: Value, *, variable_id: str) -> TensorType:
    return x.type


def read_state(name: str, initial: Value, shape: Shape) -> Value:
    sizes = tuple(int(size) if isinstance(size, int) else -1 for size in shape)
    return read_value(initial, variable_id=name, variable_type=initial.dtype, variable_shape=sizes)


def write_state(name: str, x: Value) -> None:
    current_builder().graph.sinks.append(assign(x, variable_id=name).node)
