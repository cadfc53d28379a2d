"""What the runtime and the device that will read the IR can take.

Limits that depend on an operation's operands or attributes are in `mo.back.legalize.limits`.
What a target has, but gets wrong, is a quirk.
"""

from __future__ import annotations

import re
from typing import NamedTuple, Protocol

from mo.core.errors import UsageError, did_you_mean


class Operation(Protocol):
    type: str
    opset: int
    version: str
    virtual: bool


class Target(NamedTuple):
    """`runtime` is the oldest release that the IR is for. Every later one must get it right too."""

    device: str = "CPU"
    runtime: str = "2026.5"
    ir_version: int = 11
    max_opset: int = 17
    static_shapes: bool = False
    bounded_shapes: bool = False  # a size may vary, but only below a stated limit
    empty_tensors: bool = True
    fp16_weights: bool = False
    computes_in_f16: bool = False
    compared_outputs: bool = False  # a boolean output must come from a comparison that nothing else reads
    splits_batches: bool = False  # the compiler reshapes the model to one sample, and runs it on each
    reads_output_names: bool = True
    reads_precise_marks: bool = True
    missing_types: frozenset[str] = frozenset({"i2"})
    missing_ops: frozenset[str] = frozenset()  # "Type", or "Type-opset" for one version

    def has(self, op: Operation) -> bool:
        """Whether the operation exists there at all."""
        if op.virtual or op.version != f"opset{op.opset}":
            return not op.virtual  # a runtime extension brings its own kernel
        return op.opset <= self.max_opset and op.type not in self.missing_ops and repr(op) not in self.missing_ops

    def __str__(self) -> str:
        runtime = "OpenVINO" if DEVICES[self.device].only_runtime else f"OpenVINO {self.runtime}"
        return runtime if self.device == "CPU" else f"{runtime} on {self.device}"


class Device(NamedTuple):
    """How a device narrows its runtime. `releases` are the first and the last that have its plugin."""

    releases: tuple[str, str] = ("2021.4", "2026.5")
    only_runtime: str | None = None
    bounded_shapes: bool = False
    empty_tensors: bool = True
    fp16_weights: bool = False
    computes_in_f16: bool = False
    compared_outputs: bool = False
    splits_batches: bool = False
    missing_types: frozenset[str] = frozenset()
    missing_ops: frozenset[str] = frozenset()


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


CURRENT = Target()

# A type also counts as missing where a release packs it in another bit order, or its CPU plugin refuses it.
_TYPES_AFTER_2025 = CURRENT.missing_types | _words("u2")
_TYPES_AFTER_2023 = _TYPES_AFTER_2025 | _words("f8e4m3 f8e5m2 f8e8m0 f4e2m1")
_TYPES_AFTER_2022 = _TYPES_AFTER_2023 | _words("i4 u4 bf16")  # bf16 only with AVX-512
_TYPES_AFTER_2021 = _TYPES_AFTER_2022 | _words("f64 u32")

_2025 = CURRENT._replace(runtime="2025.4", max_opset=16, missing_types=_TYPES_AFTER_2025)
_2024 = _2025._replace(runtime="2024.6", max_opset=15, reads_output_names=False)
_2023 = _2024._replace(runtime="2023.3", max_opset=13, missing_types=_TYPES_AFTER_2023)
_2022 = _2023._replace(runtime="2022.3", max_opset=10, reads_precise_marks=False, missing_types=_TYPES_AFTER_2022)
_2021 = _2022._replace(
    runtime="2021.4",
    max_opset=7,
    ir_version=10,
    static_shapes=True,
    empty_tensors=False,
    missing_types=_TYPES_AFTER_2021,
)
RUNTIMES = {target.runtime: target for target in (_2021, _2022, _2023, _2024, _2025, CURRENT)}
DEFAULT = _2025  # so that IR runs on every release that is still in wide use

