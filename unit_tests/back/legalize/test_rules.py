import pytest
from defusedxml import ElementTree

from mo.back.legalize.replacing import legalizing_rules
from unit_tests.back.legalize.cases import CASES
from unit_tests.back.legalize.graphs import assert_close, options_for
from unit_tests.back.legalize.hybrid import HYBRID, hybrid_feeds
from unit_tests.support import Converted, assert_same, run_evaluator

HIGHEST_OPSETS = {"2021.4": 7, "2022.3": 10, "2023.3": 13, "2024.6": 15, "2025.4": 16, "2026.5": 17}


def test_every_rule_has_a_case():
    assert {case.rule for case in CASES.values()} == {rule.name for rule in legalizing_rules()}


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_rule_keeps_the_numbers_within_the_target(case):
    built = case.built()
    assert case.rule in built.context.applied_rules
    assert_close(built.run(), case.expected())
    assert_within(built.xml, built.context.target)


@pytest.mark.parametrize("target", [*HIGHEST_OPSETS, "GPU", "NPU", "MYRIAD"])
def test_a_model_of_today_stays_within_the_target(target):
    converted, feeds = Converted(HYBRID, **options_for(target), dims="batch=1"), hybrid_feeds(1)
    assert_within(converted.ir.xml, converted.ir.graph.context.target)
    assert_same(converted.run(feeds), run_evaluator(HYBRID, feeds), atol=1e-4)


def assert_within(xml, target):
    root = ElementTree.fromstring(xml)
    assert root.get("version") == ("10" if target.runtime == "2021.4" else "11")
    for layer in root.iter("layer"):
        opset = int(layer.get("version").removeprefix("opset"))
        assert opset <= HIGHEST_OPSETS[target.runtime]
        assert target.missing_ops.isdisjoint([layer.get("type"), f"{layer.get('type')}-{opset}"])
    for port in root.iterfind(".//output/port"):
        assert port.get("precision").lower().replace("fp", "f") not in target.missing_types
    if target.static_shapes:
        assert all(int(dim.text) > 0 for dim in root.iter("dim"))
