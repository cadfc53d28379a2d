"""A converted model, and how it is saved."""

from __future__ import annotations

import io
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property, partial
from itertools import islice
from operator import methodcaller
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, NamedTuple, TypeVar

import mo
from mo import pipeline
from mo.back.compress.half_range import confirm_guesses
from mo.back.write.bin_writer import write_bin
from mo.back.write.files import write_together
from mo.back.write.layout import BinLayout
from mo.back.write.mapping import mapping_lines
from mo.back.write.naming import layer_names
from mo.back.write.rt_info import with_entries
from mo.back.write.xml_writer import xml_lines
from mo.core.errors import OutputError, as_conversion_errors
from mo.front.interface import Interface
from mo.front.onnx.read.reader import OnnxModel
from mo.graph.context import WrongGuess
from mo.graph.graph import Graph
from mo.graph.node import Node, Value
from mo.options import genai

if TYPE_CHECKING:
    from mo.calibration.result import Quantization
    from mo.core.dtype import Array

Result = TypeVar("Result")


class Port(NamedTuple):
    """An input or output. `type` is IR's name for it, such as "f32"; a size that is not fixed is None."""

    name: str
    type: str
    shape: tuple[int | None, ...]


class IRModel:
    """A converted model. Its weights are read from the source only when it is saved or `weights` is used."""

    quantization: Quantization | None = None  # what `quantize` found
    sample: dict[str, Array] | None = None  # of the inputs that it was judged on
    companions: Mapping[str, bytes] | None = None  # with `tokenizer`: the other files of GenAI's folder, by name

    def __init__(self, graph: Graph, interface: Interface, source: OnnxModel) -> None:
        self.interface = interface
        self.graph = graph
        self.source = source
        self._metadata: dict[str, Any] = {
            "MO_version": mo.__version__,
            "framework": {entry.key: entry.value for entry in source.proto.metadata_props},
            "class_labels": {output.name: _as_json(output.labels) for output in interface.outputs if output.labels},
        }
        self._metadata["runtime_options"] = settings = dict(graph.context.runtime_options)
        if graph.context.options.stateful:  # the CPU's own choice, u8, is a thousand times further off
            settings["KV_CACHE_PRECISION"] = "f32" if graph.context.options.strict else "f16"
        self._metadata = with_entries(self._metadata, graph.context.options.rt_info)
        if graph.context.options.metadata_file and not self._metadata["framework"]:
            graph.context.warn(
                "--metadata_file: the model has no metadata. Add some with --rt_info framework/KEY=VALUE"
            )
        self.name = graph.context.options.model_name or source.proto.graph.name or "model"
        self.inputs = [_port(node.attrs["name"], node.output) for node in graph.parameters]
        self.outputs = [_port(node.attrs["name"], node.inputs[0]) for node in graph.results]
        self.warnings = [str(note) for note in graph.context.notes if note.level == "warning"]

    @cached_property
    def xml(self) -> str:
        def text() -> str:
            confirm_guesses(self.graph.context)
            return "".join(self._xml_lines())

        with as_conversion_errors():
            return self._despite_wrong_guesses(text)

    @cached_property
    def weights(self) -> bytes:
        """The whole .bin, in memory."""

        def content() -> bytes:
            with io.BytesIO() as buffer:
                self._write_weights(buffer, lambda share: None, lambda: None)
                return buffer.getvalue()

        with self._reading_weights():
            return self._despite_wrong_guesses(content)

    def save(self, xml_path: str | os.PathLike[str]) -> None:
        """Write the .xml, and the .bin and .mapping beside it. If that fails, earlier files stay whole."""
        self.write(xml_path, lambda share: None)

    def write(self, xml_path: str | os.PathLike[str], progress: Callable[[float], None]) -> None:
        """As `save`, telling the share of the weights that is written."""
        path = genai.model_path(Path(xml_path)) if self.companions else Path(xml_path)
        xml = path if path.suffix.lower() == ".xml" else Path(f"{path}.xml")
        writers: dict[Path, Callable[[IO[bytes]], None]] = {
            xml: lambda file: _write_text(file, self._xml_lines()),
            xml.with_suffix(".mapping"): lambda file: _write_text(file, mapping_lines(self.graph, self._layers)),
        }
        if name := self.graph.context.options.metadata_file:
            writers[xml.with_name(name)] = partial(self._write_metadata, name)
        for name, content in (self.companions or {}).items():
            writers[xml.with_name(name)] = methodcaller("write", content)
        with self._reading_weights():
            for target in (*writers, bin := xml.with_suffix(".bin")):
                if any(file.is_at(target) for file in self.source.tensors.files):
                    raise OutputError(
                        f"Writing '{target}' would destroy a file of the source model",
                        "Choose another --output_dir or --model_name",
                    )
            slow = bin, lambda file, write_others: self._write_weights(file, progress, write_others)
            self._despite_wrong_guesses(lambda: write_together(writers, slow))

    def _write_weights(self, file: IO[bytes], progress: Callable[[float], None], meanwhile: Callable[[], None]) -> None:
        write_bin(self._layout, file, progress, meanwhile)
        confirm_guesses(self.graph.context)

    def _despite_wrong_guesses(self, action: Callable[[], Result]) -> Result:
        """So that each weight is read once, its range is checked only as it is written. That seldom fails."""
        try:
            return action()
        except WrongGuess:
            context = self.graph.context
            guesses, context.may_guess = context.guesses, False
            context.forget()
            try:
                self.graph, self.interface = pipeline.convert(self.source, context, lambda stage, done: None)
            except BaseException:
                context.guesses = guesses  # the old graph stays, and must not pass for checked
                raise
            for derived in ("_layout", "_layers"):
                vars(self).pop(derived, None)
            return action()

    def _write_metadata(self, name: str, file: IO[bytes]) -> None:
        from mo.back.write.metadata_file import metadata_text

        file.write(metadata_text(name, self._metadata["framework"], self.interface.changed_image).encode())

    @contextmanager
    def _reading_weights(self) -> Iterator[None]:
        try:
            with as_conversion_errors():
                yield
        finally:
            self.source.tensors.release()

    @cached_property
    def _layers(self) -> dict[Node, str]:
        return layer_names(self.graph)

    @cached_property
    def _layout(self) -> BinLayout:
        nodes = (node for graph in self.graph.graphs() for node in graph.nodes())
        return BinLayout(value.tensor for node in nodes for value in node.outputs if value.tensor)

    def _xml_lines(self) -> Iterator[str]:
        return xml_lines(self.graph, self._layout, self.name, self._metadata, self._layers)


def _as_json(labels: tuple[int | str, ...]) -> str:
    import json  # few models have labels

    return json.dumps(labels)


def _write_text(file: IO[bytes], lines: Iterator[str]) -> None:
    while text := "".join(islice(lines, 256)):
        file.write(text.encode())


def _port(name: str, value: Value) -> Port:
    return Port(name, value.dtype.name, tuple(int(dim) if isinstance(dim, int) else None for dim in value.shape))
