import re
import shlex

import numpy as np
import onnx
import pytest

import mo
from mo import ops
from mo.cli.main import run
from mo.core.dtype import f32, i2
from mo.core.errors import UnsupportedError
from unit_tests.back.legalize.graphs import Built, options_for
from unit_tests.support import Converted, normal, parse


def refusal(model, target, **options):
    with pytest.raises(UnsupportedError) as caught:
        mo.convert_model(model, **options_for(target), **options)
    return caught.value


def advice(error):
    """The option that the message says to add, as a keyword."""
    flag, value = shlex.split(re.search(r"[Aa]dd (--\w+ ('[^']*'|\S*[^\s.]))", str(error))[1])
    return {flag.removeprefix("--"): value}


WAVES = """g (float[2,3] x) => (float[2,3] y, float[2,3] z) {
    a = Relu(x)
    b = Exp(a)
    [first] c = Sin(b)
    [second] d = Atan(a)
    [third] e = Sin(d)
    y = Add(c, e)
    z = Tanh(x)
}"""


def test_every_illegal_node_is_named_with_its_reason():
    problems = refusal(parse(WAVES), "MYRIAD").problems
    assert {problem.origin.name: problem.message for problem in problems} == {
        "first": "OpenVINO on MYRIAD has no Sin operation",
        "second": "OpenVINO on MYRIAD has no Atan operation",
        "third": "OpenVINO on MYRIAD has no Sin operation",
    }


def test_no_node_is_left_out_of_a_long_list():
    chain = "\n".join(f"[wave{n}] t{n + 1} = Sin(t{n})" for n in range(50))
    text = str(refusal(parse(f"g (float[2] t0) => (float[2] t50) {{ {chain} }}"), "MYRIAD"))
    assert all(f"'wave{n}'" in text for n in range(50))


def test_the_advised_cut_converts_and_keeps_all_that_is_legal():
    cut = advice(refusal(parse(WAVES), "MYRIAD"))
    assert sorted(Converted(parse(WAVES), target_device="MYRIAD", **cut).output_names) == ["a", "b", "z"]


def test_the_cut_leaves_out_an_output_that_is_itself_illegal():
    model = parse("g (float[2] x) => (int8[2] y) { a = Relu(x) y = Cast<to = 3>(a) }")
    cut = advice(refusal(model, "MYRIAD"))
    assert Converted(model, target_device="MYRIAD", **cut).output_names == ["a"]


def test_no_cut_is_offered_where_none_helps():
    error = refusal(parse("g (float[2] x) => (float[2] y) { y = Sin(x) }"), "MYRIAD")
    assert "No --output cut leaves them out" in str(error)


def test_a_node_in_a_body_is_named_and_its_owner_is_cut_off():
    model = parse("""g (float[4] x, bool go) => (float[?] y) {
        a = Relu(x)
        y = If(go) <
            then_branch = t () => (float[?] u) { i = Cast<to = 6>(a) j = Neg(i) [bits] k = BitwiseXor(i, j)
                                                 u = Cast<to = 1>(k) },
            else_branch = e () => (float[?] v) { v = Exp(a) }>
    }""")
    error = refusal(model, "2022.3")
    assert [problem.origin.name for problem in error.problems] == ["bits"]
    assert advice(error) == {"output": "a"}


@pytest.mark.parametrize("target", ["2021.4", "MYRIAD", "NPU"])
@pytest.mark.parametrize(("shape", "flag"), [("batch,3,side", "dims"), ("batch,3,?", "input")])
def test_dynamic_inputs_come_with_the_option_that_fixes_them(target, shape, flag):
    model = parse(f"g (float[{shape}] x, float[3,1] b) => (float[?,?,?] y) {{ y = Add(x, b) }}")
    error = refusal(model, target)
    assert "'x' [batch,3," in str(error)
    assert list(advice(error)) == [flag]
    assert mo.convert_model(model, **options_for(target), **advice(error)).outputs[0].shape == (1, 3, 1)


def test_a_range_of_sizes_suits_the_npu_but_not_ir_v10():
    model = parse("g (float[batch,3] x) => (float[batch,3] y) { y = Relu(x) }")
    assert 'shape="1..4,3"' in mo.convert_model(model, target_device="NPU", dims="batch=1..4").xml
    assert "needs fixed shapes" in str(refusal(model, "2021.4", dims="batch=1..4"))


@pytest.mark.parametrize(
    ("target", "text", "reason"),
    [
        ("2021.4", "(float[4] x) => (int64[1,?] y) { y = NonZero(x) }", "NonZero gives depends on the data"),
        ("2021.4", "(uint32[4] x) => (uint32[4] y) { y = Abs(x) }", "no element type u32, which the input 'x'"),
        ("2021.4", "(int32[4] x) => (int32[4] y) { y = BitwiseNot(x) }", "bit operations on i32"),
        ("2022.3", "(float[4] x) => (int64[0] y) { y = Shape<start = 1>(x) }", "empty tensor"),
        ("NPU", "(int64[2] x) => (float[?,?] y) { y = ConstantOfShape(x) }", "needs bounded shapes"),
        ("NPU", "(float[1,2,1,2,1,2] x) => (float[1,2,1,2,1,2] y) { y = Relu(x) }", "above rank 5"),
        ("MYRIAD", "(int8[4] x) => (float[4] y) { y = Cast<to = 1>(x) }", "no inputs or outputs of i8"),
        ("MYRIAD", "(float[1,1,4] x, float[1,1,2] w) => (float[1,1,3] y) { y = Conv(x, w) }", "constant filters"),
        ("MYRIAD", "(float[4] x) => (int64[1] y) { y = Shape(x) }", "all constant"),
    ],
)
def test_a_limit_gives_its_reason(target, text, reason):
    assert reason in str(refusal(parse(f"g {text}"), target))


