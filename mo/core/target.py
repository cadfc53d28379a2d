"""What the runtime and device that will read the IR can take."""

from __future__ import annotations

from typing import NamedTuple


class Target(NamedTuple):
    device: str = "CPU"
    runtime: str = "2026.5"
    ir_version: int = 11
    max_opset: int = 17
    static_shapes: bool = False
    fp16_weights: bool = False
    reads_output_names: bool = True


def find_target(runtime: str | None, device: str) -> Target:
    return Target()
