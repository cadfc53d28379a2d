"""Compares one com.microsoft node with onnxruntime, with fixed and with unknown sizes."""

import numpy as np

from unit_tests.support import Converted, one_node


def microsoft_node(op, inputs, *, varying=None, omitted=(), domain="com.microsoft", **node):
    """`varying` gives the axes of unknown size for each input's place. `omitted` are places of outputs."""
    model, feeds = one_node(op, inputs, domain=domain, **node)
    for info in model.graph.input:
        for axis in (varying or {}).get(int(info.name[1:]), ()):
            info.type.tensor_type.shape.dim[axis].Clear()
    for place in sorted(omitted, reverse=True):
        model.graph.node[0].output[place] = ""
        del model.graph.output[place]
    return model, feeds


def check(op, inputs, *, varying, rtol=1e-4, atol=1e-5, **node):
    """Gives the IR for unknown sizes."""
    for axes in (None, varying):
        model, feeds = microsoft_node(op, inputs, varying=axes, **node)
        ir = Converted(model).assert_matches_reference(feeds, rtol=rtol, atol=atol)
    return ir


def ints(*numbers):
    return np.array(numbers, np.int32)
