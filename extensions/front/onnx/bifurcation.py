"""BifurcationDetector, for aggressive decoding: the source text serves as a draft of the output."""

from __future__ import annotations

from mo.extend import InvalidModelError, Value, dtypes, extractor, ops

_MAX_NGRAM = 64


@extractor("BifurcationDetector", domain="com.microsoft")
def bifurcation_detector(
    source: Value,
    tokens: Value,
    last_match: Value,
    predicted: Value | None = None,
    *,
    max_ngram_size: int = 3,
    min_ngram_size: int = 1,
) -> list[Value]:
    """Adds the predictions up to the first that leaves the source. Then finds where the source goes on, or -1."""
    if not 0 < min_ngram_size <= max_ngram_size <= _MAX_NGRAM:
        raise InvalidModelError(f"The n-gram sizes must be in order, and from 1 to {_MAX_NGRAM}")
    length = ops.size_of(source, 0)
    if predicted is not None:
        draft = ops.slice_axis(source, 0, ops.as_scalar(last_match))
        differs = ops.not_equal(draft, ops.slice_axis(predicted, 0, stop=ops.size_of(draft, 0)))
        tokens = ops.concat(tokens, ops.slice_axis(predicted, 0, stop=_first(differs) + 1), axis=0)

    # `ends[i]` says that the last `size` tokens are also those before place i of the source.
    places, count = ops.arange(0, length + 1), ops.size_of(tokens, 0)
    earlier, recent = (ops.vector([0] * max_ngram_size, x) for x in (source, tokens))
    ends, match, goes_on = ops.const(True), ops.const(-1), ops.const(True)
    for size in range(1, max_ngram_size + 1):
        same = ops.equal(ops.gather(earlier, places + (max_ngram_size - size), 0), ops.gather(recent, -size, 0))
        ends = same & (places >= size) & (count >= size) & ends
        if size >= min_ngram_size:
            found, first = ops.reduce_sum(ops.cast(ends, dtypes.i64), [0]), _first(ends)
            goes_on = goes_on & (found > 0)
            match = ops.select(goes_on, ops.select(found > 1, -1, first), match)
    return [tokens, ops.reshape(match, ops.shape_of(last_match))]


def _first(truths: Value) -> Value:
    """The place of the first that is true, or their number."""
    count = ops.size_of(truths, 0)
    return ops.reduce_min(ops.vector(ops.select(truths, ops.positions(truths, 0), count), count), [0])
