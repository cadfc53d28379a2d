"""Keeps OpenVINO and NNCF from reporting their use, which they start to do when they are imported."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

_SENDER = "openvino_telemetry"


@contextmanager
def without_telemetry() -> Iterator[None]:
    """What is imported meanwhile cannot import the sender, and keeps a silent stand-in for good.

    The variable that opts out would not do: releases of the sender before 2026.5 ignore it.
    """
    modules: dict[str, Any] = sys.modules
    earlier = {name: modules.pop(name) for name in list(modules) if name.partition(".")[0] == _SENDER}
    modules[_SENDER] = None
    try:
        yield
    finally:
        modules.pop(_SENDER, None)
        modules.update(earlier)
