"""The operators of ai.onnx.ml that map categories and labels."""

from __future__ import annotations

from typing import NoReturn

import numpy as np

from mo.extend import Array, InvalidModelError, Tensor, UnsupportedError, Value, dtypes, extractor, ops

from ._scores import DOMAIN, class_labels

_NO_MAPS = "refused: IR has no maps"


@extractor("LabelEncoder", domain=DOMAIN)
def label_encoder_1(
    x: Value, *, classes_strings: Array | None = None, default_int64: int = -1, default_string: str = "_Unused"
) -> Value:
    places = None if classes_strings is None else np.arange(len(classes_strings))
    return category_mapper(
        x, cats_int64s=places, cats_strings=classes_strings, default_int64=default_int64, default_string=default_string
    )


@extractor("CategoryMapper", domain=DOMAIN)
def category_mapper(
    x: Value,
    *,
    cats_int64s: Array | None = None,
    cats_strings: Array | None = None,
    default_int64: int = -1,
    default_string: str = "_Unused",
) -> Value:
    if x.dtype is dtypes.string:
        return label_encoder(x, keys_strings=cats_strings, values_int64s=cats_int64s, default_int64=default_int64)
    return label_encoder(x, keys_int64s=cats_int64s, values_strings=cats_strings, default_string=default_string)


@extractor("LabelEncoder", since=2, domain=DOMAIN)
def label_encoder(
    x: Value,
    *,
    default_float: float = -0.0,
    default_int64: int = -1,
    default_string: str = "_Unused",
    default_tensor: Tensor | None = None,
    keys_floats: Array | None = None,
    keys_int64s: Array | None = None,
    keys_strings: Array | None = None,
    keys_tensor: Tensor | None = None,
    values_floats: Array | None = None,
    values_int64s: Array | None = None,
    values_strings: Array | None = None,
    values_tensor: Tensor | None = None,
) -> Value:
    keys = _listed("keys", keys_tensor, keys_floats, keys_int64s, keys_strings)
    values = _listed("values", values_tensor, values_floats, values_int64s, values_strings)
    if keys.ndim != 1 or keys.shape != values.shape:
        raise InvalidModelError(f"There are {keys.size} keys, but {values.size} values", "Export the model again")
    default = {"f": default_float, "O": default_string}.get(values.dtype.kind, default_int64)
    table = np.append(values, np.array(default if default_tensor is None else default_tensor.array(), values.dtype))
    return ops.gather(ops.exact_const(table), ops.place_among(x, keys), 0)


@extractor("OneHotEncoder", domain=DOMAIN)
def one_hot_encoder(
    x: Value, *, cats_int64s: Array | None = None, cats_strings: Array | None = None, zeros: int = 1
) -> Value:
    """With `zeros=0` an unknown category is an error. IR cannot raise one, so it gives NaN."""
    keys = _listed("categories", None, cats_int64s, cats_strings)
    places = ops.place_among(ops.cast(x, dtypes.i64) if x.dtype.is_float or x.dtype.is_integer else x, keys)
    hot = ops.one_hot(places, len(keys), ops.const(1.0), 0, axis=-1)
    return hot if zeros else ops.select(ops.unsqueeze(places, [x.rank]) < len(keys), hot, np.nan)


@extractor("ZipMap", domain=DOMAIN, partial="gives the table of the values")
def zip_map(
    x: Value, *, classlabels_int64s: list[int] | None = None, classlabels_strings: list[str] | None = None
) -> Value:
    labels = class_labels(classlabels_int64s, classlabels_strings)
    return ops.labelled(ops.with_rank(x, 2), labels=tuple(labels.require("labels").tolist()))


@extractor("CastMap", domain=DOMAIN, partial=_NO_MAPS)
@extractor("DictVectorizer", domain=DOMAIN, partial=_NO_MAPS)
def from_map(x: Value, **attributes: object) -> NoReturn:
    raise UnsupportedError("IR has no maps", "Make the tensor in the application, and cut the model with --input")


def _listed(what: str, tensor: Tensor | None, *lists: Array | None) -> Array:
    given = [each for each in (None if tensor is None else tensor.array(), *lists) if each is not None and each.size]
    if len(given) != 1:
        raise InvalidModelError(f"There are {len(given)} lists of {what}, not one", "Export the model again")
    return given[0]
