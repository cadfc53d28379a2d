"""What runtimes and devices cannot do with an operation that they have."""

from importlib import import_module
from types import ModuleType

from mo.back.legalize.limits import runtimes
from mo.targets.target import Target


def subjects_for(target: Target) -> list[ModuleType]:
    """Each device but the CPU has a module of its name."""
    return [*([] if target.device == "CPU" else [import_module(f"{__name__}.{target.device.lower()}")]), runtimes]
