"""Exact replacements for illegal nodes.

A rule is tried only on a node that its target cannot take, so it seldom asks what the target is. It builds
from the current operations where it can, and those are legalized in turn. It may raise `UnsupportedError`
to say what stops it. A rule that names no operation is tried on all.
"""

from mo.back.legalize.rules import (
    arithmetic,
    bits,
    color,
    constants,
    control,
    element_types,
    fourier,
    image,
    indexing,
    logic,
    movement,
    normalization,
    pooling,
    products,
    ranking,
    recurrent,
    reduction,
    shapes,
)

FAMILIES = (
    constants,
    arithmetic,
    bits,
    color,
    control,
    element_types,
    fourier,
    image,
    indexing,
    logic,
    movement,
    normalization,
    pooling,
    products,
    ranking,
    recurrent,
    reduction,
    shapes,
)
