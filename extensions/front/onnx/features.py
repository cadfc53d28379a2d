"""The operators of ai.onnx.ml that pick or recode numeric features."""

from __future__ import annotations

import numpy as np

from mo.extend import DType, InvalidModelError, Tensor, UnsupportedError, Value, dtypes, extractor, ops

_DOMAIN = "ai.onnx.ml"


@extractor("ArrayFeatureExtractor", domain=_DOMAIN, partial="not strings")
def array_feature_extractor(x: Value, indices: Value) -> Value:
    """A vector counts as one row."""
    return ops.gather(x if x.rank > 1 else ops.with_rank(x, 2), ops.as_vector(indices), -1)


@extractor("Binarizer", domain=_DOMAIN)
def binarizer(x: Value, *, threshold: float = 0.0) -> Value:
    return ops.cast(ops.less(threshold, x if x.dtype.is_float else ops.cast(x, dtypes.f32)), x.dtype)


@extractor("LabelEncoder", since=2, domain=_DOMAIN, partial="not strings")
def label_encoder(
    x: Value,
    *,
    default_float: float = -0.0,
    default_int64: int = -1,
    default_string: str = "_Unused",
    default_tensor: Tensor | None = None,
    keys_floats: list[float] | None = None,
    keys_int64s: list[int] | None = None,
    keys_strings: list[str] | None = None,
    keys_tensor: Tensor | None = None,
    values_floats: list[float] | None = None,
    values_int64s: list[int] | None = None,
    values_strings: list[str] | None = None,
    values_tensor: Tensor | None = None,
) -> Value:
    """Of equal keys the last one counts, and NaN matches NaN."""
    if keys_strings or values_strings:
        raise UnsupportedError("Strings are not supported", "Map the labels in the application, and cut the model")
    keys, values = _listed(keys_tensor, keys_floats, keys_int64s), _listed(values_tensor, values_floats, values_int64s)
    if keys.rank != 1 or keys.shape != values.shape:
        raise InvalidModelError(f"The keys {keys} and the values {values} differ in number")
    default = default_float if values.dtype.is_float else default_int64
    fallback = ops.const(default, values.dtype) if default_tensor is None else ops.const(default_tensor)
    column = ops.unsqueeze(x, [x.rank])
    matches = ops.equal(column, keys)
    if x.dtype.is_float:
        matches = matches | (ops.is_nan(column) & ops.is_nan(keys))
    places = ops.reduce_max(ops.select(matches, np.arange(keys.static_dim(0)) + 1, 0), [x.rank])
    return ops.gather(ops.concat(ops.as_vector(fallback), values, axis=0), places, 0)


def _listed(tensor: Tensor | None, floats: list[float] | None, integers: list[int] | None) -> Value:
    forms: list[tuple[Tensor | list[float] | list[int] | None, DType | None]]
    forms = [(tensor, None), (floats, dtypes.f32), (integers, dtypes.i64)]
    given = [ops.const(data, dtype) for data, dtype in forms if data]
    if len(given) != 1:
        raise InvalidModelError("LabelEncoder needs one list of keys and one of values")
    return given[0]
