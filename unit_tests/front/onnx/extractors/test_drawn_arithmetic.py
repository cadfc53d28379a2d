"""Arithmetic, reductions and products, with drawn shapes, attributes, types and opsets."""

import numpy as np
import pytest
from onnx import helper

from unit_tests.front.onnx.extractors.drawing import NUMBERS, SEEDS, check_drawn
from unit_tests.support import parse

INTEGERS = ("int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64")


def broadcasting(draw):
    op = draw.one_of(
        *("Add", "Sub", "Mul", "Div", "Mod", "Max", "Min", "Sum", "Mean", "Pow", "PRelu", "Where"),
        *("Equal", "Less", "Greater", "LessOrEqual", "GreaterOrEqual", "And", "Xor", "BitwiseAnd", "BitwiseXor"),
    )
    shape = draw.shape(0, 6, least=draw.one_of(0, 1, 1, 1), greatest=3)
    dtype = "bool" if op in ("And", "Xor") else draw.one_of(*NUMBERS, *INTEGERS)
    a, b = (draw.array(draw.stretchable(shape), dtype, 5 if op == "Pow" else 120) for _ in range(2))
    if op in ("Div", "Mod"):
        b = np.where(b == 0, np.ones_like(b), b)
    if op == "Pow":
        a = np.asarray(abs(a) + np.ones_like(a))
    if op == "PRelu":
        a = draw.array(shape, dtype)
    operands = [draw.array(draw.stretchable(shape), "bool")] * (op == "Where") + [a, b]
    return draw.node(op, operands, draw.one_of(7, 13, 18), **({"fmod": draw.flag()} if op == "Mod" else {}))


def long_division(draw):
    dtype, shape = draw.one_of("int32", "int64", "uint32"), draw.shape()
    b = draw.array(draw.stretchable(shape), dtype, 2 ** draw.integer(1, 31) - 1)
    operands = [draw.array(shape, dtype, 2**31 - 1), np.where(b == 0, np.ones_like(b), b)]
    op, attributes = draw.one_of(("Div", {}), ("Mod", {}), ("Mod", {"fmod": 1}))
    return draw.node(op, operands, 14, **attributes)


def reduction(draw):
    op = "Reduce" + draw.one_of("Sum", "Mean", "Max", "Min", "Prod", "L1", "L2", "SumSquare", "LogSum", "LogSumExp")
    dtype = draw.one_of("float32", "float64") if "Log" in op else draw.one_of(*NUMBERS)
    may_be_empty = dtype == "float32" and op != "ReduceMean" and not draw.integer(0, 4)
    x = draw.array(draw.shape(0, 5, least=0 if may_be_empty else 1, greatest=3), dtype, 1 if "Prod" in op else 9)
    x, axes, opset = np.asarray(abs(x) if "Log" in op else x), draw.axes(x.ndim, 0), draw.one_of(11, 18, 20)
    attributes = draw.some(keepdims=draw.flag())
    if may_be_empty:
        axes = [axis % x.ndim for axis in axes]  # ONNX Runtime overlooks negative axes of an empty tensor
    if opset == 11:
        return draw.node(op, [x], opset, **attributes, **({"axes": axes} if axes else {}))
    fixed = [] if axes else [1]
    return draw.node(op, [x, np.int64(axes)], opset, fixed, noop_with_empty_axes=draw.flag(), **attributes)


def along_axis(draw):
    x = draw.array(draw.shape(1, 5), draw.one_of(*NUMBERS), 3)
    if draw.flag():
        return draw.node(draw.one_of("Softmax", "LogSoftmax"), [x], draw.one_of(11, 13), axis=draw.axis(x.ndim))
    op, opset = draw.one_of(("CumSum", 14), ("CumProd", 26))
    return draw.node(op, [x, np.int64(draw.axis(x.ndim))], opset, exclusive=draw.flag(), reverse=draw.flag())


def product(draw):
    (rows, inner, columns), dtype = draw.integers(3, draw.one_of(0, 1, 1), 4), draw.one_of("float32", "int32")
    if draw.flag():
        stack = draw.shape(0, 3, greatest=3)
        a = draw.one_of([inner], [*draw.stretchable(stack), rows, inner], [*stack, rows, inner])
        b = draw.one_of([inner], [*draw.stretchable(stack), inner, columns], [inner, columns])
        return draw.node("MatMul", [draw.array(a, dtype), draw.array(b, dtype)], 13)
    flip_a, flip_b = draw.flag(), draw.flag()
    shapes = [rows, inner][:: 1 - 2 * flip_a], [inner, columns][:: 1 - 2 * flip_b], draw.stretchable([rows, columns])
    attributes = draw.some(alpha=0.5, beta=draw.one_of(0.0, -2.0)) if inner else {}
    operands = [draw.array(shape) for shape in shapes[: draw.integer(2, 3)]]
    return draw.node("Gemm", operands, draw.one_of(9, 13), transA=flip_a, transB=flip_b, **attributes)


