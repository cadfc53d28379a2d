"""Runs a quirk's case with and without its workaround, in a child process that may crash."""

import pkgutil
from collections.abc import Callable
from contextlib import nullcontext
from importlib import import_module
from typing import NamedTuple
from unittest.mock import patch

import numpy as np
import pytest

import mo
from mo.back.workarounds.catalog import all_quirks
from mo.core.errors import UnsupportedError
from mo.targets.quirk import Quirk
from mo.targets.target import CURRENT
from unit_tests.back.legalize.graphs import Built
from unit_tests.devices import Compiler, Failure, cpu, gpu, myriad, npu
from unit_tests.devices.toolchains import processor_flags
from unit_tests.quirks import cases
from unit_tests.support import run_onnxruntime

QUIRKS = {quirk.name: quirk for quirk in all_quirks()}
_CASES = {}


class Case(NamedTuple):
    quirk: Quirk
    build: Callable  # gives a model and its feeds; of several feeds, one request runs all and the last is judged
    reference: Callable = run_onnxruntime
    tolerance: float = 1e-4
    options: dict | None = None
    settings: str = "exact"  # or as `cpu` takes them
    isa: str = ""  # as `cpu` takes it
    needs: str = ""  # a flag of /proc/cpuinfo, without which the fault cannot show
    also_off: tuple = ()  # quirks whose workarounds hide this one too
    refuses: bool = False  # no IR steers around the fault

    @property
    def is_current(self):
        return self.quirk.device == "CPU" and self.quirk.seen[1] == CURRENT.runtime

    @property
    def device(self):
        """The arguments of `open_or_skip`."""
        if self.quirk.device == "CPU":
            return cpu, "current" if self.is_current else self.quirk.seen[1], self.settings, self.isa
        return {"GPU": (gpu, "f32"), "NPU": (npu,), "MYRIAD": (myriad,)}[self.quirk.device]

    def fault(self, device, folder, off=()):
        """What goes wrong on the device with these quirks' workarounds off, or None."""
        model, *earlier, feeds = self.build()
        target = {"target_runtime": self.quirk.seen[1], "target_device": self.quirk.device}
        affects = Quirk.affects
        with patch.object(Quirk, "affects", lambda quirk, target: quirk.name not in off and affects(quirk, target)):
            xml, names = _written(model, feeds, folder / f"{len(off)}.xml", target | (self.options or {}))
        if isinstance(device, Compiler):
            return size if isinstance(size := device.compile(xml), Failure) else None
        if isinstance(found := device.run(xml, feeds, 60, earlier), Failure):
            return found
        for name, expected in zip(names, self.reference(model, feeds), strict=True):
            if not _is_close(found.get(name), np.asarray(expected), self.tolerance):
                return f"{name} is {found.get(name)}, not {expected}"
        return None


def shows(name, **how):
    def register(build):
        assert name not in _CASES
        _CASES[name] = Case(QUIRKS[name], build, **how)
        return build

    return register


def all_cases():
    for module in pkgutil.iter_modules(cases.__path__):
        import_module(f"{cases.__name__}.{module.name}")
    return _CASES


def assert_needed_and_enough(case, device, folder):
    if case.needs and case.needs not in processor_flags():
        pytest.skip(f"this processor lacks {case.needs}")
    with pytest.raises(UnsupportedError) if case.refuses else nullcontext():
        assert case.fault(device, folder) is None
    off = (case.quirk.name, *case.also_off)
    if not case.fault(device, folder, off):
        device.close()  # what earlier runs left in its memory can hide a fault, so a new process decides
        assert case.fault(device, folder, off), "The fault is gone: end its range of releases"


def _written(model, feeds, xml, options):
    """The IR's path and the names of its outputs. A function of operations stands for a model with inputs x0, x1..."""
    if callable(model):
        built = Built(model, feeds.values(), **options)
        return built.save(xml.parent), [result.attrs["name"] for result in built.graph.results]
    (ir := mo.convert_model(model, **options)).save(xml)
    return xml, [output.name for output in ir.outputs]


def _is_close(found, expected, tolerance):
    if found is None or found.shape != expected.shape:
        return False
    if expected.dtype.kind in "biu":
        return np.array_equal(found, expected)
    return np.allclose(found.astype("f8"), expected.astype("f8"), tolerance, tolerance, equal_nan=True)
