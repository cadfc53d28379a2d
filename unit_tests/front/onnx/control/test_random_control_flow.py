import pytest

from unit_tests.front.onnx.control.programs import Program
from unit_tests.support import Converted


@pytest.mark.parametrize("seed", range(60))
def test_nested_branches_and_loops_match_onnxruntime(seed):
    """One request serves all inputs, since the runtime's faults show in what an earlier inference leaves behind."""
    program = Program(seed)
    ir = Converted(program.model)
    for _ in range(6):
        ir.assert_matches_reference(program.feeds(), rtol=1e-3, atol=1e-4)
