import pytest

from mo.core.errors import UnsupportedError, UsageError
from mo.report.summary import summary_lines
from mo.targets.target import CURRENT, find_target
from unit_tests.support import Converted, normal, one_node, parse


@pytest.mark.parametrize(
    ("given", "runtime", "ir_version", "max_opset"),
    [
        ("2021.4", "2021.4", 10, 7),
        ("2021.4.2", "2021.4", 10, 7),
        ("2022.1", "2021.4", 10, 7),
        ("2022.3 LTS", "2022.3", 11, 10),
        ("2023", "2022.3", 11, 10),
        ("2023.3.0-13775-ceeafaf64f3", "2023.3", 11, 13),
        ("2024.5", "2023.3", 11, 13),
        ("v2024.6", "2024.6", 11, 15),
        ("2024.10", "2024.6", 11, 15),
        ("2026.0", "2025.4", 11, 16),
    ],
)
def test_a_release_means_the_newest_that_is_not_above_it(given, runtime, ir_version, max_opset):
    target = find_target(given, None)
    assert (target.runtime, target.ir_version, target.max_opset) == (runtime, ir_version, max_opset)


@pytest.mark.parametrize("runtime", [None, "", "Current"])
def test_the_default_is_the_cpu_from_2025_4_on(runtime):
    assert find_target(runtime, None) == find_target(runtime, "cpu") == find_target("2025.4", None)


@pytest.mark.parametrize("runtime", ["LATEST", "2099.1"])
def test_the_latest_release_can_be_asked_for(runtime):
    assert find_target(runtime, None) == CURRENT


@pytest.mark.parametrize(
    ("given", "device"), [("gpu", "GPU"), ("Npu", "NPU"), ("myriad", "MYRIAD"), ("VPU", "MYRIAD"), (" vpu ", "MYRIAD")]
)
def test_a_device_has_any_letter_case(given, device):
    assert find_target(None, given).device == device


@pytest.mark.parametrize("runtime", [None, "2021.4", "2022.3"])
def test_myriad_implies_its_runtime_fixed_shapes_and_fp16(runtime):
    target = find_target(runtime, "MYRIAD")
    assert (target.runtime, target.ir_version, target.static_shapes, target.fp16_weights) == ("2021.4", 10, True, True)


@pytest.mark.parametrize(
    ("runtime", "device", "message"),
    [
        ("2021.3", None, "older than any runtime"),
        ("eleven", None, "not an OpenVINO release number"),
        (None, "MIRIAD", "Did you mean 'MYRIAD'"),
        ("2024.6", "VPU", "has no MYRIAD plugin"),
        ("2022.3", "NPU", "has no NPU plugin"),
    ],
)
def test_a_target_that_does_not_exist_is_a_usage_error(runtime, device, message):
    with pytest.raises(UsageError, match=message):
        find_target(runtime, device)


@pytest.mark.parametrize(
    ("options", "oldest", "said"),
    [
        ({}, "2025.4", "OpenVINO 2025.4 and later, CPU"),
        ({"target_runtime": "2025.3", "target_device": "GPU"}, "2024.6", "OpenVINO 2024.6 and later, GPU"),
        ({"target_runtime": "2022.3"}, "2022.3", "OpenVINO 2022.3 and later, CPU"),
        ({"target_device": "MYRIAD"}, "2021.4", "OpenVINO 2021.4 to 2022.3, MYRIAD"),
    ],
)
def test_the_summary_and_the_ir_name_the_oldest_release(options, oldest, said, tmp_path):
    converted = Converted(one_node("Relu", [normal(1, 4)])[0], **options)
    converted.ir.save(xml := tmp_path / "m.xml")
    assert f"Target:  {said}" in summary_lines(converted.ir, xml)
    assert converted.read().get_rt_info(["oldest_runtime"]).astype(str) == oldest


def test_an_input_of_a_new_type_raises_the_oldest_release_unless_that_was_given():
    model = parse("g (uint2[4] x) => (float[4] y) { y = Cast<to = 1>(x) }", 25)
    ir = Converted(model).ir
    assert '"oldest_runtime" value="2026.5"' in ir.xml
    assert "needs OpenVINO 2026.5 or later" in ir.warnings[0]
    with pytest.raises(UnsupportedError, match=r"convert with --target_runtime 2026\.5"):
        Converted(model, target_runtime="2025.4")
