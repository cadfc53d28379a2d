"""Models from a few nodes, whose inputs are declared like their feeds."""

import numpy as np
from onnx import helper

from unit_tests.support import Converted, assert_same, parse, run_onnxruntime


def model_of(nodes, feeds, *, dynamic=False, opset=20, **constants):
    """The output is `y`. Only the constants that the nodes name are kept."""
    words = set(nodes.translate(str.maketrans("(){},;=", " " * 7)).split())
    model = parse(
        f"g () => (y) {{ {nodes.replace(';', ' ')} }}", opset, **{k: constants[k] for k in words & {*constants}}
    )
    feeds = {name: np.asarray(x) for name, x in feeds.items() if name in words}
    for name, x in feeds.items():
        shape = [None] * x.ndim if dynamic else x.shape
        model.graph.input.append(helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(x.dtype), shape))
    return model, feeds


def converted(nodes, feeds, options=None, **how):
    return Converted(model_of(nodes, feeds, **how)[0], **(options or {}))


def check(nodes, feeds, *, expected=None, rtol=0, options=None, **how):
    """Exact unless `rtol` says otherwise. The reference is ONNX Runtime, or `expected`."""
    model, feeds = model_of(nodes, feeds, **how)
    ir = Converted(model, **(options or {}))
    assert_same(ir.run(feeds), run_onnxruntime(model, feeds) if expected is None else [expected], rtol, 0)
    return ir


def whole(bits, *shape, seed=0, dtype="i8"):
    """Seeded integers of either sign if the type has one, with all lengths up to `bits`."""
    random = np.random.default_rng([seed, bits, *shape])
    numbers = random.integers(2 ** (bits - 1), 2**bits, shape, "u8") >> random.integers(
        0, bits, shape, "u8"
    ) // 2 * random.integers(0, 3, shape, "u8")
    signs = random.choice([-1, 1] if np.dtype(dtype).kind == "i" else [1], shape)
    return (numbers.astype("i8") * signs).astype(dtype)
