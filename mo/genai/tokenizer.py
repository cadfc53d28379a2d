"""What runs in the child process: openvino-tokenizers changes OpenVINO's classes once it is imported."""

from __future__ import annotations

import os
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from mo.options.genai import TOKENIZERS

_SAMPLES = (
    "The quick brown fox jumps over the lazy dog.",
    "It's 12:45, and 3.14159 isn't 22/7!",
    "def mean(values):\n    return sum(values) / len(values)",
    "Grüße aus Köln, 你好",
)


class Converted(NamedTuple):
    files: dict[str, bytes]
    tokens: int
    difference: str  # how it differs from the original, if it does


def convert_tokenizer(folder: Path) -> Converted:
    os.environ |= {"HF_HUB_OFFLINE": "1", "HF_HUB_DISABLE_TELEMETRY": "1"}
    import openvino
    import openvino_tokenizers
    from transformers import AutoTokenizer

    if not openvino_tokenizers.is_openvino_tokenizers_compatible:
        raise RuntimeError("openvino-tokenizers is of another release than openvino: install both again, together")
    original = AutoTokenizer.from_pretrained(folder, local_files_only=True, trust_remote_code=False)
    models = openvino_tokenizers.convert_tokenizer(original, with_detokenizer=True)
    with TemporaryDirectory(prefix="mo-") as place:
        for name, model in zip(TOKENIZERS, models):
            openvino.save_model(model, Path(place, f"{name}.xml"), compress_to_fp16=False)
        files = {path.name: path.read_bytes() for path in sorted(Path(place).iterdir())}
    encode = openvino.Core().compile_model(models[0], "CPU")
    return Converted(files, original.vocab_size, _difference(original, encode))


def _difference(original: Any, encode: Any) -> str:
    for text in _SAMPLES:
        found, expected = encode([text])["input_ids"][0].tolist(), original(text)["input_ids"]
        if found != expected:
            return f"openvino-tokenizers splits {text!r} into {found}, but transformers into {expected}"
    return ""
