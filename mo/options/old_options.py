"""Options of earlier converters that have no field in `Options`: renamed, meaningless today, or refused."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from mo.core.errors import UsageError
from mo.options.grammar.basic import one_of, switch

RENAMED = ("data_type", "extension", "framework", "steps", "verbose")
IGNORED = (
    "disable_gfusing",
    "disable_nhwc_to_nchw",
    "disable_resnet_optimization",
    "disable_weights_compression",
    "enable_concat_optimization",
    "keep_quantize_ops_in_IR",
    "keep_shape_ops",
    "legacy_ir_generation",
    "move_to_preprocess",
    "share_weights",
    "use_legacy_frontend",
    "use_new_frontend",
)
_OLD_IR = ("IR versions before 10 are not written", "Use --target_runtime 2021.4 for IR 10, the oldest that is")
REFUSED = {
    "generate_deprecated_IR_V2": _OLD_IR,
    "generate_deprecated_IR_V7": _OLD_IR,
    "transformations_config": (
        "Replacement rules in JSON are not read",
        "Write the rewrite in Python and pass it with --extensions, or cut the model with --output",
    ),
    "example_input": ("An ONNX model is not traced", "Give input shapes with --input"),
    "mean_file": ("Mean images belong to Caffe models", "Give a mean for each channel with --mean_values"),
}
WITH_VALUE = ("data_type", "extension", "framework", "transformations_config", "example_input", "mean_file")
NAMES = (*RENAMED, *IGNORED, *REFUSED)
SWITCHES = [name for name in NAMES if name not in WITH_VALUE]


def translate(name: str, value: Any) -> Mapping[str, Any]:
    """The present options that an old one stands for."""
    if name in REFUSED and (name in WITH_VALUE or switch(value)):
        raise UsageError(*REFUSED[name])
    if name == "framework" and str(value).strip().lower() != "onnx":
        raise UsageError(f"Only ONNX models are converted, not '{value}'", "Export the model to ONNX first")
    if name == "data_type":
        if str(value).strip().lower() in ("int8", "i8", "uint8", "u8", "int4", "i4"):
            raise UsageError(
                f"{value} is not a type that a model can simply be cast to",
                "Use --quantize int8 --calibration DATA to compute in int8, or --compress_weights int8 or int4",
            )
        precision = one_of(
            {"FP32": "FP32", "float": "FP32", "f32": "FP32", "FP16": "FP16", "half": "FP16", "f16": "FP16"}
        )
        return {"compress_to_fp16": precision(value) == "FP16"}
    if name == "extension":
        return {"extensions": value}
    if name == "steps":
        return {"progress": value}
    if name == "verbose":
        return {"silent": not switch(value)}
    if name in IGNORED:
        switch(value)
    return {}
