"""A converted model in a few figures."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from mo.ir_model import IRModel, Port
from mo.targets.target import CURRENT, DEVICES, Target

_MAX_PORTS = 6  # on one line


def layer_counts(ir: IRModel) -> Counter[str]:
    """The layers that compute something, bodies included."""
    if ir.quantization:
        return Counter(ir.quantization.layers)
    nodes = (node for graph in ir.graph.graphs() for node in graph.nodes())
    return Counter(node.op.type for node in nodes if node.inputs and node.op.type != "Result")


def source_bytes(ir: IRModel) -> int:
    return sum(file.size for file in ir.source.tensors.files)


def summary_lines(ir: IRModel, xml: Path) -> Iterator[str]:
    written = sum(xml.with_suffix(suffix).stat().st_size for suffix in (xml.suffix, ".bin"))
    yield f"Inputs:  {_listed(ir.inputs)}"
    yield f"Outputs: {_listed(ir.outputs)}"
    yield f"Graph:   {ir.graph.context.source_ops.total()} nodes -> {layer_counts(ir).total()} layers"
    yield f"Target:  {_releases(ir.graph.context.target)}"
    yield f"Size:    {megabytes(source_bytes(ir))} -> {megabytes(written)}"


def _releases(target: Target) -> str:
    last = DEVICES[target.device].releases[1]
    return f"OpenVINO {target.runtime} {'and later' if last == CURRENT.runtime else f'to {last}'}, {target.device}"


def megabytes(count: int) -> str:
    return f"{count / 1e6:.1f} MB" if count >= 1e6 else f"{count / 1e3:.1f} kB" if count >= 1e3 else f"{count} bytes"


def typed_shape(type: str, shape: Sequence[object]) -> str:
    return f"{type}[{','.join('?' if size is None else str(size) for size in shape)}]"


def _listed(ports: Sequence[Port]) -> str:
    shown = ", ".join(f"{port.name} {typed_shape(port.type, port.shape)}" for port in ports[:_MAX_PORTS])
    return (shown or "none") + (f" and {len(ports) - _MAX_PORTS} more" if len(ports) > _MAX_PORTS else "")