DEVICES = {
    "CPU": Device(),
    "GPU": Device(
        computes_in_f16=True,
        missing_ops=_words("BitwiseNot Eye Inverse LSTMCell-1 Range-1 ScatterNDUpdate-15"),
    ),
    "NPU": Device(
        releases=("2023.3", CURRENT.runtime),
        bounded_shapes=True,
        empty_tensors=False,
        computes_in_f16=True,
        missing_types=_words("bf16 f4e2m1 f8e4m3 f8e5m2 f8e8m0 i16 u16 u32 u64"),
        missing_ops=_words(
            "Col2Im DeformableConvolution Eye GatherND-5 GRUCell If Multinomial Range-1 RNNCell RNNSequence "
            "ROIAlign-3 SearchSorted SliceScatter Unique"
        ),
    ),
    "MYRIAD": Device(
        releases=("2021.4", "2022.3"),
        only_runtime="2021.4",  # the last whose compiler can be checked; 2022.3 reads the same IR
        fp16_weights=True,
        compared_outputs=True,
        splits_batches=True,
        computes_in_f16=True,
        missing_types=_words("i16 u16 u64"),
        missing_ops=_words(
            "Abs Acos Acosh Asin Asinh Assign Atan Atanh BatchToSpace Bucketize Cos Cosh CumSum DeformableConvolution "
            "DFT FakeQuantize GRUCell GRUSequence HardSigmoid IDFT LogicalOr LogicalXor Loop Mod Range ReadValue "
            "ReduceL1 ReduceLogicalAnd ReduceLogicalOr ReduceProd Reverse ReverseSequence RNNCell RNNSequence Roll "
            "ScatterNDUpdate Selu Sign Sin Sinh Tan"
        ),
    ),
}
_OTHER_NAMES = {"VPU": "MYRIAD"}


def find_target(runtime: str | None, device: str | None) -> Target:
    """The target for the text of `--target_runtime` and `--target_device`."""
    name, release = _device_name(device), _release(runtime)
    traits = DEVICES[name]
    first, last = traits.releases
    if release and not first <= release <= last:
        raise UsageError(
            f"OpenVINO {str(runtime).strip()} has no {name} plugin that mo can write for",
            f"Leave out --target_runtime, or give one from {first} to {last}",
        )
    base = RUNTIMES[traits.only_runtime or release or DEFAULT.runtime]
    shared = {field: trait for field, trait in traits._asdict().items() if field in Target._fields}
    return base._replace(**shared)._replace(
        device=name,
        empty_tensors=base.empty_tensors and traits.empty_tensors,
        missing_types=base.missing_types | traits.missing_types,
        missing_ops=base.missing_ops | traits.missing_ops,
    )


def _device_name(text: str | None) -> str:
    name = str(text or "").strip().upper() or "CPU"
    if (name := _OTHER_NAMES.get(name, name)) not in DEVICES:
        choices = f"Choose one of {', '.join(DEVICES)}; VPU means MYRIAD. {did_you_mean(name, DEVICES)}"
        raise UsageError(f"--target_device '{text}' is not a known device", choices.strip())
    return name


def _release(text: str | None) -> str | None:
    """The newest known release that is not above the one given, if one is given."""
    if not (spelled := str(text or "").strip().lower()):
        return None
    if spelled in ("current", "latest"):
        return (DEFAULT if spelled == "current" else CURRENT).runtime
    choices = f"Give a release such as {', '.join(RUNTIMES)}, or 'latest'"
    if not (match := re.fullmatch(r"v?([0-9]{4})(?:\.([0-9]+)(?:\.[0-9]+)*(?:-\S+)?)?\s*(?:lts)?", spelled)):
        raise UsageError(f"--target_runtime '{text}' is not an OpenVINO release number", choices)
    given = (int(match[1]), int(match[2] or 0))
    if not (older := [release for release in RUNTIMES if tuple(map(int, release.split("."))) <= given]):
        raise UsageError(f"OpenVINO {spelled} is older than any runtime that mo can write for", choices)
    return older[-1]
