import pytest
from defusedxml import ElementTree

from unit_tests.support import Converted, convert, parse

AWKWARD_OUTPUTS = """g (float[2,4] x) => (float[2,4] y, float[2,4] twin, float[2,4] copy, float[2,2] left,
                                         float[2,2] right, float[] total, float[] same, float[2] fixed) {
    [left] y = Relu(x)
    twin = Relu(x)
    copy = Identity(x)
    [y] left, right = Split<axis = 1, num_outputs = 2>(y)
    total = ReduceSum<keepdims = 0>(x)
    same = Identity(total)
    fixed = Constant<value = float[2] {1, 2}>()
}""".replace("float[]", "float")


@pytest.mark.parametrize(("layer", "tensor"), [('<a> & "b"', "t"), ("n", '<a> & "b"'), ("n", "a,b"), ("a\tb", "t")])
def test_one_odd_name_among_plain_ones_stays_text(layer, tensor, tmp_path):
    model = parse("g (float[2] x) => (float[2] y) { t = Sin(x)  y = Cos(t) }")
    model.graph.node[0].name, model.graph.node[0].output[0], model.graph.node[1].input[0] = layer, tensor, tensor
    converted = Converted(model)
    (sine,) = (op for op in converted.read().get_ops() if op.get_type_name() == "Sin")
    assert (sine.friendly_name, sine.output(0).get_names()) == (layer, {tensor})
    converted.ir.save(tmp_path / "m.xml")
    source, target = ElementTree.parse(tmp_path / "m.mapping").getroot()[1]
    assert (source.get("name"), source.get("output_port_id"), target.get("name")) == (layer, tensor, layer)


def test_ir_v10_names_the_layer_before_each_output_after_it():
    converted = Converted(parse(AWKWARD_OUTPUTS), target_runtime="2021.4").assert_matches_reference()
    layers = {layer.get("id"): layer for layer in converted.layers()}
    sources = {edge.get("to-layer"): layers[edge.get("from-layer")] for edge in converted.root.iter("edge")}
    producers = [sources[result.get("id")] for result in converted.layers("Result")]
    assert [layer.get("name") for layer in producers] == [
        "y",
        "twin",
        "copy",
        "left",
        "right",
        "total",
        "same",
        "fixed",
    ]
    assert all(len(layer.findall("output/port")) == 1 for layer in producers)
    assert [layer.get("name") for layer in converted.layers("Parameter")] == ["x"]
    assert len({layer.get("name") for layer in layers.values()}) == len(layers)


@pytest.mark.parametrize("runtime", ["2022.3", "2024.6", "current"])
def test_each_output_has_a_port_of_its_own(runtime):
    converted = Converted(parse(AWKWARD_OUTPUTS), target_runtime=runtime).assert_matches_reference()
    assert [port.get_names() for port in converted.read().outputs] == [{name} for name in converted.output_names]


def test_an_input_passed_through_is_copied_whatever_its_size():
    converted = convert("g (float[N] x) => (float[N] y) { y = Identity(x) }")
    for size in (2, 2, 3, 1):
        converted.assert_matches_reference(N=size)
