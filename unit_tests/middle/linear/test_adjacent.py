import pytest

from unit_tests.middle.structure import layers
from unit_tests.support import normal


def convolutions(first, second, attributes="", second_attributes="", outputs="y", options=None):
    body = f"[first] h = Conv{attributes}(x, v)  [second] y = Conv{second_attributes}(h, w, b)"
    weights = {"v": normal(*first), "w": normal(*second), "b": normal(second[0])}
    return layers("float[N,8,6,6] x", body, options, outputs, **weights).count("Convolution")


@pytest.mark.parametrize(
    ("first", "attributes"), [((12, 8, 1, 1), ""), ((6, 8, 3, 3), "<pads=[1,0,1,2], strides=[2,1], dilations=[1,2]>")]
)
def test_a_pointwise_convolution_merges_into_the_one_before(first, attributes):
    assert convolutions(first, (5, first[0], 1, 1), attributes) == 1


@pytest.mark.parametrize(
    ("second", "others"),
    [
        ((16, 2, 1, 1), {}),
        ((5, 12, 3, 3), {}),
        ((5, 12, 1, 1), {"second_attributes": "<strides=[2,2]>"}),
        ((5, 12, 1, 1), {"second_attributes": "<pads=[1,1,1,1]>"}),
        ((5, 12, 1, 1), {"outputs": "y, h"}),
        ((5, 12, 1, 1), {"options": {"finegrain_fusing": "first"}}),
    ],
    ids=["bottleneck", "window", "strides", "pads", "shared", "excluded"],
)
def test_other_pairs_stay(second, others):
    assert convolutions((second[1], 8, 1, 1), second, **others) == 2
