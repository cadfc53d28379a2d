"""Convolutions whose filters are inputs of no fixed size."""

import pytest

from unit_tests.support import Converted, normal, one_node


@pytest.mark.parametrize(
    ("axes", "attributes"),
    [
        (1, {"pads": [2, 1], "dilations": [2]}),
        (2, {"strides": [2, 3], "group": 2}),
        (2, {"strides": [2, 1], "auto_pad": "SAME_LOWER"}),
        (3, {"auto_pad": "SAME_UPPER"}),
    ],
)
def test_one_ir_serves_every_kernel_size(axes, attributes):
    x, channels = normal(2, 4, *[7] * axes), 4 // attributes.get("group", 1)
    model, _ = one_node("Conv", [x, normal(6, channels, *[1] * axes), normal(6)], **attributes)
    for size in model.graph.input[1].type.tensor_type.shape.dim[2:]:
        size.Clear()
    converted = Converted(model)
    for kernel in ([2, 3, 1], [4, 1, 2]):
        converted.assert_matches_reference({"x0": x, "x1": normal(6, channels, *kernel[:axes])})
