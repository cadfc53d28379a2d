import pytest

from unit_tests.support import assert_same, convert, normal


@pytest.mark.parametrize("op", ["GroupNormalization<num_groups=2>", "InstanceNormalization"])
@pytest.mark.parametrize("shape", [(1, 4), (4, 1)])
def test_scales_run_along_the_channels_whatever_their_shape(op, shape):
    text = f"g (float[2,4,4,4] x) => (y) {{ y = {op}(x, scale, bias) }}"
    scale, bias, feeds = normal(4), normal(4, seed=1), {"x": normal(2, 4, 4, 4)}
    plain = convert(text, 21, scale=scale, bias=bias).assert_matches_reference(feeds)
    assert_same(convert(text, 21, scale=scale.reshape(shape), bias=bias).run(feeds), plain.run(feeds))
