"""Faults in functions of each element, and in reductions."""

from __future__ import annotations

import math

from mo import ops
from mo.back.legalize.facts import (
    is_broadcast_erf,
    is_never_negative,
    is_over_own_norm,
    is_reshaped_as_if_kept,
    is_second_bias,
    transposed_chain,
)
from mo.back.legalize.limit import meets
from mo.back.workarounds.empty import EMPTY_REDUCTIONS
from mo.back.workarounds.neighbours import ARITHMETIC, REDUCTIONS, fused_after
from mo.graph.node import Node, Value
from mo.graph.op import PARAMETER
from mo.targets.quirk import Quirk

INTEGERS_IN_F32 = Quirk(
    "integers-in-f32", "computes integers in f32, which is exact only up to 2^24", ("2021.4", "2021.4")
)
_SHORTEST_RMS_ROW = 16
_MAX_CACHED_GROUP = 8192  # elements in the first cache of such a processor


@meets(ops.add, ops.subtract, ops.multiply, ops.divide, ops.floor_mod, ops.truncated_mod, quirk=INTEGERS_IN_F32)
def large_integers(node: Node) -> bool:
    tensors = (x.tensor for x in node.inputs if x.tensor and x.dtype.is_integer and x.tensor.size)
    parts = (tensor.read(*span) for tensor in tensors for span in tensor.spans())
    return any(max(-int(part.min()), int(part.max())) > ops.EXACT_IN_F32 for part in parts)


@meets(
    ops.subtract,
    ops.minimum,
    quirk=Quirk(
        "unsigned-negation",
        "computes Subtract and Minimum by negation, which unsigned types lack",
        ("2021.4", "2021.4"),
    ),
)
def negation_of_unsigned(node: Node) -> bool:
    return not node.output.dtype.is_signed


@meets(
    ops.minimum,
    ops.maximum,
    quirk=Quirk("crossed-bounds", "fails to fuse bounds that cross into a Clamp", ("2022.3", "2022.3")),
)
def crossed_bounds(node: Node) -> bool:
    x, outer = node.inputs[0], node.inputs[1].scalar()
    if {node.op, x.op} != {ops.minimum, ops.maximum} or outer is None or (inner := x.inputs[1].scalar()) is None:
        return False
    return bool(outer < inner if node.op is ops.minimum else outer > inner)


@meets(
    ops.minimum,
    ops.maximum,
    quirk=Quirk(
        "clamp-of-integers",
        "fuses two bounds into a Clamp, which it lacks for integers",
        ("2021.4", "2021.4"),
        "MYRIAD",
    ),
)
def clamped_integers(node: Node) -> bool:
    x, bound = node.inputs
    return x.op in (ops.minimum, ops.maximum) and bound.is_constant and x.dtype.is_integer


@meets(
    ops.divide,
    quirk=Quirk("quotient-of-bytes", "keeps the fraction of a quotient of 8-bit integers", ("2022.3", "2022.3")),
)
def division_of_bytes(node: Node) -> bool:
    return node.output.dtype.is_integer and node.output.dtype.bits == 8


@meets(ops.divide, quirk=Quirk("floor-division", "rounds every quotient of integers toward zero", ("2022.3", "2026.4")))
def floor_division(node: Node) -> bool:
    return node.output.dtype.is_integer and node.attrs["m_pythondiv"] and not all(map(is_never_negative, node.inputs))


@meets(
    ops.floor_mod, quirk=Quirk("floor-mod-sign", "gives FloorMod the sign of the dividend", ("2026.5", "2026.5"), "GPU")
)
def mixed_signs(node: Node) -> bool:
    return not (node.output.dtype.is_integer and all(map(is_never_negative, node.inputs)))


@meets(
    ops.range_,
    quirk=Quirk(
        "range-of-an-input",
        "takes a wrong length for a Range that an input bounds",
        ("2026.5", "2026.5"),
        "GPU",
        evidence="On the emulated device, Range(10, 6, -3) had 0, 2, 4 or 107,664,345 elements from run to run",
    ),
)
def range_of_an_input(node: Node) -> bool:
    return any(x.op is PARAMETER for x in node.inputs)


@meets(ops.tan, quirk=Quirk("tangent", "crashes on Tan", ("2026.5", "2026.5"), "NPU"))
def tangent(node: Node) -> bool:
    return True


@meets(ops.sign, quirk=Quirk("sign-of-nan", "gives 0 as the sign of NaN", ("2022.3", "2022.3")))
def sign_of_nan(node: Node) -> bool:
    return node.output.dtype.is_float


@meets(
    ops.is_nan,
    ops.is_inf,
    quirk=Quirk(
        "float-tests-overwrite",
        "overwrites the operand of IsNaN and IsInf, which may have other users",
        ("2026.5", "2026.5"),
        isa="without AVX-512",
    ),
)
def float_tests(node: Node) -> bool:
    """2022.3 also fails to compile them beside most arithmetic."""
    return True


@meets(
    ops.erf, quirk=Quirk("erf-overwrites", "overwrites the operand of Erf, which has other users", ("2022.3", "2023.3"))
)
def shared_operand_of_erf(node: Node) -> bool:
    return not node.inputs[0].sole_use


