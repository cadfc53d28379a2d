"""`convert_model`: from a model and options to an `IRModel`."""

from __future__ import annotations

from typing import Any

from mo import pipeline
from mo.core.errors import as_conversion_errors
from mo.front.onnx.read.reader import ModelSource, OnnxModel, load_onnx_model
from mo.graph.context import Context
from mo.ir_model import IRModel
from mo.options.conversion import parse_options


def convert_model(input_model: ModelSource, **options: Any) -> IRModel:
    """Convert an ONNX model: a path, bytes, a binary file or a ModelProto. Options have the flags' names."""
    with as_conversion_errors():
        return convert(input_model, Context(parse_options(options)))


def convert(
    source: ModelSource | OnnxModel, context: Context, progress: pipeline.Progress = lambda stage, done: None
) -> IRModel:
    """As `convert_model`; the caller keeps the context, which tells how far a failed conversion got."""
    with as_conversion_errors():
        model = load_onnx_model(source)
        try:
            if not context.options.tokenizer:
                return _convert_loaded(model, context, progress)
            from mo.genai import with_tokenizer  # it needs the runtime, so it lies above

            progress("tokenizer", 0)
            return with_tokenizer(context, lambda: _convert_loaded(model, context, progress))
        except Exception:
            model.tensors.release()
            raise


def _convert_loaded(model: OnnxModel, context: Context, progress: pipeline.Progress) -> IRModel:
    if not context.options.calibration:
        context.may_guess = True  # the model starts over if a guess is wrong
        return IRModel(*pipeline.convert(model, context, progress), model)
    from mo.calibration.calibrate import convert_and_calibrate  # it needs the runtime, so it lies above

    return convert_and_calibrate(model, context, progress)
