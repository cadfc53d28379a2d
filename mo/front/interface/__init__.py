"""How each input and output of the IR relates to the ONNX model, once the options are resolved. Plain data."""

from __future__ import annotations

from typing import NamedTuple

from mo.options.grammar.inputs import Numbers
from mo.options.grammar.preprocessing import Axes
from mo.options.grammar.shapes import Sizes


class InputBinding(NamedTuple):
    """Data flows: `type` to `model_type`, layout change, channel reversal, minus mean, divided by scale."""

    name: str  # in the IR
    tensor: str  # the ONNX tensor that it stands for
    model_type: str
    type: str
    shape: Sizes  # in the model's own layout
    is_cut: bool = False  # the tensor is not an input of the ONNX model
    operand: tuple[int, int] | None = None  # a cut of one use only: the node's place in the graph, and its port
    alias: str = ""  # what the user called it
    value: Numbers | None = None  # flat; a frozen input is not an input of the IR
    batch_axis: int | None = None  # the axis that --batch set
    original_batch: int | None = None  # the fixed size that it replaced
    source_layout: Axes | None = None  # a label of its own for each axis; unnamed ones are "?0", "?1" and so on
    target_layout: Axes | None = None
    channel_axis: int | None = None  # in the model's own layout; None if nothing varies by channel
    reverses_channels: bool = False
    mean: tuple[float, ...] = ()
    scale: tuple[float, ...] = ()

    @property
    def is_adapted(self) -> bool:
        """Whether anything lies between the IR's input and the model's."""
        moves_axes = self.target_layout not in (None, self.source_layout)
        return self.type != self.model_type or moves_axes or self.reverses_channels or bool(self.mean or self.scale)


class OutputBinding(NamedTuple):
    name: str  # in the IR, and of the ONNX tensor
    alias: str = ""
    source_layout: Axes | None = None
    target_layout: Axes | None = None
    labels: tuple[int | str, ...] = ()  # of the columns that stand for maps, or of the indices that stand for strings


class Interface(NamedTuple):
    """In the IR's order, as it was before --transform."""

    inputs: tuple[InputBinding, ...]
    outputs: tuple[OutputBinding, ...]
    states: tuple[str, ...] = ()  # the variables that --transform made
