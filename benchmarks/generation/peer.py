"""What a user of ovc and NNCF runs: MODEL.onnx OUTPUT.xml, then fp32, int8 or int4.

The cache becomes states as optimum-intel makes them for a model from PyTorch.
"""

import sys

sys.modules["openvino_telemetry"] = None

import numpy as np  # noqa: E402
import openvino  # noqa: E402
from openvino import opset13  # noqa: E402
from openvino._offline_transformations import apply_make_stateful_transformation  # noqa: E402


def make_stateful(model: openvino.Model) -> None:
    beams = opset13.parameter([-1], np.int32, name="beam_idx")
    beams.output(0).get_tensor().set_names({"beam_idx"})
    pasts = {port.any_name: port for port in model.inputs if port.any_name.startswith("past_key_values")}
    for past in pasts.values():
        users, reordered = past.get_target_inputs(), opset13.gather(past, beams, 0).output(0)
        for user in users:
            user.replace_source_output(reordered)
    model.add_parameters([beams])
    apply_make_stateful_transformation(model, {name: name.replace("past_key_values", "present") for name in pasts})
    batch = opset13.gather(opset13.shape_of(model.input("input_ids")), [0], 0)
    for state in (node for node in model.get_ops() if node.get_type_name() == "ReadValue"):
        rest = np.array([size.min_length for size in state.get_output_partial_shape(0)][1:], np.int64)
        state.set_arguments([opset13.broadcast(np.float32(0), opset13.concat([batch, opset13.constant(rest)], 0))])
    model.validate_nodes_and_infer_types()


if __name__ == "__main__":
    source, xml, weights = sys.argv[1:]
    make_stateful(model := openvino.convert_model(source))
    if weights != "fp32":
        import nncf

        settings = {"mode": nncf.CompressWeightsMode.INT4_ASYM, "group_size": 64} if weights == "int4" else {}
        model = nncf.compress_weights(model, **settings)
    openvino.save_model(model, xml, compress_to_fp16=False)
