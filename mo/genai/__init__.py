"""--tokenizer: the files that OpenVINO GenAI reads beside a model. A child process converts the tokenizer."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

from mo.core.errors import UnsupportedError, UsageError
from mo.genai.tokenizer import convert_tokenizer
from mo.graph.context import Context
from mo.graph.graph import Graph
from mo.ir_model import IRModel
from mo.options.genai import GENERATION_CONFIG
from mo.verification import child

_PACKAGES = ("openvino", "openvino_tokenizers", "transformers")
_VOCABULARIES = ("tokenizer.json", "tokenizer.model", "vocab.json", "vocab.txt", "spiece.model", "tiktoken.model")
_SPECIAL_TOKENS = ("bos_token_id", "eos_token_id", "pad_token_id")
_SECONDS = 600


class Companions(NamedTuple):
    files: Mapping[str, bytes]  # by name
    tokens: int  # in the vocabulary, without those that were added to it


def with_tokenizer(context: Context, convert: Callable[[], IRModel]) -> IRModel:
    """The tokenizer goes first, as its errors come sooner."""
    companions = _companions(context)
    ir = convert()
    _check_fit(companions, ir.graph)
    ir.companions = companions.files
    return ir


def _companions(context: Context) -> Companions:
    folder = Path(context.options.tokenizer or "")
    if not folder.is_dir():
        raise UsageError(
            f"--tokenizer: '{folder}' is no folder",
            "Give the one with tokenizer.json, which exporters write beside the model. mo downloads nothing",
        )
    if not any((folder / name).is_file() for name in _VOCABULARIES):
        raise UsageError(f"--tokenizer: '{folder}' has no tokenizer.json", "Copy the model's tokenizer files there")
    settings = _generation_settings(folder)
    if missing := [package for package in _PACKAGES if find_spec(package) is None]:
        raise UsageError(
            f"--tokenizer needs {' and '.join(missing).replace('_', '-')}",
            "Install the extra 'genai', or run: pip install openvino-genai 'openvino-tokenizers[transformers]'",
        )
    try:
        converted = child.call(partial(convert_tokenizer, folder.absolute()), _SECONDS)
    except (child.ChildError, TimeoutError) as error:
        raise UnsupportedError(
            f"--tokenizer: cannot convert the tokenizer in '{folder}': {error or 'it took too long'}",
            "Save it again with transformers, or convert the model without --tokenizer",
        ) from None
    if converted.difference:
        context.refuse_inexact(f"--tokenizer: {converted.difference}", None, "Update openvino-tokenizers")
    return Companions({**converted.files, GENERATION_CONFIG: json.dumps(settings, indent=2).encode()}, converted.tokens)


def _check_fit(companions: Companions, graph: Graph) -> None:
    """Of the model and its tokenizer."""
    if any(node.attrs["name"].startswith("past") for node in graph.parameters) and not graph.sinks:
        raise UsageError("--tokenizer: GenAI runs a model only with its cache inside the IR", "Add --stateful")
    for node in graph.results if graph.sinks else ():
        count = node.inputs[0].shape[-1] if node.attrs["name"] == "logits" and node.inputs[0].rank == 3 else None
        if isinstance(count, int) and count < companions.tokens:
            raise UsageError(
                f"--tokenizer: the tokenizer has {companions.tokens} tokens, but the model only {count}",
                "Give the folder of this model's own tokenizer",
            )


def _generation_settings(folder: Path) -> dict[str, Any]:
    """Above all the tokens that end a text, of which a tokenizer names only one."""
    if settings := _read_json(folder / GENERATION_CONFIG):
        return settings
    model = _read_json(folder / "genai_config.json").get("model") or _read_json(folder / "config.json")
    return {key: model[key] for key in _SPECIAL_TOKENS if isinstance(model, dict) and model.get(key) is not None}


def _read_json(path: Path) -> dict[str, Any]:
    try:
        content = json.loads(path.read_bytes()) if path.exists() else {}
        if isinstance(content, dict):
            return content
        reason = "it holds no JSON object"
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", None) or str(error)
    raise UsageError(f"--tokenizer: cannot read '{path}': {reason}", "Repair the file, or download it again")
