"""Runtimes that run IR and compilers that compile it, all behind one interface."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

from . import tensors, toolchains
from .cache import Unavailable
from .child import Child, Failure

Arrays = Mapping[str, NDArray[Any]]

GPU_TOLERANCE = 1e-4  # in f32
_STARTUP_SECONDS = 300
_F32 = {"INFERENCE_PRECISION_HINT": "f32"}
_F32_UNQUANTIZED = {**_F32, "DYNAMIC_QUANTIZATION_GROUP_SIZE": "0"}
# Each release refuses the keys that it does not know.
_EXACT_CPU = {"2021.4": {"ENFORCE_BF16": "NO"}, "2022.3": _F32, "2023.3": _F32}


class Device:
    """One plugin of one OpenVINO release, in a child process that is replaced when it dies."""

    def __init__(self, toolchain: toolchains.Toolchain, name: str, config: Mapping[str, str]) -> None:
        self._toolchain, self._name, self._config = toolchain, name, config
        self._start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @property
    def pid(self) -> int:
        return self._child.pid

    def close(self) -> None:
        self._child.stop()

    def _start(self) -> None:
        try:
            self._child = Child(self._toolchain)
        except OSError as error:
            raise Unavailable(f"the {self._name} toolchain does not start: {error}") from None
        version = self._child.ask({"action": "version", "device": self._name}, _STARTUP_SECONDS)
        if isinstance(version, Failure):
            self.close()
            raise Unavailable(f"the {self._name} toolchain does not start: {version.message}")
        self.version: str = version

    def _ask(self, action: str, xml: Path, seconds: float, **details: Any) -> Any:
        if not self._child.alive:
            self._start()
        path = self._toolchain.path_of(Path(xml).resolve())
        request = {"action": action, "xml": path, "device": self._name, "config": self._config}
        return self._child.ask(request | details, seconds)


class Runner(Device):
    def run(
        self, xml: Path, feeds: Arrays, seconds: float = 300, earlier: Sequence[Arrays] = ()
    ) -> dict[str, NDArray[Any]] | Failure:
        """The outputs by name. The same request first runs on `earlier`. Feeds that the IR lacks are ignored."""
        series = [{name: tensors.encode(np.asarray(x)) for name, x in each.items()} for each in (*earlier, feeds)]
        answer = self._ask("run", xml, seconds, series=series)
        if isinstance(answer, Failure):
            return answer
        return {name: tensors.decode(tensor) for name, tensor in answer.items()}


class Compiler(Device):
    def compile(self, xml: Path, seconds: float = 900) -> int | Failure:
        """The size of the device's blob, in bytes."""
        answer: int | Failure = self._ask("compile", xml, seconds)
        return answer


def cpu(
    runtime: str = "current", settings: Literal["exact", "default", "bf16", "one thread"] = "exact", isa: str = ""
) -> Runner:
    """`isa` is one of `PROCESSORS`; by default, this machine's."""
    toolchain = toolchains.cpu_runtime(runtime)
    if isa:
        toolchain = toolchains.on_processor(toolchain, isa)
    if settings == "bf16":
        toolchain = toolchain if isa else toolchains.with_bf16(toolchain)
        return Runner(toolchain, "CPU", {"INFERENCE_PRECISION_HINT": "bf16"})
    if settings == "one thread":
        return Runner(toolchain, "CPU", {**_F32_UNQUANTIZED, "INFERENCE_NUM_THREADS": "1"})
    return Runner(toolchain, "CPU", _EXACT_CPU.get(runtime, _F32_UNQUANTIZED) if settings == "exact" else {})


def gpu(precision: Literal["f32", "f16"]) -> Runner:
    return Runner(toolchains.emulated_gpu(), "GPU", {**_F32_UNQUANTIZED, "INFERENCE_PRECISION_HINT": precision})


def myriad() -> Compiler:
    config = {"VPU_MYRIAD_PLATFORM": "VPU_MYRIAD_2480", "LOG_LEVEL": "LOG_NONE"}
    return Compiler(toolchains.myriad_compiler(), "MYRIAD", config)


def npu(platform: str = "4000") -> Compiler:
    return Compiler(toolchains.npu_compiler(), "NPU", {"NPU_PLATFORM": platform, "NPU_COMPILER_TYPE": "PLUGIN"})
