"""ONNX's node tests, converted for a target and run on it: `python -m unit_tests.devices.node_tests 2021.4`.

Each test is frozen as an exporter would write it: all inputs but the first become initializers.
"""

import argparse
import pickle
import re
import tempfile
import warnings
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnx
from onnx import numpy_helper

import mo
from mo.core.errors import ConversionError, InternalError
from mo.targets.target import find_target

from . import RELEASES, Failure, cpu
from .cache import installed
from .tensors import IR_TYPES

_RANDOM = "bernoulli|training_dropout(?!_zero)"
VERDICTS = ("right", "refused", "unloadable", "wrong")


class NodeTest(NamedTuple):
    name: str
    model: bytes
    feeds: dict
    expected: dict
    types: set
    rtol: float
    atol: float


def node_tests(target):
    """Those whose inputs and outputs are tensors of types that the target has, and whose results are not random."""

    def generate(folder):
        from onnx.backend.test.loader import load_model_tests

        with warnings.catch_warnings(action="ignore"):
            tests = [tuple(_frozen(test)) for test in load_model_tests(kind="node") if _is_comparable(test)]
        folder.mkdir()
        (folder / "tests.pickle").write_bytes(pickle.dumps(tests))

    stored = installed(f"node-tests-{onnx.__version__}", generate) / "tests.pickle"
    tests = map(NodeTest._make, pickle.loads(stored.read_bytes()))
    return [test for test in tests if test.types.isdisjoint(target.missing_types)]


def _element_types(graph):
    return {info.type.tensor_type.elem_type for info in (*graph.input, *graph.output)}


def _is_comparable(test):
    return _element_types(test.model.graph) <= IR_TYPES.keys() and not re.search(_RANDOM, test.name)


def _frozen(test):
    def by_name(infos, values):
        arrays = (numpy_helper.to_array(v) if isinstance(v, onnx.TensorProto) else np.asarray(v) for v in values)
        return dict(zip((info.name for info in infos), arrays))

    graph, (inputs, outputs) = test.model.graph, test.data_sets[0]
    types, feeds = {IR_TYPES[type] for type in _element_types(graph)}, by_name(graph.input, inputs)
    graph.initializer.extend(numpy_helper.from_array(feeds.pop(info.name), info.name) for info in graph.input[1:])
    del graph.input[1:]
    atol = 1e-3 if re.search("dft|stft", test.name) else 1e-5  # sums of thousands in f32, expected to be 0
    expected = by_name(graph.output, outputs)
    return NodeTest(test.name, test.model.SerializeToString(), feeds, expected, types, test.rtol, max(test.atol, atol))


def with_open_sizes(test):
    """The test with no size of its input declared, but for the last."""
    model = onnx.load_from_string(test.model)
    for size in (size for info in model.graph.input for size in info.type.tensor_type.shape.dim[:-1]):
        size.Clear()
    for info in model.graph.output:
        info.type.tensor_type.ClearField("shape")
    return test._replace(model=model.SerializeToString())


def judge(test, runner, **options):
    """One of `VERDICTS`, and the reason for any but the first."""
    with tempfile.TemporaryDirectory() as folder:
        xml = Path(folder, "model.xml")
        try:
            mo.convert_model(test.model, **options).save(xml)
        except InternalError as error:
            return "wrong", str(error)
        except ConversionError as error:
            return "refused", str(error)
        found = runner.run(xml, test.feeds, seconds=60)
    if isinstance(found, Failure):
        return "wrong" if found.stage == "infer" else "unloadable", str(found)
    for name, expected in test.expected.items():
        if fault := _difference(found.get(name), expected, test.rtol, test.atol):
            return "wrong", f"'{name}' {fault}"
    return "right", ""


def _difference(found, expected, rtol, atol):
    """Types are not compared, as IR v10 reports its own."""
    if found is None:
        return "is missing"
    if found.shape != expected.shape:
        return f"has the shape {found.shape}, not {expected.shape}"
    if expected.dtype.kind in "biu":
        rtol = atol = 0
    elif expected.dtype.itemsize == 2:  # two steps of the type's own rounding
        rtol = max(rtol, 2**-6 if expected.dtype.name == "bfloat16" else 2**-9)
    found, expected = found.astype(np.float64), expected.astype(np.float64)
    apart = ~np.isclose(found, expected, rtol, atol, equal_nan=True)
    return f"has {found[apart][:3]} for {expected[apart][:3]}" if apart.any() else None


def documented_limit(test, release):
    """The limit of the runtime that the test's own data runs into, if there is one."""
    if any(array.dtype.kind in "iu" and array.size and array.max() >= 2**31 for array in test.feeds.values()):
        return "an input beyond i32"
    if release < "2025.4" and "pack_uint32" in test.name:
        return "an output beyond i32, which stops the inference"
    if release < "2025.4" and re.search("causal_conv.*_l0_", test.name):
        return "a convolution without results"
    return None


def summary(verdicts):
    counts = Counter(verdicts)
    listed = ", ".join(f"{counts[verdict]} {verdict}" for verdict in VERDICTS)
    return f"{counts.total()} tests: {listed} ({counts['right'] / max(counts.total(), 1):.1%} right)"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runtime", choices=RELEASES)
    parser.add_argument("--target", help="convert for this release; by default for the one that runs the IR")
    parser.add_argument("--device", default="CPU", help="convert for this device; the IR still runs on the CPU")
    parser.add_argument("-k", default="", help="only the tests whose names match this pattern")
    parser.add_argument("-v", action="store_true", help="list the refused tests too")
    parser.add_argument("--dynamic", action="store_true", help="leave the input's sizes open, but for the last")
    args = parser.parse_args()
    verdicts, target = [], args.target or args.runtime
    with cpu(args.runtime) as runner:
        for test in node_tests(find_target(target, args.device)):
            if re.search(args.k, test.name):
                test = with_open_sizes(test) if args.dynamic else test
                verdict, reason = judge(test, runner, target_runtime=target, target_device=args.device)
                verdicts.append(verdict)
                if verdict != "right" and (args.v or verdict != "refused"):
                    limit = verdict != "refused" and documented_limit(test, args.runtime)
                    reason = f"[{limit}]" if limit else " ".join(reason.split())[:400]
                    print(f"{verdict:10} {test.name}: {reason}", flush=True)
    print(summary(verdicts))


if __name__ == "__main__":
    main()