@pytest.mark.parametrize("target", ["current", "2022.3", "GPU"])
def test_a_private_operation_is_never_written(target):
    with pytest.raises(UnsupportedError, match="has no Quotient operation"):
        Built(ops.quotient, [normal(3), normal(3)], target)


def test_a_type_that_ir_lacks_is_never_written():
    with pytest.raises(UnsupportedError, match="has no element type i2"):
        Built(lambda x: ops.cast(x, i2), [np.zeros(4, f32.numpy)])


def test_a_refusal_writes_nothing(tmp_path, capsys):
    onnx.save(parse(WAVES), tmp_path / "waves.onnx")
    flags = ["--input_model", str(tmp_path / "waves.onnx"), "--output_dir", str(tmp_path), "--target_device", "vpu"]
    assert run(flags) != 0
    assert "--output" in capsys.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == ["waves.onnx"]


@pytest.mark.parametrize(("shape", "warnings"), [("4,3", 1), ("1,3", 0), ("4,3,2", 0)])
def test_myriad_warns_of_what_its_compiler_takes_for_a_batch(shape, warnings):
    ir = mo.convert_model(parse(f"g (float[{shape}] x) => (float[{shape}] y) {{ y = Relu(x) }}"), target_device="VPU")
    assert sum("MYRIAD_DETECT_NETWORK_BATCH" in warning for warning in ir.warnings) == warnings


def test_a_detector_is_refused_once_and_cut_at_its_boxes_and_scores():
    classes = "".join(
        f"s{n} = Gather<axis = 1>(scores, c{n})  k{n} = Greater(s{n}, half)  [find{n}] at{n} = NonZero(k{n})"
        f"  r{n} = Transpose(at{n})  b{n} = GatherND(boxes, r{n})  v{n} = Gather(s{n}, r{n})  y{n} = Mul(b{n}, v{n})\n"
        for n in range(3)
    )
    text = f"""g (float[9,8] x) => (y) {{
        p = MatMul(x, w)  scores = Softmax(p)  q = MatMul(x, u)  boxes = Exp(q)
        {classes} y = Concat<axis = 0>(y0, y1, y2)
    }}"""
    error = refusal(parse(text, w=normal(8, 3), u=normal(8, 4), half=np.float32(0.5), c0=0, c1=1, c2=2), "MYRIAD")
    assert [problem.origin.name for problem in error.problems] == ["find0", "find1", "find2"]
    assert (str(error).count("--output"), str(error).count("\n")) == (1, 0)
    assert len(cut := advice(error)["output"].split(",")) <= 3
    assert "boxes" in cut


@pytest.mark.parametrize(
    ("target", "text", "reason"),
    [
        ("2022.3", "(float16[4] x) => (y) { y = IsInf(x) }", "f16 input 'x'"),
        ("2023.3", "(float[4] x) => (y) { n = Neg(x)  y = Cast<to = 10>(n) }", "f16 output 'y'"),
        ("2022.3", "(float16[4] x) => (y) { p = MatMul(x, w)  r = Relu(p)  y = Log(r) }", "f16 output 'y'"),
        ("2022.3", "(float16[4] x) => (y) { p = MatMul(x, w)  r = Relu(p)  y = Softmax(r) }", None),
        ("2022.3", "(float16[4] x) => (y) { p = MatMul(x, w)  y = Relu(p) }", None),
        ("2024.6", "(float16[4] x) => (y) { y = IsInf(x) }", None),
        ("2021.4", "(int32[4] x) => (y) { a = Mul(x, k)  b = Add(a, x)  y = Mul(b, k) }", "past 2^24"),
        ("2021.4", "(int32[4] x) => (y) { a = Mul(x, k)  y = Add(a, k) }", "an input past 2^24"),
        ("2021.4", "(int32[4] x) => (y) { a = Mul(x, k)  b = Add(a, k)  y = Cast<to = 1>(b) }", None),
        ("2021.4", "(uint8[720,1280] x) => (y) { n = Cast<to = 7>(x)  y = ReduceSum(n) }", "past 2^24"),
        ("2021.4", "(uint8[720,1280] x) => (y) { n = Cast<to = 7>(x)  s = ReduceSum(n)  y = Cast<to = 1>(s) }", None),
        ("2021.4", "(uint8[72,128] x) => (y) { n = Cast<to = 7>(x)  y = ReduceSum(n) }", None),
        ("2021.4", "(int64[1,2048] mask) => (y) { y = ReduceSum(mask) }", "an input past 2^24"),
        ("2021.4", "(int32[4] x, int32[4] z) => (y) { y = Equal(x, z) }", "an input past 2^24"),
        ("2021.4", "(int32[4] x) => (y) { m = Cast<to = 3>(x)  y = Cast<to = 1>(m) }", "an input past 2^24"),
        ("2021.4", "(int32[4] x) => (y) { y = Less(x, k) }", None),
        ("2021.4", "(int32[4,2] x) => (y) { y = Transpose(x) }", None),
        ("2021.4", "(int32[4] x) => (y) { a = Add(x, k)  y = Gather(w, a) }", None),
    ],
)
def test_an_old_release_refuses_only_what_it_would_get_wrong(target, text, reason):
    model = parse(f"g {text}", 20, w=normal(4, 4).astype("f2"), k=np.int32(31))
    if reason:
        assert reason in str(refusal(model, target))
    warnings = mo.convert_model(model, target_runtime=target, allow_inexact=True).warnings
    assert any(reason in warning for warning in warnings) if reason else not warnings