def einsum(draw):
    sizes, stack = dict(zip("abcD", draw.integers(4, 1, 3))), draw.shape(0, 2, greatest=3) * draw.flag()
    terms = ["".join(draw.one_of(*sizes) for _ in range(draw.integer(1, 3))) for _ in range(draw.integer(1, 3))]
    dots = "..." * bool(stack)
    operands = [draw.array([size if draw.flag() else 1 for size in stack] + [sizes[c] for c in term]) for term in terms]
    result = "".join(label for label in draw.rng.permutation(sorted({*"".join(terms)})) if draw.flag())
    equation = ",".join(dots + term for term in terms) + draw.one_of("", f"->{dots}{result}", f" -> {result}{dots}")
    return draw.node("Einsum", operands, 12, equation=equation)


def determinant(draw):
    return draw.node("Det", [draw.array(draw.shape(0, 2, greatest=2) + [draw.integer(1, 6)] * 2)], 11)


def loss(draw):
    shape, classes = draw.shape(1, 3), draw.integer(2, 4)
    operands = [draw.array([shape[0], classes, *shape[1:]]), np.int64(draw.rng.integers(0, classes, shape))]
    operands[1].flat[0] = 1
    attributes = draw.some(reduction=draw.one_of("none", "sum", "mean"), ignore_index=0)
    op = draw.one_of("NegativeLogLikelihoodLoss", "SoftmaxCrossEntropyLoss")
    return draw.node(op, operands + [abs(draw.array([classes]))] * draw.flag(), 13, **attributes)


def fourier(draw):
    x = draw.array([*draw.shape(2, 3, least=2, greatest=8), draw.integer(1, 2)])
    if x.ndim == 3 and not draw.integer(0, 2):
        operands = [x, np.int64(draw.integer(1, 3)), draw.array([length := draw.integer(2, 5)]), np.int64(length)]
        return draw.node("STFT", operands, 17, onesided=draw.flag()) if x.shape[-1] == 1 else None
    axis, length = draw.integer(1, x.ndim - 2), draw.one_of(None, np.int64(draw.integer(2, 9)))
    attributes = draw.one_of({}, {"inverse": 1}, {"onesided": int(x.shape[-1] == 1)})
    if draw.flag():
        return draw.node("DFT", [x, length], 17, axis=axis, **attributes)
    return draw.node("DFT", [x, length, np.int64(axis - x.ndim * draw.flag())], 20, **attributes)


def cast(draw):
    source, target = (np.dtype(draw.one_of(*NUMBERS, *INTEGERS, "bool")) for _ in range(2))
    x = draw.array(draw.shape(0, 3), source, 120 if source.itemsize == 1 else 30000)
    if target.kind == "u" and (source.kind == "f" or target.itemsize >= 4):
        x = np.asarray(abs(x))  # the result is undefined, or does not fit 31 bits
    return draw.node("Cast", [x], 13, to=helper.np_dtype_to_tensor_dtype(target))


def integer_chain(draw):
    """The runtime fuses neighbours, and may then skip the rounding and wrapping between them."""
    kind, shape = draw.one_of("int32", "int64"), draw.shape(2, 4)
    code, lines, weights = helper.np_dtype_to_tensor_dtype(np.dtype(kind)), [], {}
    for step in range(draw.integer(2, 5)):
        x, y, k, axis = f"x{step}", f"x{step + 1}", f"k{step}", draw.axis(len(shape))
        weights[k] = np.array(draw.one_of(-7, -2, 2, 3, 5), kind)
        choices = (
            f"{y} = {draw.one_of('Add', 'Sub', 'Mul', 'Div', 'Div', 'Mod', 'Max')}({x}, {k})",
            f"{y} = {draw.one_of('Sub', 'Min')}({k}, {x})",
            f"{y} = {draw.one_of('Abs', 'Neg', 'Sign')}({x})",
            f"{y} = Reduce{draw.one_of('Max', 'Min', 'Mean', 'L1')}<axes=[{axis}]>({x})",
            f"{y}n = Cast<to={draw.one_of(2, 3, 4, 5, 9)}>({x})  {y} = Cast<to={code}>({y}n)",
            f"{y}f = Cast<to=1>({x})  {y}p = Mul({y}f, part)  {y} = Cast<to={code}>({y}p)",
        )
        lines.append(draw.one_of(*choices))
    declared, sizes = ",".join(map(str, shape) if draw.flag() else "?" * len(shape)), ",".join("?" * len(shape))
    text = f"g ({kind}[{declared}] x0) => ({kind}[{sizes}] x{len(lines)}) {{ {'  '.join(lines)} }}"
    return parse(text, 17, part=np.float32(0.75), **weights), {"x0": draw.array(shape, kind, 300)}


FAMILIES = [broadcasting, long_division, reduction, along_axis, product, einsum, determinant, loss, fourier]
FAMILIES += [cast, integer_chain]


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("family", FAMILIES)
def test_agrees_with_onnxruntime(family, seed):
    check_drawn(family, seed)
