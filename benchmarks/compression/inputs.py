"""Samples and a model for the benchmarks: the project's manual, crops of two photographs, and random weights."""

from pathlib import Path

import numpy as np
import onnx
from onnx import helper
from PIL import Image
from sklearn.datasets import load_sample_images  # NNCF brings it
from tokenizers import Tokenizer

from benchmarks.zoo.layout import Feed

ROOT = Path(__file__).parents[2]
_MEAN, _STD = np.float32([0.485, 0.456, 0.406]), np.float32([0.229, 0.224, 0.225])
_WIDTH, _INNER = 4096, 14336  # of a language model with 8 billion weights


def texts(repo: str, names: list[str], count: int, length: int) -> list[Feed]:
    tokenizer = Tokenizer.from_pretrained(repo)
    tokenizer.no_padding()
    tokenizer.enable_truncation(length)
    lines = (line for page in sorted((ROOT / "docs").glob("*.md")) for line in page.read_text("utf-8").splitlines())
    first = tokenizer.encode(" ".join(line for line in lines if line[:1].isalpha()))
    windows = [np.int64([part.ids]) for part in (first, *first.overflowing)][:count]
    feeds = [{"input_ids": ids, "attention_mask": 0 * ids + 1, "token_type_ids": 0 * ids} for ids in windows]
    return [{name: feed[name] for name in names} for feed in feeds]


def pictures(name: str, count: int) -> list[Feed]:
    rng, photographs, feeds = np.random.default_rng(0), load_sample_images().images, []
    for number in range(count):
        photograph, side = photographs[number % 2], rng.integers(160, 420)
        top, left = (rng.integers(size - side) for size in photograph.shape[:2])
        crop = Image.fromarray(photograph[top : top + side, left : left + side]).resize((224, 224))
        feeds.append({name: ((np.float32(crop) / 255 - _MEAN) / _STD).transpose(2, 0, 1)[None].copy()})
    return feeds


def write_large_model(path: Path, gigabytes: float) -> None:
    """Layers that widen and narrow in turn, with their weights in a file beside it."""
    count = 2 * max(1, round(gigabytes * 1e9 / (8 * _WIDTH * _INNER)))
    numbers = np.random.default_rng(0).standard_normal(_WIDTH * _INNER + count, np.float32) / 100
    nodes, weights = [], []
    with path.with_suffix(".data").open("wb") as file:
        for layer in range(count):
            shape = (_INNER, _WIDTH) if layer % 2 else (_WIDTH, _INNER)
            weight = onnx.TensorProto(name=f"w{layer}", dims=shape, data_type=onnx.TensorProto.FLOAT)
            weight.data_location = onnx.TensorProto.EXTERNAL
            weight.external_data.add(key="location", value=path.with_suffix(".data").name)
            weight.external_data.add(key="offset", value=str(file.tell()))
            file.write(numbers[layer : layer + _WIDTH * _INNER].data)  # shifted, so that no two are equal
            weights.append(weight)
            nodes.append(helper.make_node("MatMul", [f"x{layer}", weight.name], [f"p{layer}"]))
            nodes.append(helper.make_node("Tanh", [f"p{layer}"], [f"x{layer + 1}"]))
    x, y = (helper.make_tensor_value_info(f"x{end}", onnx.TensorProto.FLOAT, [1, _WIDTH]) for end in (0, count))
    graph = helper.make_graph(nodes, "large", [x], [y], weights)
    path.write_bytes(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)]).SerializeToString())
