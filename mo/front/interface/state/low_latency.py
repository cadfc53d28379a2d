"""LowLatency2: recurrent layers and loops go on from where the last inference left them."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from mo import ops
from mo.core.errors import Origin, UnsupportedError
from mo.core.shape import compatible
from mo.front.onnx.extractor import Extractor, intercept
from mo.graph.builder import current_builder
from mo.graph.node import Value

_Extract = Callable[..., Sequence[Any]]
_FIRST_STATE = 5  # among the inputs of LSTM, GRU and RNN
_REMEDY = "Export the states as inputs and outputs, and use MakeStateful"


class LowLatency:
    """Stands around the extractors that carry values. `names` gathers the variables that it makes."""

    def __init__(self, starts_from_zero: bool, names: list[str]) -> None:
        self._starts_from_zero = starts_from_zero
        self._names = names

    def extractors(self, table: Mapping[str, Extractor]) -> Mapping[str, Extractor]:
        layers = dict.fromkeys(("LSTM", "GRU", "RNN"), self._layer)
        return intercept(table, {**layers, "Loop": self._loop, "Scan": self._scan})

    def _layer(self, extract: _Extract, /, *given: Any, **attributes: Any) -> Sequence[Any]:
        if attributes.get("direction", "forward") != "forward":
            raise UnsupportedError("LowLatency2 cannot stream a layer that runs backward", "Convert without it")
        count = 2 if _origin().op == "LSTM" else 1
        inputs: list[Any] = [*given, *[None] * (_FIRST_STATE + count - len(given))]
        x, _, r = inputs[:3]
        batch_first = attributes.get("layout", 0)
        batch, hidden = ops.size_of(x, 0 if batch_first else 1), ops.size_of(r, 2)
        shape = ops.vector(batch, 1, hidden) if batch_first else ops.vector(1, batch, hidden)
        places = range(_FIRST_STATE, _FIRST_STATE + count)
        for place in places:
            inputs[place] = ops.filled(0, shape, x.dtype) if inputs[place] is None else inputs[place]
        return self._carry(extract, inputs, attributes, places, first_output=1)

    def _loop(self, extract: _Extract, /, *inputs: Any, **attributes: Any) -> Sequence[Any]:
        return self._carry(extract, list(inputs), attributes, range(2, len(inputs)))

    def _scan(self, extract: _Extract, /, *inputs: Any, **attributes: Any) -> Sequence[Any]:
        if any(attributes.get("scan_input_directions") or attributes.get("directions") or ()):
            raise UnsupportedError("LowLatency2 cannot stream a Scan that runs backward", "Convert without it")
        places = range(1 if _origin().opset < 9 else 0, len(inputs) - attributes["num_scan_inputs"])
        return self._carry(extract, list(inputs), attributes, places)

    def _carry(
        self, extract: _Extract, inputs: list[Any], attributes: Mapping[str, Any], places: range, first_output: int = 0
    ) -> Sequence[Any]:
        """The inputs at `places` become variables, which the outputs from `first_output` on then set."""
        if current_builder().graph.parent and places:
            raise UnsupportedError("LowLatency2 cannot keep a state inside a branch or a loop", _REMEDY)
        names = [f"{_origin().full_name}/variable_{number}" for number in range(len(places))]
        for name, place in zip(names, places):
            if not isinstance(initial := inputs[place], Value):
                raise UnsupportedError("LowLatency2 can keep only tensors as states", _REMEDY)
            inputs[place] = ops.read_state(name, self._start(initial), initial.shape)
        outputs = extract(*inputs, **attributes)
        for name, place, last in zip(names, places, outputs[first_output:]):
            if not compatible(inputs[place].shape, last.shape):
                raise UnsupportedError("LowLatency2 cannot keep a state whose shape changes", _REMEDY)
            ops.write_state(name, last)
        self._names += names
        return outputs

    def _start(self, initial: Value) -> Value:
        if not self._starts_from_zero:
            return initial
        if not ops.is_filled(initial.inputs[0] if initial.op is ops.broadcast else initial, 0):
            current_builder().graph.context.warn(
                "LowLatency2 starts a state from zeros, and not from the model's initial value. "
                "LowLatency2[use_const_initializer=False] keeps that value",
                _origin(),
            )
        return ops.filled(0, ops.shape_of(initial), initial.dtype)


def _origin() -> Origin:
    origin = current_builder().origin
    assert origin
    return origin
