"""TreeEnsemble, which lists its branches and its leaves apart."""

from __future__ import annotations

from typing import Literal, get_args

import numpy as np

from mo.extend import Array, InvalidModelError, Tensor, Value, extractor, ops

from ._forest import AT, HOLDS, MISSING, Forest, Votes, aggregated, check_range, reached_leaves, successors
from ._scores import DOMAIN, Transform, transformed

_MEMBER = 6
_REDUCTIONS = ("sum", "sum", "min", "max")  # the first is the average


@extractor("TreeEnsemble", since=5, domain=DOMAIN)
def tree_ensemble(
    x: Value,
    *,
    aggregate_function: Literal[0, 1, 2, 3] = 1,
    leaf_targetids: Array,
    leaf_weights: Tensor,
    membership_values: Tensor | None = None,
    n_targets: int | None = None,
    nodes_falseleafs: Array,
    nodes_falsenodeids: Array,
    nodes_featureids: Array,
    nodes_hitrates: Tensor | None = None,
    nodes_missing_value_tracks_true: Array | None = None,
    nodes_modes: Tensor,
    nodes_splits: Tensor,
    nodes_trueleafs: Array,
    nodes_truenodeids: Array,
    post_transform: Literal[0, 1, 2, 3, 4] = 0,
    tree_roots: Array,
) -> Value:
    """`nodes_hitrates` is a hint about speed, which changes no result."""
    leaves, nodes, missing = len(leaf_targetids), len(nodes_featureids), nodes_missing_value_tracks_true
    modes, splits, weights = (tensor.array().reshape(-1) for tensor in (nodes_modes, nodes_splits, leaf_weights))
    lists = (nodes_falseleafs, nodes_falsenodeids, nodes_trueleafs, nodes_truenodeids, missing, modes, splits)
    if x.rank != 2 or any(len(each) != nodes for each in lists if each is not None) or len(weights) != leaves:
        raise InvalidModelError("The input must be a matrix, and the lists of nodes, and of leaves, of one length")
    check_range("root", tree_roots, nodes)
    check_range("mode", modes, len(HOLDS))

    def states(is_leaf: Array, places: Array) -> Array:
        check_range("child", places, np.where(is_leaf, leaves, nodes))
        return np.where(is_leaf, places, places + leaves)

    children = states(nodes_trueleafs, nodes_truenodeids), states(nodes_falseleafs, nodes_falsenodeids)
    forest = Forest(leaves, tree_roots + leaves, nodes_featureids, splits, successors(modes, missing, *children))
    if _MEMBER in modes:
        forest = _with_members(forest, np.flatnonzero(modes == _MEMBER), membership_values)
    targets = int(leaf_targetids.max(initial=0)) + 1 if n_targets is None else n_targets
    votes = Votes(np.arange(leaves), leaf_targetids, weights)
    scores = aggregated(reached_leaves(x, forest), leaves, votes, targets, _REDUCTIONS[aggregate_function])
    scores = scores if aggregate_function else scores / len(tree_roots)
    return ops.cast(transformed(scores, get_args(Transform)[post_transform]), x.dtype)


def _with_members(forest: Forest, askers: Array, members: Tensor | None) -> Forest:
    """A test for membership becomes a binary search among the members. NaN separates the sets."""
    listed = np.append([] if members is None else members.array(), np.nan)
    sets = [part[:-1] for part in np.split(listed, np.flatnonzero(np.isnan(listed)) + 1)[: len(askers)]]
    if len(sets) < len(askers) or not all(map(len, sets)):
        raise InvalidModelError(f"'membership_values' lacks a set for one of {len(askers)} nodes")
    features: list[int] = []
    splits: list[float] = []
    rows: list[list[int]] = []

    def search(asker: int, ordered: Array) -> int:
        """Adds the states that look among these members, and gives the first."""
        outside, inside, missing = forest.successors[asker, [0, AT, MISSING]]
        if not len(ordered):
            return int(outside)
        middle = len(ordered) // 2
        rows.append([search(asker, ordered[:middle]), inside, search(asker, ordered[middle + 1 :]), missing])
        features.append(forest.features[asker])
        splits.append(ordered[middle])
        return forest.leaves + len(forest.splits) + len(rows) - 1

    firsts = np.array([search(asker, np.unique(found)) for asker, found in zip(askers, sets)]) - forest.leaves
    columns = [np.concatenate([old, new]) for old, new in zip(forest[2:], (features, splits, rows))]
    for column in columns:
        column[askers] = column[firsts]
    return Forest(forest.leaves, forest.roots, *columns)
