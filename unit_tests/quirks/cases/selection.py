import numpy as np

from unit_tests.quirks.showing import shows
from unit_tests.support import normal, one_node, parse


@shows("top-k-of-none")
def _():
    return one_node("TopK", [normal(40, 300), [0]], outputs=2)


@shows("tile-of-many-axes")
def _():
    return one_node("Tile", [normal(2, 3, 4, 5), [2, 3, 2, 2]])


@shows("tile-of-one-channel")
def _():
    model = parse("g (float[N,1,5,6] x) => (y) { y = Tile(x, repeats) }", repeats=[1, 3, 1, 2])
    return model, {"x": normal(2, 1, 5, 6)}


@shows("reverse-sequence-in-f32")
def _():
    return one_node("ReverseSequence", [np.arange(6, dtype=np.int32).reshape(3, 2) + 2**24, [3, 2]])


@shows("max-pool-forgets-padding")
def _():
    window = {"kernel_shape": [3, 3], "strides": [2, 2], "auto_pad": "SAME_LOWER"}
    return one_node("MaxPool", [normal(1, 2, 5, 6)], outputs=2, dynamic=True, **window)


@shows("slice-dropped-before-gather-elements")
def _():
    return one_node("GatherElements", [normal(4, 5), [[4, 0], [1, 3]]], axis=1, constant=(1,))


@shows("slice-of-computed-axes")
def _():
    return one_node("Slice", [normal(4, 5, 6), [1], [3], [-1], [1]], constant=(1, 2, 4))


@shows("pad-crops-past-the-end")
def _():
    return one_node("Pad", [normal(2, 3), [0, -5, 0, 4]], constant=(1,))


@shows("unique-unsorted")
def _():
    model = parse("g (float[6] x) => (float[?] y, int64[?] n) { y, firsts, groups, n = Unique<sorted=0>(x) }")
    return model, {"x": np.float32([3, 1, 1, 2, 3, 3])}


@shows("unique-first-places")
def _():
    return one_node("Unique", [np.int8([[0, 2, 1], [1, 0, 0]])], outputs=4, axis=1)


@shows(
    "range-drifts",
    reference=lambda model, feeds: [np.arange(200_000) * np.float64(feeds["x2"])],
    also_off=("range-count-rounded",),
)
def _():
    return one_node("Range", [np.float32(0), np.float32(19_999.95), np.float32(0.1)])


@shows("unique-of-nothing")
def _():
    return one_node("Unique", [normal(0)], constant=[0], outputs=4)


@shows("unique-along-later-axis")
def _():
    return one_node("Unique", [np.float32([[1, 2, 1, 1, 2], [2, 1, 1, 1, 2]])], outputs=4, axis=1)


@shows("region-without-area")
def _():
    regions = np.float32([[0, 0, 0, 0], [1, 1, 4, 3], [1, 2, 3, 2]])
    return one_node(
        "RoiAlign", [normal(1, 2, 5, 6), regions, np.zeros(3, np.int64)], output_height=2, spatial_scale=0.5
    )


@shows("corners-of-dynamic-number")
def _():
    text = "g (float[1,2,5,6] x, float[?,?] regions) => (y) { y = RoiAlign<sampling_ratio=2>(x, regions, indices) }"
    return parse(text, indices=[0]), {"x": normal(1, 2, 5, 6), "regions": np.float32([[1, 1, 4, 3]])}
