"""Reads the outline of an IR that anyone wrote: its interface, and what it is made of."""

from __future__ import annotations

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from defusedxml import DefusedXmlException, ElementTree

from mo.core.dtype import BY_NAME
from mo.core.errors import UsageError

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

_TYPE_OF_PRECISION = {dtype.precision: dtype.name for dtype in BY_NAME.values()}


class End(NamedTuple):
    """An input or output. It has several names where the file does not tell which is the model's own."""

    names: tuple[str, ...]
    type: str
    shape: str


class Outline(NamedTuple):
    version: int
    inputs: list[End]
    outputs: list[End]
    layers: Counter[str]
    weight_bytes: int


def read_outline(path: Path) -> Outline:
    remedy = "Give the .xml of an IR of version 10 or 11"
    try:
        net = ElementTree.parse(path).getroot()
        if net is None or net.tag != "net" or net.get("version") not in ("10", "11"):
            raise UsageError(f"'{path}' is not OpenVINO IR of a version that can be read", remedy)
        return _outline(net)
    except OSError as error:
        raise UsageError(f"Cannot read the IR '{path}': {error.strerror}", remedy) from error
    except (ElementTree.ParseError, DefusedXmlException, LookupError, ValueError) as error:
        raise UsageError(f"The IR '{path}' is damaged, or is no IR: {error}", remedy) from error


def _outline(net: Element) -> Outline:
    version = int(net.attrib["version"])
    layers = {layer.attrib["id"]: layer for layer in net.findall("layers/layer")}
    sources = {edge.attrib["to-layer"]: edge for edge in net.findall("edges/edge")}
    inputs = [_input(layer, version) for layer in layers.values() if layer.get("type") == "Parameter"]
    outputs = [
        _output(layer, layers[sources[id].attrib["from-layer"]], sources[id].attrib["from-port"], version)
        for id, layer in layers.items()
        if layer.get("type") == "Result"
    ]
    types = Counter(layer.attrib["type"] for layer in net.iter("layer"))
    places = {(data.attrib["offset"], int(data.attrib["size"])) for data in net.findall(".//layer[@type='Const']/data")}
    for kind in ("Const", "Parameter", "Result"):
        del types[kind]
    return Outline(version, inputs, outputs, types, sum(size for _, size in places))


def _input(layer: Element, version: int) -> End:
    data, port, own = layer.findall("data")[0], layer.findall("output/port")[0], layer.attrib["name"]
    names = _names(port.get("names"))
    sizes = [size.strip() for size in data.attrib["shape"].strip("[]").split(",") if size.strip()]
    return End(
        (own,) if version == 10 or own in names or not names else names, data.attrib["element_type"], _shape(sizes)
    )


def _output(result: Element, producer: Element, port_id: str, version: int) -> End:
    ports = producer.findall("output/port")
    place = [port.attrib["id"] for port in ports].index(port_id)
    port, names = ports[place], _names(ports[place].get("names"))
    of_layer = (producer.attrib["name"] + (f".{place}" if len(ports) > 1 else ""),)
    # Converters name a Result after its output.
    hinted = tuple(name for name in names if result.get("name", "").rpartition("/")[0] == name)
    chosen = _names(result.get("output_names")) or (of_layer if version == 10 else hinted or names or of_layer)
    type = _TYPE_OF_PRECISION.get(precision := port.get("precision", "?"), precision.lower())
    return End(chosen, type, _shape([(dim.text or "").strip() for dim in port.findall("dim")]))


def _names(listed: str | None) -> tuple[str, ...]:
    parts = (listed or "").replace("\\,", "\0").split(",")
    return tuple(part.replace("\0", ",") for part in parts if part)


def _shape(sizes: list[str]) -> str:
    return f"[{','.join('?' if size == '-1' else size for size in sizes)}]"