@meets(
    *EMPTY_REDUCTIONS,
    quirk=Quirk("reduced-scalar", "cannot broadcast a scalar that a reduction gives", ("2021.4", "2021.4")),
)
def reduction_to_a_scalar(node: Node) -> bool:
    return node.inputs[0].rank > node.output.rank == 0


@meets(
    ops.reduce_mean,
    quirk=Quirk(
        "short-rms-norm", f"crashes in an RMS norm of fewer than {_SHORTEST_RMS_ROW} elements", ("2024.6", "2026.2")
    ),
)
def short_rms_norms(node: Node) -> bool:
    x = node.inputs[0]
    return x.op is ops.power and x.rank > 0 and isinstance(width := x.shape[-1], int) and width < _SHORTEST_RMS_ROW


@meets(ops.clamp, quirk=Quirk("infinite-bound-as-zero", "reads an infinite bound of Clamp as 0", ("2021.4", "2021.4")))
def infinite_bounds(node: Node) -> bool:
    return math.isinf(node.attrs["min"]) or math.isinf(node.attrs["max"])


@meets(
    *REDUCTIONS,
    quirk=Quirk(
        "constant-fused-into-matrix-reduction",
        "reads a constant along the wrong axis if fused into a reduction of rank 2",
        ("2022.3", "2023.3"),
    ),
)
def constants_after_matrix_reduction(node: Node) -> bool:
    return node.inputs[0].rank == 2 and any(k.size != 1 for others in fused_after(node.output) for k in others)


@meets(
    ops.maximum,
    quirk=Quirk("steep-leaky-relu", "makes a leaky ReLU of Max(x, k * x) even if k is above 1", ("2022.3", "2022.3")),
)
def steep_slopes(node: Node) -> bool:
    return any(
        y.op is ops.multiply
        and x in y.inputs
        and any(k is not x and k.size == 1 and _may_exceed_1(k) for k in y.inputs)
        for x, y in (node.inputs, node.inputs[::-1])
    )


def _may_exceed_1(k: Value) -> bool:
    return (number := k.scalar()) is None or number > 1


@meets(
    ops.softmax,
    quirk=Quirk(
        "masked-row-as-uniform",
        "gives equal shares, not NaN, for a Softmax of nothing but -inf along an inner axis of four",
        ("2021.4", "2023.3"),
        cpu_only=True,
    ),
)
def guarded_inner_softmax(node: Node) -> bool:
    y = node.output
    is_tested = any(user.op is ops.is_nan or [*user.inputs] == [y, y] for user, _ in y.uses())
    return is_tested and y.rank > 3 and y.axis(node.attrs["axis"]) < y.rank - 1


@meets(
    *REDUCTIONS,
    quirk=Quirk(
        "transpose-of-a-scalar",
        "moves a Transpose behind a reduction of all axes, and then crashes or gives no result",
        ("2021.4", "2025.2"),
    ),
)
def reduced_transposes(node: Node) -> bool:
    return bool(transposed_chain(node))


@meets(
    *EMPTY_REDUCTIONS,
    quirk=Quirk(
        "reshape-after-reduction-dropped",
        "drops a Reshape that would do nothing if the reduction before it kept its axes",
        ("2024.6", "2026.4"),
    ),
)
def reshaped_reductions(node: Node) -> bool:
    return is_reshaped_as_if_kept(node)


@meets(
    ops.divide,
    quirk=Quirk("epsilon-under-the-root", "moves the epsilon of an L2 norm under its root", ("2021.4", "2021.4")),
)
def epsilon_after_the_root(node: Node) -> bool:
    return is_over_own_norm(node)


@meets(
    ops.group_norm,
    quirk=Quirk(
        "group-norm-in-body",
        "has no kernel for a GroupNormalization in the body of a Loop or an If",
        ("2026.5", "2026.5"),
    ),
)
def group_norm_in_body(node: Node) -> bool:
    return node.graph is not None and node.graph.parent is not None


@meets(
    ops.add,
    quirk=Quirk(
        "second-bias-as-sum",
        "cannot compile a dynamic Convolution whose activation is followed by a constant for each channel",
        ("2022.3", "2022.3"),
        cpu_only=True,
    ),
)
def second_bias(node: Node) -> bool:
    return is_second_bias(node)


@meets(
    *ARITHMETIC,
    quirk=Quirk(
        "broadcast-erf",
        "applies a fused Erf again to an element that is broadcast",
        ("2021.4", "2023.3"),
        cpu_only=True,
    ),
)
def broadcast_erf(node: Node) -> bool:
    return any(is_broadcast_erf(x, node) for x in node.inputs)


@meets(
    ops.group_norm,
    quirk=Quirk(
        "group-norm-without-kernel",
        "leaves small groups of fixed size for a kernel that it does not have",
        ("2024.6", "2026.5"),
        isa="without AVX2",
        cpu_only=True,
    ),
)
def small_group_norms(node: Node) -> bool:
    """Larger groups it computes as an MVN itself."""
    x = node.inputs[0]
    return x.size is not None and x.size <= _MAX_CACHED_GROUP * node.attrs["num_groups"] * x.static_dim(0)
