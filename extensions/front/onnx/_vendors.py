"""What the operators of OpenVINO's and MMDeploy's domains share."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

from mo.extend import InvalidModelError, Value, extractor, warn

Function = TypeVar("Function", bound=Callable[..., Any])

OPENVINO = "org.openvinotoolkit"


def openvino_extractor(*names: str) -> Callable[[Function], Function]:
    """Older exports have these operators in the default domain."""
    return lambda function: extractor(*names)(extractor(*names, domain=OPENVINO)(function))


def warn_of_ignored(**attributes: object) -> None:
    """For attributes that exporters write and IR has no place for. Each is false where that does no harm."""
    if given := [name for name, value in attributes.items() if value]:
        warn(f"IR has no place for {' and '.join(given)}, so the result is as if that were not given")


def require_ranks(**operands: tuple[Value, int]) -> None:
    for name, (x, rank) in operands.items():
        if x.rank != rank:
            raise InvalidModelError(f"The input '{name}' has rank {x.rank}, not {rank}", "Export the model again")
