from dataclasses import replace

import mo
from mo import runtime
from mo.verification.result import Difference, Run
from unit_tests.support import normal, parse

MODEL = parse("g (float[2,64] x) => (float[2,8] y) { y = MatMul(x, w) }", w=normal(64, 8))


def test_the_error_under_default_settings_is_reported_but_decides_nothing():
    result = mo.verify(MODEL)
    assert [run.shapes for run in result.default_runs] == [run.shapes for run in result.runs]
    assert all(run.outputs[0].relative < 0.02 for run in result.default_runs)
    assert "default settings on this CPU\n  y: error" in str(result)

    coarse = replace(result, default_runs=(Run({}, (Difference("y", "mismatch", 0.5, 0.03),)),))
    assert coarse.ok
    assert "y: error 0.03 (absolute 0.5)\n  Beyond the limits: set INFERENCE_PRECISION_HINT" in str(coarse)


def test_a_session_may_leave_the_settings_to_the_runtime():
    ir = mo.convert_model(MODEL)
    sessions = (runtime.Session(ir.xml, ir.weights, exact=exact) for exact in (True, False))
    models = (session._request.get_compiled_model() for session in sessions)
    assert [model.get_property("DYNAMIC_QUANTIZATION_GROUP_SIZE") > 0 for model in models] == [False, True]
