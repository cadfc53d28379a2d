"""Equal forms of what a release or a device gets wrong, filed by subject."""

from __future__ import annotations

from mo.back.workarounds import (
    constants,
    elementwise,
    exact_constants,
    indexing,
    movement,
    packed_weights,
    products,
    reductions,
    selection,
)
from mo.back.workarounds.workaround import Workaround
from mo.core.discover import definitions
from mo.graph.graph import Graph
from mo.rewrite.driver import rewrite

# In the order in which their rules are tried.
SUBJECTS = (
    selection,
    constants,
    elementwise,
    exact_constants,
    reductions,
    products,
    indexing,
    movement,
    packed_weights,
)


def apply_workarounds(model: Graph) -> None:
    target = model.context.target
    rewrite(model, [r for r in definitions(SUBJECTS) if isinstance(r, Workaround) and r.quirk.affects(target)])
