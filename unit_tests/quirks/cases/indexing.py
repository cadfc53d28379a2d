import numpy as np

from unit_tests.quirks.showing import shows
from unit_tests.support import normal, one_node, parse


@shows("gather-of-no-indices")
def _():
    return one_node("Gather", [normal(3, 4), np.zeros(0, np.int64)], constant=[1], axis=1)


@shows("gather-in-batch-of-one")
def _():
    return one_node("ReverseSequence", [np.int32([[1, 2, 3, 4]]), np.int64([3])], batch_axis=0, time_axis=1)


@shows("gather-from-added-axis")
def _():
    text = "g (float[?,?] x) => (y) { u = Unsqueeze(x, at)  y = Gather<axis=1>(u, i) }"
    return parse(text, at=[1], i=[-1, 0]), {"x": normal(2, 3)}


@shows("slice-before-gather-elements")
def _():
    text = "g (float[2,6] x, int64[2,2] i) => (y) { s = Slice(x, start, end, axis)  y = GatherElements<axis=1>(s, i) }"
    return parse(text, start=[0], end=[4], axis=[1]), {"x": normal(2, 6), "i": np.int64([[-1, 0], [2, -4]])}


@shows("indices-after-nms-unsigned")
def _():
    text = """g (float[1,5,4] boxes, float[1,1,5] scores, float[6,2] x) => (y) {
        selected = NonMaxSuppression(boxes, scores, most)
        kept = Gather<axis=1>(selected, column)
        i = Concat<axis=0>(kept, last)
        y = Gather(x, i)
    }"""
    return parse(text, most=[3], column=2, last=[-1]), {
        "boxes": abs(normal(1, 5, 4)),
        "scores": abs(normal(1, 1, 5)),
        "x": normal(6, 2),
    }


@shows("slice-bound-overflows")
def _():
    text = """g (float[1,2,?,3] x) => (y) {
        s = Slice(x, last, end, axis, step)
        y = Resize(s, "", scales)
    }"""
    return parse(text, last=[-1], end=[-(2**63)], axis=[2], step=[-2], scales=np.float32([1, 1, 2, 1])), {
        "x": normal(1, 2, 5, 3)
    }


@shows("gather-folded-out-of-range")
def _():
    text = """g (float[32] x) => (y) {
        rows = com.microsoft.GatherBlockQuantized<bits=4, block_size=16>(table, i, scales)
        m = Mul(rows, x)  y = Sign(m)
    }"""
    table = np.uint8(abs(normal(4, 16)) * 70)
    return parse(text, 21, table=table, i=[1, 6, 2, 4, 9, 5], scales=abs(normal(4, 2))), {"x": normal(32)}


@shows("slice-shrinks-as-axis-grows")
def _():
    text = "g (float[N] x) => (y) { j = Concat<axis=0>(x, more)  s = Slice(j, start, stop)  y = Relu(s) }"
    return parse(text, more=normal(5), start=[-2], stop=[11]), {"x": normal(7)}
