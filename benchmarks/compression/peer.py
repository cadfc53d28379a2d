"""What a user of ovc and NNCF runs: MODEL.onnx OUTPUT.xml, then int8, int4, or the samples and the kind of model."""

import sys

sys.modules["openvino_telemetry"] = None

import nncf  # noqa: E402
import numpy as np  # noqa: E402
import openvino  # noqa: E402

if __name__ == "__main__":
    source, xml, how, *kind = sys.argv[1:]
    model = openvino.convert_model(source)
    if how == "int8":
        model = nncf.compress_weights(model)
    elif how == "int4":
        model = nncf.compress_weights(model, mode=nncf.CompressWeightsMode.INT4_ASYM, group_size=64)
    else:
        arrays = dict(np.load(how))
        samples = [dict(zip(arrays, sample)) for sample in zip(*arrays.values())]
        model = nncf.quantize(model, nncf.Dataset(samples), model_type=nncf.ModelType(kind[0]) if kind else None)
    openvino.save_model(model, xml, compress_to_fp16=False)
