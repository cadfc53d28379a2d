"""Equal forms of what a release or a device gets wrong, filed by subject."""

from __future__ import annotations

from mo.back.workarounds import packed_weights, repairs
from mo.back.workarounds.workaround import Workaround
from mo.graph.graph import Graph
from mo.rewrite.driver import rewrite
from mo.rewrite.rule import rules_in

SUBJECTS = (repairs, packed_weights)  # in the order in which their rules are tried


def apply_workarounds(model: Graph) -> None:
    target = model.context.target
    rewrite(model, [r for r in rules_in(SUBJECTS) if not isinstance(r, Workaround) or r.quirk.affects(target)])
