"""Decision trees as tables: every row takes one step in all trees at once, until all are at leaves."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from mo.extend import Array, InvalidModelError, Value, dtypes, ops

from ._repetition import repeat

BELOW, AT, ABOVE, MISSING = range(4)  # where a feature lies, seen from a node's split
# The comparisons of a feature with a split, and for which of those four places each holds.
_TESTS: dict[Callable[..., Value], tuple[int, ...]] = {
    ops.less_equal: (1, 1, 0, 0),
    ops.less: (1, 0, 0, 0),
    ops.greater_equal: (0, 1, 1, 0),
    ops.greater: (0, 0, 1, 0),
}
# The same for ONNX's modes LEQ, LT, GTE, GT, EQ, NEQ and MEMBER.
HOLDS = np.array([*_TESTS.values(), (0, 1, 0, 0), (1, 0, 1, 1), (0, 1, 0, 0)], bool)
_MAX_UNROLLED = 32  # steps


class Forest(NamedTuple):
    """The states are the leaves, and then the branches. The arrays have one row for each branch."""

    leaves: int
    roots: Array
    features: Array
    splits: Array
    successors: Array  # the next state for BELOW, AT, ABOVE and MISSING


class Votes(NamedTuple):
    """Each adds a weight to a target, if its leaf is reached."""

    leaves: Array
    targets: Array
    weights: Array


def check_range(what: str, numbers: Sequence[int] | Array, limit: float | Array) -> None:
    if not np.all(np.less_equal(0, numbers) & np.less(numbers, limit)):
        raise InvalidModelError(f"The ensemble has a {what} that is out of range", "Export the model again")


def successors(modes: Array, missing_is_true: Array | None, if_true: Array, if_false: Array) -> Array:
    holds = HOLDS[modes]
    if missing_is_true is not None:
        holds[:, MISSING] |= missing_is_true != 0
    return np.where(holds, if_true.astype(np.int32)[:, None], if_false.astype(np.int32)[:, None])


def reached_leaves(x: Value, forest: Forest) -> Value:
    """The leaf at which each row of `x` ends, as [trees, rows]."""
    if not len(forest.roots):
        raise InvalidModelError("The ensemble has no tree", "Export the model again")
    check_range("feature", forest.features, x.shape[1] if isinstance(x.shape[1], int) else np.inf)
    depth, forest = _depth(forest), _with_single_precision(forest, x)
    tests, places = _telling_tests(forest.successors)
    table = np.empty((forest.leaves + len(forest.splits), len(places)), np.int32)
    table[: forest.leaves] = np.arange(forest.leaves)[:, None]
    table[forest.leaves :] = forest.successors[:, places]
    features = ops.const(np.pad(forest.features.astype(np.int32), (forest.leaves, 0)))
    splits = ops.exact_const(np.pad(forest.splits, (forest.leaves, 0)))
    # The runtime may do arithmetic in f32 next to a comparison, so a flat index serves only while that is exact.
    next_states = ops.const(table.reshape(-1) if table.size <= ops.EXACT_IN_F32 else table)
    row_starts = ops.cast(ops.positions(x, 0) * ops.size_of(x, 1), dtypes.i32)
    cells = ops.as_vector(ops.cast(x, dtypes.f32))

    def step(_: Value, carried: Sequence[Value]) -> list[Value]:
        (states,) = carried
        feature = ops.gather(cells, ops.gather(features, states, 0) + row_starts, 0)
        split = ops.gather(splits, states, 0)
        outcomes = [ops.cast(test(feature, split), dtypes.i32) * weight for test, weight in tests]
        outcome = sum(outcomes[1:], outcomes[0])
        if next_states.rank == 1:
            return [ops.gather(next_states, states * len(places) + outcome, 0)]
        pairs = ops.unsqueeze(ops.broadcast(states, ops.shape_of(outcome)), [2]), ops.unsqueeze(outcome, [2])
        return [ops.gather_nd(next_states, ops.concat(*pairs, axis=2))]

    roots = ops.const(forest.roots.astype(np.int32)[:, None])
    if not 0 < depth <= _MAX_UNROLLED:
        roots = ops.broadcast(roots, ops.vector(1, ops.size_of(x, 0)))
    return repeat(depth, [roots], step, _MAX_UNROLLED)[0]


def _depth(forest: Forest) -> int:
    level, is_reached = forest.roots, np.zeros(forest.leaves + len(forest.splits), bool)
    for depth in range(len(forest.splits) + 1):
        if not (branches := level[level >= forest.leaves] - forest.leaves).size:
            return depth
        is_reached[:] = False
        is_reached[forest.successors[branches]] = True
        if np.array_equal(following := np.flatnonzero(is_reached), level):
            break
        level = following
    raise InvalidModelError("The nodes of a tree form a cycle", "Export the model again")


def _with_single_precision(forest: Forest, x: Value) -> Forest:
    """A feature that equals a rounded split lies below or above the split itself, unless it is rounded too."""
    is_rounded = x.dtype is dtypes.f64 and x.op is not ops.convert
    with np.errstate(over="ignore"):
        rounded = forest.splits.astype(np.float32)
    if is_rounded or not (moved := np.flatnonzero(rounded != forest.splits)).size:
        return forest._replace(splits=rounded)
    table = forest.successors.copy()
    table[moved, AT] = table[moved, np.where(rounded[moved] < forest.splits[moved], BELOW, ABOVE)]
    return forest._replace(splits=rounded, successors=table)


def _telling_tests(table: Array) -> tuple[list[tuple[Callable[..., Value], int]], list[int]]:
    """The fewest comparisons, with weights whose sum tells apart all places that any node tells apart.

    Also gives a place for each such sum.
    """
    differing = [(a, b) for a, b in combinations(range(4), 2) if not np.array_equal(table[:, a], table[:, b])]
    candidates: list[dict[Callable[..., Value], int]] = [{test: 1} for test in _TESTS]
    candidates += [{first: 1, second: 2} for first, second in combinations(_TESTS, 2)]
    for weights in candidates:  # LEQ with GTE tells all four apart
        sums = [sum(weight * _TESTS[test][place] for test, weight in weights.items()) for place in range(4)]
        if all(sums[a] != sums[b] for a, b in differing):
            break
    return list(weights.items()), [sums.index(n) if n in sums else MISSING for n in range(max(sums) + 1)]


def aggregated(reached: Value, leaves: int, votes: Votes, targets: int, reduction: str) -> Value:
    """The "sum", "min" or "max" of the weights for each target, as [rows, targets]; 0 where there is none."""
    check_range("target", votes.targets, targets)
    most = int(np.bincount(votes.leaves, minlength=1).max())
    if reduction == "sum" and targets <= 2 * max(most, 1):
        cells = votes.leaves.astype(np.int64) * targets + votes.targets
        table = np.bincount(cells, votes.weights, leaves * targets).astype(np.float32).reshape(leaves, targets)
        return ops.reduce_sum(ops.gather(ops.exact_const(table), reached, 0), [0])
    rows = ops.size_of(reached, 1)
    by_row = ops.transpose(reached, [1, 0])
    places, weights = (
        ops.reshape(ops.gather(ops.exact_const(table), by_row, 0), [0, reached.static_dim(0) * most], special_zero=True)
        for table in _by_leaf(votes, leaves, most, spare=targets)
    )
    scores = ops.filled(0, ops.vector(rows, targets + 1), dtypes.f32)
    if reduction != "sum":  # start from one of a target's own weights, as 0 need not be among them
        scores = ops.scatter_elements(scores, places, weights, 1)
    return ops.slice_axis(ops.scatter_elements(scores, places, weights, 1, reduction=reduction), 1, stop=targets)


def _by_leaf(votes: Votes, leaves: int, most: int, spare: int) -> tuple[Array, Array]:
    """Targets and weights as [leaves, most]. A leaf with fewer votes gives the others to the target `spare`."""
    order = np.argsort(votes.leaves, kind="stable")
    owners = votes.leaves[order]
    ranks = np.arange(len(owners)) - np.searchsorted(owners, owners)
    targets, weights = np.full((leaves, most), spare, np.int32), np.zeros((leaves, most), np.float32)
    targets[owners, ranks], weights[owners, ranks] = votes.targets[order], votes.weights[order]
    return targets, weights
