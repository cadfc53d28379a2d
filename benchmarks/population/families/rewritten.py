"""Models of the other families, after onnxruntime's optimizer and quantizers."""

# ruff: noqa: C408

from functools import partial
from pathlib import Path

import onnx
import onnxruntime as ort
from onnxruntime import quantization as q
from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer
from onnxruntime.transformers import float16, optimizer

from ..inputs import Family
from ..stored import stored_cases


def models() -> Family:

    def extended(source, path, sets):
        options = ort.SessionOptions()
        options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
        options.optimized_model_filepath = str(path)
        ort.InferenceSession(source, options)

    def static(source, path, sets, **options):
        class Reader(q.CalibrationDataReader):
            get_next = staticmethod(partial(next, iter(sets), None))

        q.quantize_static(source, path, Reader(), **options)

    def dynamic(source, path, sets):
        """An LSTM gets signed weights regardless, whose products onnxruntime saturates on a CPU without VNNI."""
        q.quantize_dynamic(source, path, weight_type=q.QuantType.QUInt8)
        model = onnx.load(path)
        of_lstms = {name for node in model.graph.node if node.op_type == "DynamicQuantizeLSTM" for name in node.input}
        for tensor in model.graph.initializer:
            if tensor.name in of_lstms and tensor.data_type == onnx.TensorProto.INT8:
                unsigned = (onnx.numpy_helper.to_array(tensor).astype("i2") + 128).astype("u1")
                tensor.CopyFrom(onnx.numpy_helper.from_array(unsigned, tensor.name))
        onnx.save(model, path)

    def fused(kind, source, path, sets):
        optimizer.optimize_model(str(source), kind, 4, 32, opt_level=0).save_model_to_file(str(path))

    def four_bits(source, path, sets):
        quantizer = MatMulNBitsQuantizer(onnx.load(source), block_size=16)
        quantizer.process()
        onnx.save(quantizer.model.model, path)

    def half(source, path, sets):
        onnx.save(float16.convert_float_to_float16(onnx.load(source), keep_io_types=True), path)

    unsigned = dict(activation_type=q.QuantType.QUInt8, weight_type=q.QuantType.QUInt8)
    tools = {
        "extended": (extended, "hf_bert hf_llama hf_wav2vec2 timm_test_byobnet hf_t5 hf_clip"),
        "fused_bert": (partial(fused, "bert"), "hf_bert hf_mpnet"),
        "fused_gpt2": (partial(fused, "gpt2"), "hf_gpt2 hf_llama"),
        "fused_vit": (partial(fused, "vit"), "hf_vit"),
        "dynamic_int8": (
            dynamic,
            "hf_bert hf_gpt2 torch_packed_lstm timm_test_byobnet",
        ),
        "qdq": (partial(static, per_channel=True, reduce_range=True), "hf_vit torch_small_cnn hf_speecht5_hifigan"),
        "qdq16": (partial(static, activation_type=q.QuantType.QUInt16), "torch_small_cnn"),
        "qoperator": (partial(static, quant_format=q.QuantFormat.QOperator, **unsigned), "hf_vit torch_small_cnn"),
        "float16": (half, "hf_bert hf_llama hf_segformer torch_packed_gru"),
        "four_bits": (four_bits, "dynamo20_mixtral dynamo18_t5"),
    }

    def rewrite(tool, base: str, path: Path):
        source = path.parent.parent / base
        sets = [feeds for feeds, _ in stored_cases(source)]
        tool(source / "model.onnx", path, sets)
        return sets

    for name, (tool, bases) in tools.items():
        for base in bases.split():
            yield f"ort_{name}_{base}", partial(rewrite, tool, base)
