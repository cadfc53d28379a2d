"""Models in lower precision, made from others with onnxruntime's tools."""

import tempfile
from pathlib import Path

import onnx
from onnxruntime.quantization import CalibrationDataReader, QuantFormat, quantize_static
from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer
from onnxruntime.transformers.onnx_model import OnnxModel

from .exported import resnet50
from .layout import MODEL_FILE, Feed
from .published import minilm


class CalibrationFeeds(CalibrationDataReader):
    def __init__(self, feeds: list[Feed]) -> None:
        self._pending = iter(feeds)

    def get_next(self) -> Feed | None:
        return next(self._pending, None)


def minilm_fp16(path: Path) -> list[Feed]:
    feeds = minilm(path)
    model = OnnxModel(onnx.load(path))
    model.convert_float_to_float16(use_symbolic_shape_infer=False, keep_io_types=True)
    model.save_model_to_file(str(path))
    return feeds


def minilm_q4(path: Path) -> list[Feed]:
    """Four-bit weights in com.microsoft MatMulNBits nodes."""
    feeds = minilm(path)
    quantizer = MatMulNBitsQuantizer(onnx.load(path), block_size=32, is_symmetric=True)
    quantizer.process()
    quantizer.model.save_model_to_file(str(path))
    return feeds


def resnet50_qdq(path: Path) -> list[Feed]:
    """Static per-channel int8, as QuantizeLinear and DequantizeLinear pairs."""
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, MODEL_FILE)
        feeds = resnet50(source, fold_constants=True)
        quantize_static(source, path, CalibrationFeeds(feeds), quant_format=QuantFormat.QDQ, per_channel=True)
    return feeds
