"""A mobile stem, a class token and a transformer block, in operators that 2021 did not have."""

import numpy as np

from unit_tests.support import normal, parse, positive

HYBRID = parse(
    """g (float[batch,3,16,16] image, int64[batch,17] mask) => (float[batch,8] token, float[batch,17,8] tokens) {
        padded = Pad<mode = "reflect">(image, pads)
        stem = Conv<strides = [4, 4]>(padded, filters)
        grouped = GroupNormalization<num_groups = 2>(stem, gain, shift)
        gate = HardSigmoid(grouped)
        size = Abs(grouped)
        gated = Mul(gate, size)
        rows = Reshape(gated, flat)
        patches = Transpose<perm = [0, 2, 1]>(rows)
        count = Shape<end = 1>(image)
        repeats = Concat<axis = 0>(count, ones)
        first = Expand(class_token, repeats)
        joined = Concat<axis = 1>(first, patches)
        normed = LayerNormalization(joined, gain, shift)
        query = MatMul(normed, projection)
        seen = Cast<to = 9>(mask)
        visible = Unsqueeze(seen, inner)
        mixed = Attention<q_num_heads = 2, kv_num_heads = 2>(query, normed, normed, visible)
        tokens = Gelu(mixed)
        token = Gather<axis = 1>(tokens, last)
    }""",
    opset=23,
    filters=normal(8, 3, 5, 5) / 8,
    gain=positive(8),
    shift=normal(8),
    projection=normal(8, 8),
    class_token=normal(1, 1, 8),
    pads=[0, 0, 1, 1, 0, 0, 0, 0],
    flat=[0, 8, 16],
    ones=[1, 1],
    inner=[1, 2],
    last=-1,
)


def hybrid_feeds(batch):
    return {"image": normal(batch, 3, 16, 16), "mask": (normal(batch, 17) > -1).astype(np.int64)}
