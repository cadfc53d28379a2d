"""The operators of ai.onnx.ml that pick, fill in or rescale features."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Literal

from mo.extend import Array, InvalidModelError, Value, dtypes, extractor, ops

from ._scores import DOMAIN


@extractor("ArrayFeatureExtractor", domain=DOMAIN)
def array_feature_extractor(x: Value, indices: Value) -> Value:
    """A vector counts as one row."""
    return ops.gather(x if x.rank > 1 else ops.with_rank(x, 2), ops.as_vector(indices), -1)


@extractor("Binarizer", domain=DOMAIN)
def binarizer(x: Value, *, threshold: float = 0.0) -> Value:
    return ops.cast((x if x.dtype.is_float else ops.cast(x, dtypes.f32)) > threshold, x.dtype)


@extractor("FeatureVectorizer", domain=DOMAIN)
def feature_vectorizer(*inputs: Value, inputdimensions: Sequence[int] = ()) -> Value:
    """Each input is cut, or filled up with zeros, to its number of columns."""
    if len(inputdimensions) != len(inputs):
        raise InvalidModelError(f"There are {len(inputdimensions)} inputdimensions for {len(inputs)} inputs")
    columns = []
    for x, width in zip(inputs, inputdimensions):
        rows = ops.cast(ops.flatten(x, int(x.rank > 1)), dtypes.f32)
        rows = ops.slice_axis(rows, 1, stop=width)
        columns.append(rows if rows.shape[1] == width else ops.pad_end(rows, 1, width - ops.size_of(rows, 1)))
    return ops.concat(*columns, axis=1)


@extractor("Imputer", domain=DOMAIN)
def imputer(
    x: Value,
    *,
    imputed_value_floats: Array | None = None,
    imputed_value_int64s: Array | None = None,
    replaced_value_float: float = 0.0,
    replaced_value_int64: int = 0,
) -> Value:
    kind = "floats" if x.dtype.is_float else "int64s"
    imputed = imputed_value_floats if x.dtype.is_float else imputed_value_int64s
    replaced = replaced_value_float if x.dtype.is_float else replaced_value_int64
    if imputed is None or not imputed.size:
        raise InvalidModelError(f"An input of {x.dtype} needs imputed_value_{kind}")
    is_missing = ops.is_nan(x) if math.isnan(replaced) else ops.equal(x, replaced)
    return ops.select(is_missing, ops.exact_const(imputed.astype(x.dtype.numpy)), x)


@extractor("Normalizer", domain=DOMAIN)
def normalizer(x: Value, *, norm: Literal["MAX", "L1", "L2"] = "MAX") -> Value:
    """A row whose norm is 0 stays as it is. MAX is the greatest value, not the greatest magnitude."""
    if x.rank not in (1, 2):
        raise InvalidModelError(f"The features have rank {x.rank}, not 1 or 2")
    x = ops.cast(x, dtypes.f32)
    size = {"MAX": ops.reduce_max, "L1": ops.reduce_l1, "L2": ops.reduce_l2}[norm](x, [x.rank - 1], keep_dims=True)
    return x / ops.select(ops.equal(size, 0), 1, size)


@extractor("Scaler", domain=DOMAIN)
def scaler(x: Value, *, offset: Array | None = None, scale: Array | None = None) -> Value:
    x = ops.cast(x, dtypes.f32)
    x = x if offset is None else x - ops.exact_const(offset)
    return x if scale is None else x * ops.exact_const(scale)
