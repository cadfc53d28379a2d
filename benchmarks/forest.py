"""Converts a forest of full random trees, and times its IR beside onnxruntime, each on one thread."""

import argparse
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from onnx import helper

from benchmarks.compare.conversion import measure_conversions
from mo.core.telemetry import without_telemetry

with without_telemetry():
    import openvino

_FEATURES = 32
_MO = [sys.executable, str(Path(__file__).parents[1] / "mo.py")]


def forest(trees: int, depth: int) -> onnx.ModelProto:
    """A regressor in which node i has the children 2i + 1 and 2i + 2."""
    rng, size = np.random.default_rng(0), 2 ** (depth + 1) - 1
    owners, ids = np.divmod(np.arange(trees * size), size)
    is_leaf = ids >= size // 2
    node = helper.make_node("TreeEnsembleRegressor", ["x"], ["y"], domain="ai.onnx.ml", n_targets=1)
    lists = {
        "nodes_treeids": owners,
        "nodes_nodeids": ids,
        "nodes_featureids": rng.integers(0, _FEATURES, len(ids)),
        "nodes_values": rng.standard_normal(len(ids)),
        "nodes_truenodeids": np.where(is_leaf, 0, 2 * ids + 1),
        "nodes_falsenodeids": np.where(is_leaf, 0, 2 * ids + 2),
        "nodes_modes": np.array([b"BRANCH_LEQ", b"LEAF"], object)[is_leaf.astype(int)],
        "target_treeids": owners[is_leaf],
        "target_nodeids": ids[is_leaf],
        "target_ids": np.zeros_like(ids[is_leaf]),
        "target_weights": rng.standard_normal(is_leaf.sum()),
    }
    for name, column in lists.items():
        field = {"i": "ints", "f": "floats", "O": "strings"}[column.dtype.kind]
        node.attribute.add(name=name, type=field.upper(), **{field: column.tolist()})
    x = helper.make_tensor_value_info("x", onnx.TensorProto.FLOAT, ["rows", _FEATURES])
    y = helper.make_tensor_value_info("y", onnx.TensorProto.FLOAT, ["rows", 1])
    opsets = [helper.make_opsetid("", 18), helper.make_opsetid("ai.onnx.ml", 3)]
    return helper.make_model(helper.make_graph([node], "forest", [x], [y]), opset_imports=opsets, ir_version=10)


def cpu_ms(run: Callable[[], object]) -> float:
    """The least of several turns."""
    times: list[float] = []
    while len(times) < 5 or sum(times) < 0.3:
        start = time.process_time()
        run()
        times.append(time.process_time() - start)
    return 1000 * min(times)


def compare(source: Path, xml: Path) -> None:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(source, options)
    request = openvino.Core().compile_model(xml, "CPU", {"INFERENCE_NUM_THREADS": 1}).create_infer_request()
    print("\n| Rows | IR, ms | onnxruntime, ms | Largest difference |\n|---:|---:|---:|---:|")
    for rows in (1, 32, 1000):
        feeds = {"x": np.random.default_rng(rows).standard_normal((rows, _FEATURES), np.float32)}
        ours, theirs = partial(request.infer, feeds), partial(session.run, None, feeds)
        print(f"| {rows} | {cpu_ms(ours):.3g} | {cpu_ms(theirs):.3g} | {np.abs(ours()[0] - theirs()[0]).max():.1g} |")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.forest", description=__doc__)
    parser.add_argument("--trees", type=int, default=500)
    parser.add_argument("--depth", type=int, default=12)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        source, xml = Path(folder, "forest.onnx"), Path(folder, "ir", "forest.xml")
        onnx.save(forest(args.trees, args.depth), source)
        command = [*_MO, "--input_model", str(source), "--output_dir", str(xml.parent)]
        cost = measure_conversions({xml: command}, runs=1)[xml]
        if cost.problem:
            sys.exit(cost.problem)
        print(f"{args.trees} trees of depth {args.depth}, {source.stat().st_size / 1e6:.0f} MB of ONNX: converted in")
        print(f"{cost.seconds:.1f} s and {cost.peak_mb:.0f} MB, to {cost.layers} layers and {cost.bin_mb:.0f} MB")
        compare(source, xml)


if __name__ == "__main__":
    main()
