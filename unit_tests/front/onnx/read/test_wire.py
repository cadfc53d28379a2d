import random

import numpy as np
import onnx
import pytest
from google.protobuf.message import DecodeError
from onnx import TensorProto, helper, numpy_helper

import mo
from mo.core.storage import MemoryStorage
from mo.front.onnx.read import wire
from mo.front.onnx.read.schema import pb
from unit_tests.support import normal, parse


def model_with_weights_everywhere(size):
    model = parse(
        """g (float[N] x, bool c) => (float[N] y) {
            k = Constant<value = float[1] {0}>()
            a = Add(x, w)
            b = Mul(a, k)
            d = Sub(b, listed)
            y = If(c) <then_branch = t () => (float[N] p) { p = Add(d, inner) },
                       else_branch = e () => (float[N] q) { q = Neg(d) }>
        }""",
        w=normal(size),
    )
    graph = model.graph
    graph.node[0].attribute[0].t.CopyFrom(numpy_helper.from_array(normal(size, seed=1)))
    graph.initializer.append(helper.make_tensor("listed", TensorProto.FLOAT, [size], normal(size, seed=2)))
    graph.node[-1].attribute[0].g.initializer.append(numpy_helper.from_array(normal(size, seed=3), "inner"))
    return model


def restored(message, data):
    """The scanner's result, with each noted range put back."""
    for field, value in message.ListFields():
        if field.message_type:
            for child in [value] if hasattr(value, "ListFields") else value:
                restored(child, data)
    if isinstance(message, TensorProto) and message.external_data and message.external_data[-1].key == wire.EMBEDDED:
        name, start, length = message.external_data.pop().value.split()
        number = TensorProto.DESCRIPTOR.fields_by_name[name].number
        message.MergeFromString(wire._delimited(number, data[int(start) :][: int(length)]))
    return message


def test_our_protobuf_classes_are_those_of_onnx():
    assert pb.ModelProto is onnx.ModelProto


def test_weights_are_left_out_wherever_they_sit():
    model = model_with_weights_everywhere(5000)
    data = model.SerializeToString()
    slim = wire.without_weights(MemoryStorage(data))
    assert len(slim) < 1000
    assert restored(onnx.ModelProto.FromString(slim), data) == model
    scanned, whole = mo.convert_model(data), mo.convert_model(model)
    assert (scanned.xml, scanned.weights) == (whole.xml, whole.weights)


def test_nodes_of_any_length_are_passed_over():
    model = model_with_weights_everywhere(5000)
    for length in (*range(100, 140), *range(4060, 4110, 7), 16400):
        model.graph.node.insert(0, helper.make_node("Neg", ["x"], [f"n{length}"], doc_string="." * length))
    data = model.SerializeToString()
    slim = wire.without_weights(MemoryStorage(data))
    assert len(data) - len(slim) > 4 * 19_000
    assert restored(onnx.ModelProto.FromString(slim), data) == model


def mutated(data, rng):
    data = bytearray(data)
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(len(data))
        match rng.randrange(5):
            case 0:
                del data[at + 1 :]
            case 1:
                del data[at + 1 : at + rng.randint(2, 9)]
            case 2:
                data[at:at] = rng.randbytes(rng.randint(1, 4))
            case _:
                data[at] = rng.choice([rng.randrange(256), data[at] ^ 1 << rng.randrange(8)])
    return bytes(data)


@pytest.mark.parametrize("seed", range(5))
def test_the_scanner_agrees_with_protobuf_on_damaged_files(seed, monkeypatch):
    monkeypatch.setattr(wire, "_KEPT_WHOLE", 8)  # so that a small file takes every path
    monkeypatch.setattr(wire, "_WINDOW", 32)
    rng, whole = random.Random(seed), model_with_weights_everywhere(4).SerializeToString()
    accepted = 0
    for data in (mutated(whole, rng) for _ in range(1500)):
        try:
            expected = onnx.ModelProto.FromString(data)
        except DecodeError:
            expected = None
        try:
            found = restored(onnx.ModelProto.FromString(wire.without_weights(MemoryStorage(data))), data)
        except (mo.ConversionError, DecodeError) as error:
            if "a group" in str(error):  # protobuf would skip it
                continue
            found = None
        assert (found and found.SerializeToString()) == (expected and expected.SerializeToString()), data
        accepted += found is not None
    assert accepted > 50


@pytest.mark.parametrize("seed", range(3))
def test_a_damaged_model_converts_or_is_refused_for_a_cause(seed):
    rng, whole = random.Random(seed), model_with_weights_everywhere(4).SerializeToString()
    kinds = set()
    for data in (mutated(whole, rng) for _ in range(500)):
        try:
            kinds.add("converted" if mo.convert_model(data).xml else "empty")
        except mo.ConversionError as error:
            assert "internal" not in [problem.kind for problem in error.problems], f"{error}\n{data}"
            kinds.add(error.kind)
    assert {"converted", "invalid_model"} <= kinds


@pytest.mark.parametrize(
    "dtype", ["float16", "float64", "int8", "uint16", "int32", "uint32", "int64", "uint64", "bool"]
)
def test_typed_fields_give_the_same_bytes_as_raw_data(dtype):
    values = (normal(3000) * 50).astype(np.int8).astype(dtype)
    if dtype == "uint32":  # with its top bit, an output of this type needs a workaround and its constants
        values >>= 1
    model = parse("g (float x) => (float x, float w) {}")
    model.graph.initializer.append(
        helper.make_tensor("w", helper.np_dtype_to_tensor_dtype(values.dtype), [3000], values)
    )
    assert mo.convert_model(model.SerializeToString(), allow_inexact=True).weights == values.tobytes()
