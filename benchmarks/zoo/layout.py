"""What the zoo holds, and where. Each model has a folder, which exists only once it is complete."""

import os
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

Feed = dict[str, NDArray[Any]]

CACHE = Path(os.environ.get("MO_CACHE") or "~/.cache/mo").expanduser().resolve()
DEFAULT_ZOO = CACHE / "zoo"
MODEL_FILE = "model.onnx"
# Keyed by input name. The two differ in size, to exercise dynamic dimensions.
INPUT_FILES = ("inputs.npz", "inputs2.npz")

# Each model's builder, which writes it to a path and returns its feeds. They are given by name because
# they can be imported only in the build environment.
BUILDERS = {
    "bert-base": "exported:bert_base",
    "distilgpt2": "exported:distilgpt2",
    "kokoro": "published:kokoro",
    "minilm": "published:minilm",
    "minilm-fp16": "derived:minilm_fp16",
    "minilm-int8": "published:minilm_int8",
    "minilm-q4": "derived:minilm_q4",
    "ocr-cls": "published:ocr_cls",
    "ocr-det": "published:ocr_det",
    "piper": "published:piper",
    "resnet50": "exported:resnet50",
    "resnet50-qdq": "derived:resnet50_qdq",
    "silero-vad": "published:silero_vad",
    "smollm2-135m": "exported:smollm2_135m",
    "vit-base": "exported:vit_base",
    "whisper-tiny-encoder": "exported:whisper_tiny_encoder",
}
