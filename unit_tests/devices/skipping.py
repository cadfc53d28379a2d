"""The bridge to pytest."""

from collections.abc import Callable
from typing import Any, TypeVar

import pytest

from .cache import Unavailable
from .targets import Device

AnyDevice = TypeVar("AnyDevice", bound=Device)


def open_or_skip(target: Callable[..., AnyDevice], *arguments: Any) -> AnyDevice:
    try:
        return target(*arguments)
    except Unavailable as reason:
        pytest.skip(str(reason))
