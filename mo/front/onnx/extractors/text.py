"""Operators on text. Counting tokens converts; making strings and decoding images does not."""

from __future__ import annotations

import operator
from functools import reduce
from typing import Literal, NoReturn

import numpy as np

from mo import ops
from mo.core.dtype import Array, f32
from mo.core.errors import InvalidModelError, UnsupportedError
from mo.front.onnx.handler import extractor
from mo.front.onnx.loader import SourceNode
from mo.front.onnx.read.types import no_strings
from mo.graph.node import Value

_REFUSED = "refused, with the cut that lets the rest convert"


@extractor("StringConcat", since=20, partial=_REFUSED)
def string_concat(a: Value, b: Value, *, node: SourceNode) -> NoReturn:
    raise no_strings(node.outputs, (max(a.rank, b.rank), "string"))


@extractor("StringSplit", since=20, partial=_REFUSED)
def string_split(x: Value, *, delimiter: str | None = None, maxsplit: int | None = None, node: SourceNode) -> NoReturn:
    raise no_strings(node.outputs, (x.rank + 1, "string"), (x.rank, "i64"))


@extractor("RegexFullMatch", since=20, partial=_REFUSED)
def regex_full_match(x: Value, *, pattern: str | None = None, node: SourceNode) -> NoReturn:
    raise no_strings(node.outputs, (x.rank, "boolean"))


@extractor("StringNormalizer", since=10, partial=_REFUSED)
def string_normalizer(
    x: Value,
    *,
    case_change_action: str = "NONE",
    is_case_sensitive: int = 0,
    locale: str | None = None,
    stopwords: list[str] | None = None,
    node: SourceNode,
) -> NoReturn:
    raise no_strings(node.outputs, (x.rank, "string"))


@extractor("ImageDecoder", since=20, partial="refused: IR cannot decode images")
def image_decoder(encoded: Value, *, pixel_format: str = "RGB") -> NoReturn:
    raise UnsupportedError(
        "IR has no operation that decodes images", "Decode them in the application, and cut the model with --input"
    )


@extractor("TfIdfVectorizer", since=9)
def tf_idf_vectorizer(
    x: Value,
    *,
    mode: Literal["TF", "IDF", "TFIDF"],
    min_gram_length: int,
    max_gram_length: int,
    max_skip_count: int,
    ngram_counts: list[int],
    ngram_indexes: list[int],
    pool_int64s: list[int] | None = None,
    pool_strings: list[str] | None = None,
    weights: list[float] | None = None,
) -> Value:
    if pool_strings:
        words, codes = np.unique(np.array(pool_strings, object), return_inverse=True)
        x, pool_int64s = ops.place_among(x, words), codes.tolist()
    pools = np.split(np.array(pool_int64s or [], np.int64), ngram_counts)[1:]
    if x.rank not in (1, 2) or any(len(pool) % length for length, pool in enumerate(pools, 1)):
        raise InvalidModelError("The input must have rank 1 or 2, and the pool must hold whole n-grams")
    grams = [pool.reshape(-1, length) for length, pool in enumerate(pools, 1)]
    if not 0 < sum(map(len, grams)) == len(ngram_indexes):
        raise InvalidModelError(f"There are {len(ngram_indexes)} indexes for {sum(map(len, grams))} n-grams")

    rows, width = ops.with_rank(x, 2), max(ngram_indexes) + 1
    counts = ops.filled(0, ops.vector(ops.size_of(rows, 0), width), f32)
    all_places = np.split(np.array(ngram_indexes), np.cumsum([len(pool) for pool in grams]))
    for length, (pool, places) in enumerate(zip(grams, all_places), 1):
        if min_gram_length <= length <= max_gram_length and len(pool):
            strides = range(1, max_skip_count + 2 if length > 1 else 2)
            found = reduce(operator.add, (_occurrences(rows, pool, stride) for stride in strides))
            counts = ops.scatter_elements(counts, ops.broadcast(places, ops.shape_of(found)), found, 1, reduction="sum")
    if mode == "IDF":
        counts = ops.minimum(counts, 1)
    if mode != "TF" and weights:
        if len(weights) < width:
            raise InvalidModelError(f"There are {len(weights)} weights for {width} outputs")
        counts = counts * weights[:width]
    return counts if x.rank == 2 else ops.squeeze(counts, [0])


def _occurrences(rows: Value, grams: Array, stride: int) -> Value:
    """How often each row holds each n-gram, with its tokens `stride` apart."""
    tokens, span = ops.unsqueeze(rows, [2]), (grams.shape[1] - 1) * stride
    matches = (
        ops.equal(ops.slice_axis(tokens, 1, offset, offset - span or ops.END), wanted)
        for offset, wanted in zip(range(0, span + 1, stride), grams.T)
    )
    found = ops.cast(reduce(operator.and_, matches), f32)
    return ops.reduce_sum(found, [1])
