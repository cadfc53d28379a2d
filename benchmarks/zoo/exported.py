"""Models exported from PyTorch, with both of its exporters."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import torch
import transformers

from .layout import Feed
from .samples import SAMPLE_RATE, pictures, speech, token_feeds


def export(
    model: Any,
    path: Path,
    feed: Feed,
    output: str,
    dynamic: Mapping[int, str],
    *,
    dynamo: bool,
    opset: int,
    constants: Mapping[str, Any] | None = None,
    **options: Any,
) -> None:
    """Exports `model(**feed, **constants)[output]`; `dynamic` names the free axes of every input."""
    names = list(feed)

    class Positional(torch.nn.Module):
        def __init__(self) -> None:
            super().__init__()
            self.model = model

        def forward(self, *tensors: torch.Tensor) -> torch.Tensor:
            return self.model(**dict(zip(names, tensors)), **(constants or {}))[output]

    if dynamo:
        axes = {axis: torch.export.Dim(name) for axis, name in dynamic.items()}
        options["dynamic_shapes"] = (tuple(axes for _ in names),)
    else:
        options["dynamic_axes"] = {name: dict(dynamic) for name in names}
    with torch.no_grad():
        torch.onnx.export(
            Positional().eval(),
            tuple(torch.from_numpy(value) for value in feed.values()),
            str(path),
            input_names=names,
            output_names=[output],
            opset_version=opset,
            dynamo=dynamo,
            **options,
        )


def pretrained(kind: str, repo: str, **options: Any) -> Any:
    return getattr(transformers, kind).from_pretrained(repo, dtype=torch.float32, **options).eval()


def resnet50(path: Path, fold_constants: bool = False) -> list[Feed]:
    """Unless folded, it keeps its BatchNormalization nodes, so that a converter has something to fuse."""
    feeds = [{"pixel_values": pictures(batch, 224)} for batch in (1, 3)]
    model = pretrained("AutoModelForImageClassification", "microsoft/resnet-50")
    export(
        model,
        path,
        feeds[0],
        "logits",
        {0: "batch"},
        dynamo=False,
        opset=13,
        do_constant_folding=fold_constants,
    )
    return feeds


def vit_base(path: Path) -> list[Feed]:
    half = (0.5, 0.5, 0.5)
    feeds = [{"pixel_values": pictures(batch, 224, half, half)} for batch in (1, 2)]
    model = pretrained("AutoModelForImageClassification", "google/vit-base-patch16-224")
    export(model, path, feeds[1], "logits", {0: "batch"}, dynamo=True, opset=18)
    return feeds


def text_model(
    path: Path,
    *,
    kind: str,
    repo: str,
    output: str,
    dynamo: bool,
    opset: int,
    inputs: Sequence[str] = ("input_ids", "attention_mask"),
    constants: Mapping[str, Any] | None = None,
) -> list[Feed]:
    """Traces on the padded batch, so that the attention mask stays in the graph."""
    feeds = token_feeds(repo, inputs)
    model = pretrained(kind, repo)
    axes = {0: "batch", 1: "sequence"}
    export(model, path, feeds[1], output, axes, dynamo=dynamo, opset=opset, constants=constants)
    return feeds


def whisper_tiny_encoder(path: Path) -> list[Feed]:
    repo = "openai/whisper-tiny"
    extract = partial(
        transformers.AutoFeatureExtractor.from_pretrained(repo),
        sampling_rate=SAMPLE_RATE,
        return_tensors="np",
    )
    feeds = [{"input_features": extract(list(speech(batch, 4 * SAMPLE_RATE)))["input_features"]} for batch in (1, 2)]
    model = pretrained("WhisperModel", repo).encoder
    export(model, path, feeds[0], "last_hidden_state", {0: "batch"}, dynamo=False, opset=14)
    return feeds


def bert_base(path: Path) -> list[Feed]:
    inputs = ("input_ids", "attention_mask", "token_type_ids")
    return text_model(
        path,
        kind="AutoModel",
        repo="google-bert/bert-base-uncased",
        output="last_hidden_state",
        dynamo=False,
        opset=17,
        inputs=inputs,
    )


causal_model = partial(text_model, kind="AutoModelForCausalLM", output="logits", constants={"use_cache": False})


def distilgpt2(path: Path) -> list[Feed]:
    return causal_model(path, repo="distilbert/distilgpt2", dynamo=True, opset=18)


def smollm2_135m(path: Path) -> list[Feed]:
    return causal_model(path, repo="HuggingFaceTB/SmolLM2-135M-Instruct", dynamo=False, opset=17)
