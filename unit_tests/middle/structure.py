"""What most tests of a rewrite ask: which layers are left, given that the results are right."""

import numpy as np

from unit_tests.support import convert


def converted(inputs, body, options=None, outputs="y", opset=18, **weights):
    """Checks the results at two values of the sizes N and L. Python floats become f32."""
    arrays = {name: np.float32(data) if isinstance(data, float) else data for name, data in weights.items()}
    ir = convert(f"g ({inputs}) => ({outputs}) {{ {body} }}", opset, options, **arrays)
    return ir.assert_matches_reference(N=2, L=5, atol=1e-4).assert_matches_reference(N=3, L=1, atol=1e-4)


def layers(*arguments, **keywords):
    return converted(*arguments, **keywords).compute_ops
