"""A model's folder: the model, and two sets of inputs with onnxruntime's outputs."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np

from .inputs import Feeds

MODEL_FILE = "model.onnx"
LAST_FILE = "1.npz"  # a folder that has it is complete


def record(folder: Path, sets: list[Feeds]) -> None:
    """Stores the first set of inputs, and the next that the model takes. Maps become the table of their values."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.log_severity_level, options.intra_op_num_threads = 4, 1
    session = onnxruntime.InferenceSession(folder / MODEL_FILE, options)

    def run(feeds: Feeds) -> Feeds:
        taken = {port.name: feeds[port.name] for port in session.get_inputs()}
        arrays = {f"in:{name}": array for name, array in taken.items()}
        for port, value in zip(session.get_outputs(), session.run(None, taken)):
            is_maps = isinstance(value, list)
            arrays[f"out:{port.name}"] = np.float32([[*row.values()] for row in value]) if is_maps else value
        return {name: array.astype(str) if array.dtype == object else array for name, array in arrays.items()}

    np.savez(folder / "0.npz", **run(sets[0]))
    second = None
    with suppress(Exception):  # the exporter may have fixed the sizes
        second = run(sets[1])
    np.savez(folder / LAST_FILE, **second or run(sets[-1]))


def stored_cases(folder: Path) -> Iterator[tuple[Feeds, Feeds]]:
    """Inputs and outputs, by name."""
    for file in sorted(folder.glob("?.npz")):
        with np.load(file) as arrays:
            inputs, outputs = (
                {name.removeprefix(side): arrays[name] for name in arrays if name.startswith(side)}
                for side in ("in:", "out:")
            )
            yield inputs, outputs
