"""The runtime has fewer bits than a model may need, and kernels that round or lose special values.

What can be computed exactly all the same is rewritten, where the range analysis cannot show that it is right as it is.
What cannot is refused.
"""

from __future__ import annotations

from mo.back.numerics.doubles import refuse_doubles
from mo.back.numerics.extremes import mend_starts
from mo.back.numerics.floats import keep_floats_exact, round_casts
from mo.back.numerics.integers import decompose_totals, keep_integers_exact
from mo.back.numerics.nan import keep_nan
from mo.back.numerics.proven_ranges import prove_ranges
from mo.back.numerics.states import mend_states
from mo.back.numerics.steps import keep_roundings, keep_ties
from mo.back.numerics.unsigned_ports import check_unsigned_ports
from mo.back.numerics.wide_integers import compute_wide_integers
from mo.graph.graph import Graph


def protect_rounding(model: Graph) -> None:
    """Looks at the arithmetic as the model has it, before any pass regroups it."""
    refuse_doubles(model)
    keep_ties(model)
    keep_roundings(model)


def make_numbers_exact(model: Graph) -> None:
    keep_nan(model)
    check_unsigned_ports(model)
    prove_ranges(model)
    for graph in list(model.graphs()):
        decompose_totals(graph)
    compute_wide_integers(model)
    mend_states(model)
    round_casts(model)
    for graph in list(model.graphs()):
        keep_integers_exact(graph)
        keep_floats_exact(graph)
        mend_starts(graph)
