"""TreeEnsemble as a table of transitions: every row takes one step in all trees at once, until all are at leaves."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from mo.extend import Array, InvalidModelError, Tensor, Value, dtypes, extractor, ops

_MEMBER = 6
# For each mode of a node, whether it holds for a feature that is below its split, at it, above it, or NaN.
_HOLDS = np.array(
    [[1, 1, 0, 0], [1, 0, 0, 0], [0, 1, 1, 0], [0, 0, 1, 0], [0, 1, 0, 0], [1, 0, 1, 1], [0, 1, 0, 0]], bool
)
_AGGREGATES = {0: "sum", 1: "sum", 2: "min", 3: "max"}


class _Table(NamedTuple):
    """One row for each state. The leaves come first, and lead only to themselves."""

    features: Array
    splits: Array
    successors: Array  # by the four outcomes of the comparison


@extractor("TreeEnsemble", since=5, domain="ai.onnx.ml", partial="no PROBIT transform")
def tree_ensemble(
    x: Value,
    *,
    aggregate_function: Literal[0, 1, 2, 3] = 1,
    leaf_targetids: list[int],
    leaf_weights: Tensor,
    membership_values: Tensor | None = None,
    n_targets: int | None = None,
    nodes_falseleafs: list[int],
    nodes_falsenodeids: list[int],
    nodes_featureids: list[int],
    nodes_hitrates: Tensor | None = None,
    nodes_missing_value_tracks_true: list[int] | None = None,
    nodes_modes: Tensor,
    nodes_splits: Tensor,
    nodes_trueleafs: list[int],
    nodes_truenodeids: list[int],
    post_transform: Literal[0, 1, 2, 3] = 0,
    tree_roots: list[int],
) -> Value:
    """`nodes_hitrates` is a hint about speed, which changes no result."""
    leaves, nodes, modes = len(leaf_targetids), len(nodes_featureids), nodes_modes.array().reshape(-1)
    missing = nodes_missing_value_tracks_true or [0] * nodes
    lists = (nodes_falseleafs, nodes_falsenodeids, nodes_trueleafs, nodes_truenodeids, missing, modes.tolist())
    if x.rank != 2 or {nodes_splits.size, *map(len, lists)} != {nodes} or leaf_weights.size != leaves:
        raise InvalidModelError("The input must be a matrix, and the lists of nodes, and of leaves, of one length")
    targets = max(leaf_targetids, default=0) + 1 if n_targets is None else n_targets
    _check_range("target", leaf_targetids, targets)
    _check_range("root", tree_roots, nodes)
    _check_range("mode", modes, len(_HOLDS))
    _check_range("feature", nodes_featureids, x.shape[1] if isinstance(x.shape[1], int) else np.inf)

    def states(is_leaf: list[int], places: list[int]) -> Array:
        _check_range("child", places, np.where(is_leaf, leaves, nodes))
        return np.where(is_leaf, places, np.add(places, leaves))[:, None]

    holds = _HOLDS[modes]
    holds[:, 3] |= np.array(missing, bool)
    branches = np.where(holds, states(nodes_trueleafs, nodes_truenodeids), states(nodes_falseleafs, nodes_falsenodeids))
    table = _Table(
        np.pad(nodes_featureids, (leaves, 0)),
        np.pad(nodes_splits.array().reshape(-1), (leaves, 0)),
        np.concatenate([np.arange(leaves).repeat(4).reshape(-1, 4), branches]),
    )
    if _MEMBER in modes:
        table = _with_members(table, np.flatnonzero(modes == _MEMBER) + leaves, membership_values)
    wide = ops.widened(x)
    reached = _walked(wide, table, np.add(tree_roots, leaves), leaves)
    weights = ops.gather(ops.cast(ops.as_vector(ops.const(leaf_weights)), wide.dtype), reached, 0)
    places = ops.gather(ops.const(leaf_targetids), reached, 0)
    scores = ops.filled(0, ops.vector(ops.size_of(x, 0), targets), wide.dtype)
    if aggregate_function > 1:  # start from one of a target's own weights, as 0 need not be among them
        scores = ops.scatter_elements(scores, places, weights, 1)
    scores = ops.scatter_elements(scores, places, weights, 1, reduction=_AGGREGATES[aggregate_function])
    return ops.cast(_transformed(scores if aggregate_function else scores / len(tree_roots), post_transform), x.dtype)


def _check_range(what: str, numbers: Sequence[int] | Array, limit: float | Array) -> None:
    if not len(numbers) or not np.all(np.less_equal(0, numbers) & np.less(numbers, limit)):
        raise InvalidModelError(f"The ensemble has no {what}, or one that is out of range")


def _with_members(table: _Table, askers: Array, members: Tensor | None) -> _Table:
    """A test for membership becomes a chain of tests for equality. NaN separates the sets."""
    listed = np.append([] if members is None else members.array(), np.nan)
    sets = [part[:-1] for part in np.split(listed, np.flatnonzero(np.isnan(listed)) + 1)[: len(askers)]]
    if len(sets) < len(askers) or not all(map(len, sets)):
        raise InvalidModelError(f"'membership_values' lacks a set for one of {len(askers)} nodes")
    features, splits, successors = (column.tolist() for column in table)
    for state, (first, *others) in zip(askers, sets):
        splits[state] = first
        for member in others:
            _, inside, _, missing = successors[state]
            features.append(features[state])
            splits.append(member)
            successors.append(successors[state])
            successors[state] = [len(successors) - 1, inside, len(successors) - 1, missing]
    return _Table(np.array(features), np.array(splits), np.array(successors))


def _walked(x: Value, table: _Table, roots: Array, leaves: int) -> Value:
    """The leaf that each row reaches in each tree."""
    depth, level = 0, roots
    while (level := level[level >= leaves]).size:
        depth, level = depth + 1, np.unique(table.successors[level])
        if depth > len(table.successors):
            raise InvalidModelError("The nodes of a tree form a cycle")

    def step(_: Value, carried: Sequence[Value]) -> tuple[bool, list[Value], list[Value]]:
        (states,) = carried
        features = ops.gather_elements(x, ops.gather(ops.const(table.features), states, 0), axis=1)
        splits = ops.gather(ops.const(table.splits, x.dtype), states, 0)
        order = ops.cast(splits <= features, dtypes.i64) + ops.cast(splits < features, dtypes.i64)
        outcomes = ops.select(ops.is_nan(features), 3, order)
        return True, [ops.gather(ops.const(table.successors.reshape(-1)), states * 4 + outcomes, 0)], []

    return ops.loop(depth, True, [ops.broadcast(ops.const(roots), ops.vector(ops.size_of(x, 0), 1))], step)[0]


def _transformed(scores: Value, transform: int) -> Value:
    match transform:
        case 1:
            return ops.softmax(scores, axis=1)
        case 2:
            return ops.sigmoid(scores)
        case 3:  # a softmax in which zeros stay zeros
            is_zero = ops.equal(scores, 0)
            return ops.select(is_zero, 0, ops.softmax(ops.select(is_zero, dtypes.f32.limits[0], scores), axis=1))
    return scores
