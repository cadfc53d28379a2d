"""The options of a conversion."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Options:
    model_name: str | None = None
    compress_to_fp16: bool = False
    static_shape: bool = False
    strict: bool = False
    disable_fusing: bool = False
    finegrain_fusing: tuple[str, ...] = ()
    extensions: tuple[object, ...] = ()
    target_runtime: str | None = None
    target_device: str = "CPU"
