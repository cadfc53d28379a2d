"""The parts of a stateful decoder: its inputs, its caches and its masks."""

from __future__ import annotations

from mo.core.dtype import DType
from mo.graph.builder import current_builder
from mo.graph.node import Value
from mo.graph.op import PARAMETER
from mo.ops.indexing import gather
from mo.ops.movement import unsqueeze
from mo.ops.sizes import arange

TOKEN_INPUTS = ("input_ids", "inputs_embeds", "decoder_input_ids")
BEAM_IDX, POSITION_IDS = "beam_idx", "position_ids"


def model_input(*names: str) -> Value | None:
    """The IR's input that has the first of these names."""
    inputs = {node.attrs["name"]: node.output for node in current_builder().graph.parameters}
    return next((inputs[name] for name in names if name in inputs), None)


def is_cache(x: Value) -> bool:
    """Whether `x` is what --stateful kept from the last step, with its rows in the order of beam_idx."""
    if x.op is not gather or (rows := x.inputs[1]).op is not PARAMETER:
        return False
    return bool(rows.attrs["name"] == BEAM_IDX and x.inputs[0].op.type == "ReadValue")


def causal_visibility(length: Value, total: Value) -> Value:
    """[1, 1, length, total]: whether each of the last `length` tokens may see each of the `total` ones."""
    return unsqueeze(arange(0, total), [0, 1, 2]) <= unsqueeze(arange(total - length, total), [0, 1, 3])


def hiding_score(dtype: DType) -> float:
    """Hides a key, and unlike minus infinity gives no NaN where all are hidden. It stays finite in bf16."""
    return max(dtype.limits[0], -(2.0**127))
