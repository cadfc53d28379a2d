"""How each input and output of the IR relates to the ONNX model, once the options are resolved. Plain data."""

from __future__ import annotations

from typing import NamedTuple, TypeAlias

from mo.options.grammar.inputs import Numbers
from mo.options.grammar.preprocessing import Axes
from mo.options.grammar.shapes import Range, Size, Sizes


class Frame(NamedTuple):
    """What the IR takes in place of the model's image."""

    size: Sizes  # height and width
    resize: str = ""  # stretch, letterbox or crop; none if the frame has the model's size
    pad: tuple[float, ...] = ()  # for a letterbox, before mean and scale, in the model's order of channels
    format: str = ""  # nv12 or i420; none if the frame has the model's channels


class InputBinding(NamedTuple):
    """Data flows: `type` to `model_type`, layout change, `frame`, channel reversal, minus mean, divided by scale."""

    name: str  # in the IR
    tensor: str  # the ONNX tensor that it stands for
    model_type: str
    type: str
    shape: Sizes  # in the model's own layout
    is_cut: bool = False  # the tensor is not an input of the ONNX model
    operand: tuple[int, int] | None = None  # a cut of one use only: the node's place in the graph, and its port
    alias: str = ""  # what the user called it
    value: Numbers | None = None  # flat; a frozen input is not an input of the IR
    batch_axis: int | None = None  # the axis that --batch set, or a batch axis that a shape changed
    original_batch: int | None = None  # the fixed size that it replaced
    source_layout: Axes | None = None  # a label of its own for each axis; unnamed ones are "?0", "?1" and so on
    target_layout: Axes | None = None
    channel_axis: int | None = None  # in the model's own layout; None if nothing varies by channel
    reverses_channels: bool = False
    mean: tuple[float, ...] = ()
    scale: tuple[float, ...] = ()
    own_shape: Sizes | None = None  # what the model has there
    frame: Frame | None = None  # with one, the source layout has H and W

    @property
    def is_adapted(self) -> bool:
        """Whether anything lies between the IR's input and the model's."""
        moves_axes = self.target_layout not in (None, self.source_layout)
        changes_values = self.reverses_channels or bool(self.mean or self.scale or self.frame)
        return self.type != self.model_type or moves_axes or changes_values

    @property
    def changed(self) -> dict[int, int]:
        """For each axis that the model has fixed and the user has given another size, its former size."""
        pairs = enumerate(zip(self.own_shape or (), self.shape))
        return {axis: own for axis, (own, size) in pairs if isinstance(own, int) and size != own}

    @property
    def opened(self) -> dict[int, int]:
        """Those of `changed` that are now dynamic."""
        return {axis: own for axis, own in self.changed.items() if isinstance(self.shape[axis], Range)}

    @property
    def image_size(self) -> Sizes:
        """The model's height and width."""
        return tuple(self.shape[(self.source_layout or ()).index(side)] for side in "HW")

    @property
    def fed_shape(self) -> Sizes:
        """That of the IR's input, but in the model's layout."""
        if not self.frame:
            return self.shape
        sizes = dict(zip("HW", self.frame.size))
        if self.frame.format:
            sizes |= {"H": _buffer_rows(sizes["H"]), "C": 1}
        return tuple(sizes.get(label, size) for label, size in zip(self.source_layout or (), self.shape))


def _buffer_rows(height: Size) -> Size:
    """The rows of luma are followed by half as many of chroma."""
    if isinstance(height, Range):
        return Range(height.lower * 3 // 2, height.upper and height.upper * 3 // 2)
    return height * 3 // 2


class OutputBinding(NamedTuple):
    name: str  # in the IR, and unless it is renamed of the ONNX tensor
    alias: str = ""
    source_layout: Axes | None = None
    target_layout: Axes | None = None
    labels: tuple[int | str, ...] = ()  # of the columns that stand for maps, or of the indices that stand for strings
    renames: str = ""  # the ONNX tensor, if that has another name


FirstSize: TypeAlias = int | tuple[str, int]  # a number, or the size of an input on an axis


class State(NamedTuple):
    """An input of the ONNX model that the IR keeps, and the output that feeds it."""

    input: str
    output: str
    start: tuple[FirstSize, ...] = ()  # the shape of the zeros that it starts as
    batch_axis: int | None = None  # the one that beam_idx reorders
    is_computed_once: bool = False  # in the first step, whose output it keeps

    @property
    def name(self) -> str:
        """As the runtime's own pass calls the variable."""
        return self.input + self.output


class Interface(NamedTuple):
    """In the IR's order, with what became states, and with the inputs that --stateful adds."""

    inputs: tuple[InputBinding, ...]
    outputs: tuple[OutputBinding, ...]
    states: tuple[str, ...] = ()  # the names of the variables
    pairs: tuple[State, ...] = ()  # those that an input and an output became
    switch: tuple[str, bool] | None = None  # a merged decoder's input that tells the later steps, and its value then

    @property
    def changed_image(self) -> list[int | None] | None:
        """The batch size, height and width that the model runs at, if its first input is an image that was resized."""
        for x in self.inputs[:1]:
            layout = x.source_layout or tuple("NCHW")
            if len(x.shape) == 4 and {*"NHW"} <= {*layout} and x.shape != x.own_shape:
                return [size if isinstance(size := x.shape[layout.index(axis)], int) else None for axis in "NHW"]
        return None
