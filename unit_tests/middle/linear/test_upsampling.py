import pytest

from unit_tests.support import convert, normal


def upsampling(width, attributes, length="L", options=None):
    text = f"g (float[N,16,{length}] x) => (float[?,?,?] y) {{ y = ConvTranspose<{attributes}>(x, w, b) }}"
    return convert(text, options=options, w=normal(16, 3, width), b=normal(3))


@pytest.mark.parametrize("length", ["L", 5])
@pytest.mark.parametrize(
    ("width", "attributes"),
    [
        (8, "strides=[4], pads=[2,2]"),
        (2, "strides=[2]"),
        (9, "strides=[3], pads=[0,4]"),
        (6, "strides=[3], pads=[3,2], output_padding=[2]"),
    ],
)
def test_an_upsampling_along_one_axis_is_a_convolution_by_phases(width, attributes, length):
    ir = upsampling(width, attributes, length).assert_matches_reference(N=2, L=7).assert_matches_reference(N=1, L=1)
    assert "ConvolutionBackpropData" not in ir.compute_ops


@pytest.mark.parametrize(
    ("width", "attributes"),
    [(5, "strides=[2]"), (4, "strides=[2], dilations=[2]"), (4, "strides=[2], output_padding=[1]"), (3, "strides=[1]")],
)
def test_other_windows_stay(width, attributes):
    assert "ConvolutionBackpropData" in upsampling(width, attributes).assert_matches_reference(N=2, L=7).compute_ops


@pytest.mark.parametrize(
    ("attributes", "filters", "stays"),
    [("", 1, False), ("", 3, False), ("", 8, True), (", pads=[1,0,0,0]", 1, True), (", dilations=[2,1]", 1, True)],
)
def test_few_filters_that_tile_an_image_are_a_convolution_by_blocks(attributes, filters, stays):
    text = f"g (float[N,16,H,W] x) => (float[?,?,?,?] y) {{ y = ConvTranspose<strides=[3,3]{attributes}>(x, w, b) }}"
    ir = convert(text, w=normal(16, filters, 3, 3), b=normal(filters)).assert_matches_reference(N=2, H=3, W=4)
    assert ("ConvolutionBackpropData" in ir.compute_ops) == stays
