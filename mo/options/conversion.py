"""The options of a conversion, each declared once for the command line and for Python."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, fields
from typing import Any

from mo.core.errors import UsageError, did_you_mean
from mo.options import old_options
from mo.options.declaration import Declaration, Repeats
from mo.options.grammar import basic, compression, frames, inputs, metadata, preprocessing, shapes, transforms
from mo.options.grammar.frames import PerInput
from mo.options.grammar.inputs import InputSpec
from mo.options.grammar.metadata import Entry
from mo.options.grammar.preprocessing import ChannelValues, LayoutSpec
from mo.options.grammar.shapes import Size, Sizes
from mo.options.grammar.transforms import Transform

FILES, SHAPES, PREPROCESSING, TARGET, PASSES, MESSAGES = GROUPS = (
    "Files",
    "Shapes and cuts",
    "Preprocessing",
    "Target and precision",
    "Passes",
    "Messages",
)
LOG_LEVELS = ("CRITICAL", "ERROR", "WARNING", "INFO", "DEBUG")


def _declare(default: Any, declaration: Declaration) -> Any:
    return field(default=default, metadata={"declaration": declaration})


def _option(default: Any, group: str, parse: Callable[[Any], Any], metavar: str, help: str, *short: str) -> Any:
    return _declare(default, Declaration(group, parse, metavar, help, short))


def _list(repeats: Repeats, group: str, parse: Callable[[Any], Any], metavar: str, help: str, *short: str) -> Any:
    return _declare((), Declaration(group, parse, metavar, help, short, repeats))


def _switch(group: str, help: str, default: bool = False) -> Any:
    return _declare(default, Declaration(group, basic.switch, "BOOL", help, is_switch=True))


_log_level = basic.one_of({level: level for level in LOG_LEVELS} | {"WARN": "WARNING", "NOTSET": "DEBUG"})


@dataclass(frozen=True, init=False, repr=False, eq=False)  # generating those for so many fields slows each start
class Options:
    """Parsed values, which are plain data. `parse_options` makes them from what users give."""

    # fmt: off
    model_name: str | None = _option(
        None, FILES, basic.file_name, "NAME", "name of the network and its files; by default the model's own", "-n")
    metadata_file: str | None = _option(
        None, FILES, metadata.metadata_file, "NAME", "writes the model's metadata beside the IR, like metadata.yaml")
    rt_info: tuple[Entry, ...] = _list(
        "collect", FILES, metadata.rt_info, "KEY=VALUE",
        "sets an entry of the IR's metadata, like 'model_info/labels=cat dog'; may be repeated")
    tokenizer: str | None = _option(
        None, FILES, basic.folder, "DIR", "the model's tokenizer; makes the output a folder that OpenVINO GenAI runs")

    input: tuple[InputSpec, ...] = _list(
        "join by tensor", SHAPES, inputs.inputs, "ITEMS",
        "'NAME[SHAPE]{TYPE}->VALUE,...', where all but NAME are optional: "
        "orders, shapes, types and freezes inputs; an inner tensor, a node or a port (NODE:0, 0:NODE) cuts there")
    input_shape: tuple[Sizes, ...] = _list(
        "overrule", SHAPES, shapes.shapes, "SHAPES",
        "a shape for each input, like '[1,3,?,32..640]'; ? and -1 mean any size")
    dims: tuple[tuple[str, Size], ...] = _list(
        "join", SHAPES, shapes.named_sizes, "SIZES",
        "sets named dimensions on all inputs, like batch=1,sequence=1..512")
    batch: Size | None = _option(  # noqa: RUF009
        None, SHAPES, shapes.batch, "N", "sets axis 0 of each input, or the axis that a layout labels N, to a size "
        "like 4, -1 or 1..8, and follows it through the model", "-b")
    output: tuple[str, ...] = _list(
        "join by tensor", SHAPES, basic.outputs, "NAMES",
        "the tensors, nodes or ports that become the outputs, in this order; 'NAME->NEW' renames one")
    freeze_placeholder_with_value: tuple[InputSpec, ...] = _list(
        "join by tensor", SHAPES, inputs.frozen_inputs, "ITEMS",
        "makes inputs constant, like 'training->False,size->[20,15]'")
    static_shape: bool = _switch(SHAPES, "folds all that follows from fixed input sizes; the IR cannot be reshaped")

    mean_values: tuple[ChannelValues, ...] = _list(
        "join by tensor", PREPROCESSING, preprocessing.means, "GROUPS",
        "subtracted for each channel, like '[123.7,116.3,103.5]' or 'image[127.5],depth[0.5]'", "-ms")
    scale_values: tuple[ChannelValues, ...] = _list(
        "join by tensor", PREPROCESSING, preprocessing.scales, "GROUPS",
        "divides each channel, after the mean is subtracted")
    scale: float | None = _option(
        None, PREPROCESSING, preprocessing.scale, "NUMBER", "divides every float input of the model", "-s")
    reverse_input_channels: bool = _switch(
        PREPROCESSING, "swaps RGB and BGR on inputs of 3 channels, before mean and scale")
    layout: tuple[LayoutSpec, ...] = _list(
        "overrule", PREPROCESSING, preprocessing.layouts, "LAYOUTS",
        "declares or changes the order of axes, like nchw, 'nchw->nhwc' or 'image(nchw->nhwc),scores(nc)'")
    source_layout: tuple[LayoutSpec, ...] = _list(
        "overrule", PREPROCESSING, preprocessing.single_layouts, "LAYOUTS", "the order of axes that the ONNX model has")
    target_layout: tuple[LayoutSpec, ...] = _list(
        "overrule", PREPROCESSING, preprocessing.single_layouts, "LAYOUTS", "the order of axes that the IR is to have")
    frame_size: tuple[PerInput, ...] = _list(
        "join", PREPROCESSING, frames.frame_sizes, "HEIGHTxWIDTH",
        "the IR takes frames of this size and resizes them, like 720x1280, '?x?' or 'left(720x1280),right(?x?)'")
    resize: tuple[PerInput, ...] = _list(
        "join", PREPROCESSING, frames.resizes, "WAY", "how a frame is made to fit: stretch, letterbox or crop")
    pad_value: tuple[ChannelValues, ...] = _list(
        "join", PREPROCESSING, preprocessing.means, "GROUPS", "the pixel value around a letterbox; by default 114")
    frame_format: tuple[PerInput, ...] = _list(
        "join", PREPROCESSING, frames.frame_formats, "FORMAT", "the IR takes a decoder's u8 buffer: nv12 or i420")

    compress_to_fp16: bool = _switch(TARGET, "stores large weights as f16 where that is safe, like --data_type FP16")
    compress_weights: str | None = _option(
        None, TARGET, basic.one_of(("int8", "int4")), "TYPE", "stores weights as int8 or int4, and computes in floats")
    group_size: int | None = _option(
        None, TARGET, compression.group_size, "N",
        "int4 weights that share a scale, or -1 for a row; by default the largest of 128, 64 and 32 that fits")
    compress_exclude: tuple[str, ...] = _list(
        "join", TARGET, basic.patterns, "PATTERNS", "leaves out layers with one in their name, or in their weight's")
    quantize: str | None = _option(
        None, TARGET, basic.one_of(("int8",)), "TYPE", "computes in int8 too, with ranges from --calibration")
    calibration: str | None = _option(
        None, TARGET, basic.folder, "DATA",
        "samples for --quantize or for int4 weights: an .npz, a folder of them or of images, or a text file")
    min_cosine: float | None = _option(
        None, TARGET, compression.cosine, "NUMBER", "the least similarity that a lossy model's outputs must keep")
    max_kl: float | None = _option(
        None, TARGET, compression.divergence, "NUMBER", "the most KL divergence for a lossy language model's tokens")
    target_runtime: str | None = _option(
        None, TARGET, basic.text, "VERSION", "the oldest OpenVINO release that will read the IR; by default 2025.4")
    target_device: str = _option("CPU", TARGET, basic.text, "DEVICE", "the device that will run it; by default CPU")
    strict: bool = _switch(TARGET, "keeps every NaN and infinity, and quantizes as ONNX does, at some cost in speed")
    allow_inexact: bool = _switch(TARGET, "converts with a warning what the runtime cannot compute exactly")

    disable_fusing: bool = _switch(PASSES, "leaves linear operations out of convolutions and matrix products")
    finegrain_fusing: tuple[str, ...] = _list(
        "join", PASSES, basic.patterns, "PATTERNS",
        "regular expressions for the names of nodes that are not to be fused")
    stateful: bool = _switch(PASSES, "keeps a language model's cache of keys and values inside the IR")
    transform: tuple[Transform, ...] = _list(
        "overrule", PASSES, transforms.transforms, "NAMES",
        "LowLatency2, or \"MakeStateful[param_res_names={'IN':'OUT'}]\"")
    extensions: tuple[object, ...] = _list(
        "join", PASSES, basic.extensions, "PATHS",
        "folders or files of Python extensions; '' turns the bundled ones off")

    dump_passes: str | None = _option(
        None, PASSES, basic.folder, "DIR", "writes the graph there as text, after lowering and after each pass")
    log_level: str = _option("ERROR", MESSAGES, _log_level, "LEVEL",
        "CRITICAL hides warnings, INFO adds what each pass did, and DEBUG adds tracebacks")
    silent: bool = _switch(MESSAGES, "False prints the options, the time and the memory used", default=True)
    progress: bool = _switch(MESSAGES, "shows how far the conversion has come")
    stream_output: bool = _switch(MESSAGES, "shows progress with one line for each step")
    # fmt: on

    ignored: tuple[str, ...] = ()  # old options that were given, and mean nothing today

    def __init__(self, **values: Any) -> None:
        vars(self).update(values)
        self._refuse_contradictions()

    def __repr__(self) -> str:
        return f"Options({self.changed()}, ignored={self.ignored})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Options) and (self.changed(), self.ignored) == (other.changed(), other.ignored)

    def __hash__(self) -> int:
        return hash((*self.changed().items(), self.ignored))

    def _refuse_contradictions(self) -> None:
        shaped = any(spec.shape is not None and spec.value is None for spec in self.input)
        for conflict, first, second in (
            (self.input_shape and shaped, "--input_shape", "shapes in --input"),
            (self.batch and self.input_shape, "--batch", "--input_shape"),
            (self.batch and shaped, "--batch", "shapes in --input"),
            (self.scale and self.scale_values, "--scale", "--scale_values"),
            (self.quantize and self.stateful, "--quantize", "--stateful"),
            (self.quantize and self.compress_weights, "--quantize", "--compress_weights"),
            (self.stateful and self.transform, "--stateful", "--transform"),
            (self.layout and self.source_layout, "--layout", "--source_layout"),
            (self.layout and self.target_layout, "--layout", "--target_layout"),
        ):
            if conflict:
                raise UsageError(f"{first} cannot be combined with {second}", "Give only one of them")
        is_lossy, takes_data = self.quantize or self.compress_weights, self.quantize or self.compress_weights == "int4"
        for lacks, flag, needed in (
            (self.group_size and self.compress_weights != "int4", "--group_size", "--compress_weights int4"),
            (self.compress_exclude and not self.compress_weights, "--compress_exclude", "--compress_weights"),
            (self.quantize and not self.calibration, "--quantize", "--calibration with samples of the inputs"),
            (self.calibration and not takes_data, "--calibration", "--quantize int8 or --compress_weights int4"),
            (self.min_cosine is not None and not is_lossy, "--min_cosine", "--quantize or --compress_weights"),
            (self.max_kl is not None and not is_lossy, "--max_kl", "--quantize or --compress_weights"),
        ):
            if lacks:
                raise UsageError(f"{flag} needs {needed}", "Give both, or neither")
        if self.resize and not self.frame_size:
            raise UsageError(
                "--resize needs the size of the frames", "Give --frame_size HEIGHTxWIDTH, or '?x?' for any"
            )
        if self.pad_value and not any(resize.value == "letterbox" for resize in self.resize):
            raise UsageError("--pad_value belongs to --resize letterbox", "Give that too, or leave it out")

    def changed(self) -> dict[str, Any]:
        """The options that differ from their defaults."""
        return {name: value for name in DECLARATIONS if (value := getattr(self, name)) != getattr(Options, name)}


DECLARATIONS: Mapping[str, Declaration] = {
    option.name: option.metadata["declaration"] for option in fields(Options) if option.metadata
}


def parse_options(given: Mapping[str, Any]) -> Options:
    """Options from text or Python data, by name. None stands for the default."""
    parsed: dict[str, Any] = {}
    set_by: dict[str, str] = {}
    for key, value in given.items():
        if key not in DECLARATIONS and key not in old_options.NAMES:
            raise UsageError(f"There is no option '{key}'", did_you_mean(key, [*DECLARATIONS, *old_options.RENAMED]))
        try:
            settings = [] if value is None else list(_settings(key, value))
        except UsageError as error:
            raise UsageError(f"--{key}: {error.message}", error.remedy) from None
        for name, setting in settings:
            if parsed.setdefault(name, setting) != setting:
                raise UsageError(f"--{key} contradicts --{set_by[name]}", "Give only one of them")
            set_by[name] = key
    return Options(**parsed, ignored=tuple(key for key in given if key in old_options.IGNORED))


def _settings(key: str, value: Any) -> Iterator[tuple[str, Any]]:
    for name, setting in ({key: value} if key in DECLARATIONS else old_options.translate(key, value)).items():
        is_empty_list = getattr(Options, name) == () and basic.is_list(setting) and not setting
        yield name, () if is_empty_list and name != "input_shape" else DECLARATIONS[name].parse(setting)
