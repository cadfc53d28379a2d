"""The names that OpenVINO GenAI looks for in a model's folder."""

from __future__ import annotations

from pathlib import Path

from mo.core.errors import UsageError

MODEL = "openvino_model"
TOKENIZERS = ("openvino_tokenizer", "openvino_detokenizer")
GENERATION_CONFIG = "generation_config.json"
COMPANIONS = (*(f"{name}.{suffix}" for name in TOKENIZERS for suffix in ("xml", "bin")), GENERATION_CONFIG)


def model_path(path: Path) -> Path:
    """Of the IR, from that of the folder or of the IR itself."""
    if path.suffix.lower() != ".xml":
        return path / f"{MODEL}.xml"
    if path.name != f"{MODEL}.xml":
        raise UsageError(
            f"With --tokenizer the IR cannot be called '{path.name}': GenAI looks for '{MODEL}.xml'",
            "Give only the folder",
        )
    return path
