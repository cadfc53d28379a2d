"""The benchmark zoo's real models, converted for a target and compared with onnxruntime."""

import numpy as np
import onnx
import onnxruntime
import pytest

import mo
from benchmarks.zoo.layout import DEFAULT_ZOO, INPUT_FILES, MODEL_FILE

from .child import Failure


class ZooModel:
    """With `fixed`, the inputs have the shapes of the first sample; otherwise they stay dynamic, and both run."""

    def __init__(self, name, folder, *, fixed, **options):
        source = DEFAULT_ZOO / name
        if not source.exists():
            pytest.skip(f"the zoo lacks {name}; `python -m benchmarks.zoo` builds it")
        self.path, self.xml = source / MODEL_FILE, folder / "model.xml"
        self.samples = [dict(np.load(source / file)) for file in (INPUT_FILES[:1] if fixed else INPUT_FILES)]
        if fixed:
            options["input"] = ",".join(f"{key}{list(x.shape)}" for key, x in self.samples[0].items())
        self.cut = options.get("output")
        mo.convert_model(self.path, **options).save(self.xml)

    def pairs(self, runner):
        """Each output of each sample, from `runner` and from onnxruntime."""
        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
        options.log_severity_level = 4
        session = onnxruntime.InferenceSession(self._cut_model() if self.cut else self.path, options)
        for feeds in self.samples:
            found = runner.run(self.xml, feeds, seconds=1200)
            assert not isinstance(found, Failure), found
            for port, expected in zip(session.get_outputs(), session.run(None, feeds)):
                assert found[port.name].shape == expected.shape
                yield found[port.name].astype(np.float64), expected

    def _cut_model(self):
        model = onnx.load(self.path)
        del model.graph.output[:]
        model.graph.output.extend(map(onnx.helper.make_empty_tensor_value_info, self.cut))
        return model.SerializeToString()

    def error(self, runner):
        """The largest difference over the largest reference value. It is not finite unless every output is."""
        error = np.max([np.abs(found - wanted).max() / np.abs(wanted).max() for found, wanted in self.pairs(runner)])
        print(f"{self.path.parent.name}: error {error:.2g}")
        return error

    def assert_compiles(self, compiler):
        size = compiler.compile(self.xml, seconds=2400)
        assert not isinstance(size, Failure), size
        print(f"{self.path.parent.name}: blob of {size / 1e6:.1f} MB")
        assert size > 0
