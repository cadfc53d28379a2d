"""TreeEnsembleClassifier and TreeEnsembleRegressor, which name each node by its tree and its id."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Literal, NamedTuple

import numpy as np

from mo.extend import Array, InvalidModelError, Tensor, UnsupportedError, Value, extractor, ops, warn

from ._forest import Forest, Votes, aggregated, reached_leaves, successors
from ._scores import (
    DOMAIN,
    Transform,
    as_rows,
    best_label,
    class_labels,
    either_label,
    predictions,
    transformed,
    two_scores,
)

_MODES = ("BRANCH_LEQ", "BRANCH_LT", "BRANCH_GTE", "BRANCH_GT", "BRANCH_EQ", "BRANCH_NEQ", "LEAF")
_REDUCTIONS = {"SUM": "sum", "AVERAGE": "sum", "MIN": "min", "MAX": "max"}
_AGAIN = "Export the model again"


class _Trees(NamedTuple):
    forest: Forest
    tree_of_leaf: Array
    states_of: Callable[[Array, Array], Array]  # from trees and ids

    def votes(self, trees: Array | None, nodes: Array | None, targets: Array | None, weights: Array) -> Votes:
        """Those of branches never count."""
        if (
            trees is None
            or nodes is None
            or targets is None
            or {len(trees), len(nodes), len(targets)} != {len(weights)}
        ):
            raise InvalidModelError("The lists of the leaves' weights are missing, or differ in length", _AGAIN)
        states = self.states_of(trees, nodes)
        counts = states < self.forest.leaves
        return (
            Votes(states, targets, weights) if counts.all() else Votes(states[counts], targets[counts], weights[counts])
        )


@extractor("TreeEnsembleRegressor", domain=DOMAIN)
def tree_regressor(
    x: Value,
    *,
    aggregate_function: Literal["SUM", "AVERAGE", "MIN", "MAX"] = "SUM",
    base_values: Array | None = None,
    base_values_as_tensor: Tensor | None = None,
    n_targets: int = 1,
    nodes_falsenodeids: Array | None = None,
    nodes_featureids: Array | None = None,
    nodes_hitrates: Array | None = None,
    nodes_hitrates_as_tensor: Tensor | None = None,
    nodes_missing_value_tracks_true: Array | None = None,
    nodes_modes: Array | None = None,
    nodes_nodeids: Array | None = None,
    nodes_treeids: Array | None = None,
    nodes_truenodeids: Array | None = None,
    nodes_values: Array | None = None,
    nodes_values_as_tensor: Tensor | None = None,
    post_transform: Transform = "NONE",
    target_ids: Array | None = None,
    target_nodeids: Array | None = None,
    target_treeids: Array | None = None,
    target_weights: Array | None = None,
    target_weights_as_tensor: Tensor | None = None,
) -> Value:
    """The hit rates are hints about speed, which change no result."""
    links = nodes_treeids, nodes_nodeids, nodes_truenodeids, nodes_falsenodeids
    tests = nodes_modes, nodes_featureids, _numbers(nodes_values, nodes_values_as_tensor)
    trees = _read_trees(*links, *tests, missing=nodes_missing_value_tracks_true)
    votes = trees.votes(target_treeids, target_nodeids, target_ids, _numbers(target_weights, target_weights_as_tensor))
    reached = reached_leaves(as_rows(x, x.dtype), trees.forest)
    scores = aggregated(reached, trees.forest.leaves, votes, n_targets, _REDUCTIONS[aggregate_function])
    if aggregate_function == "AVERAGE":
        scores = scores / len(trees.forest.roots)
    return predictions(_with_base(scores, _numbers(base_values, base_values_as_tensor)), post_transform)


@extractor("TreeEnsembleClassifier", domain=DOMAIN)
def tree_classifier(
    x: Value,
    *,
    base_values: Array | None = None,
    base_values_as_tensor: Tensor | None = None,
    class_ids: Array | None = None,
    class_nodeids: Array | None = None,
    class_treeids: Array | None = None,
    class_weights: Array | None = None,
    class_weights_as_tensor: Tensor | None = None,
    classlabels_int64s: list[int] | None = None,
    classlabels_strings: list[str] | None = None,
    nodes_falsenodeids: Array | None = None,
    nodes_featureids: Array | None = None,
    nodes_hitrates: Array | None = None,
    nodes_hitrates_as_tensor: Tensor | None = None,
    nodes_missing_value_tracks_true: Array | None = None,
    nodes_modes: Array | None = None,
    nodes_nodeids: Array | None = None,
    nodes_treeids: Array | None = None,
    nodes_truenodeids: Array | None = None,
    nodes_values: Array | None = None,
    nodes_values_as_tensor: Tensor | None = None,
    post_transform: Transform = "NONE",
) -> list[Value]:
    links = nodes_treeids, nodes_nodeids, nodes_truenodeids, nodes_falsenodeids
    tests = nodes_modes, nodes_featureids, _numbers(nodes_values, nodes_values_as_tensor)
    trees = _read_trees(*links, *tests, missing=nodes_missing_value_tracks_true)
    votes = trees.votes(class_treeids, class_nodeids, class_ids, _numbers(class_weights, class_weights_as_tensor))
    labels, base = class_labels(classlabels_int64s, classlabels_strings), _numbers(base_values, base_values_as_tensor)
    classes, leaves = labels.static_dim(0), trees.forest.leaves
    reached = reached_leaves(as_rows(x, x.dtype), trees.forest)
    if classes == 2 and not votes.targets.any():
        return _from_one_score(labels, aggregated(reached, leaves, votes, 1, "sum"), votes, base, post_transform)
    if classes == 2:
        warn("Both classes have weights: the IR gives the label of the higher score, and onnxruntime may not")
    scores = ranking = _with_base(aggregated(reached, leaves, votes, classes, "sum"), base)
    if not base.size and classes > 2 and _may_abstain(votes, trees, classes):
        counts = aggregated(reached, leaves, votes._replace(weights=np.ones_like(votes.weights)), classes, "sum")
        ranking = ops.select(counts > 0, scores, -np.inf)
    return [best_label(labels, ranking), transformed(scores, post_transform)]


def _from_one_score(labels: Value, score: Value, votes: Votes, base: Array, transform: Transform) -> list[Value]:
    """The weights stand for the second class. They are probabilities if none is negative."""
    if base.size > 1:
        raise UnsupportedError(
            "ONNX does not say what two base values mean for the one score of two classes", "Give one base value"
        )
    score, is_probability = _with_base(score, base), bool((votes.weights >= 0).all())
    return [either_label(labels, score > (0.5 if is_probability else 0)), two_scores(score, transform, is_probability)]


def _may_abstain(votes: Votes, trees: _Trees, classes: int) -> bool:
    """Whether a class may get no vote at all, and so cannot win. It gets one if all leaves of some tree give it."""
    sizes = np.bincount(trees.tree_of_leaf)
    distinct = np.unique(votes.leaves.astype(np.int64) * classes + votes.targets)
    pairs, counts = np.unique(
        trees.tree_of_leaf[distinct // classes] * classes + distinct % classes, return_counts=True
    )
    return len(np.unique(pairs[counts == sizes[pairs // classes]] % classes)) < classes


def _numbers(floats: Array | None, tensor: Tensor | None) -> Array:
    if tensor is not None:
        return tensor.array().reshape(-1)
    return np.zeros(0, np.float32) if floats is None else floats


def _with_base(scores: Value, base: Array) -> Value:
    if base.size not in (0, scores.shape[1]):
        raise InvalidModelError(f"There are {base.size} base values for {scores.shape[1]} scores", _AGAIN)
    return scores + base if base.size else scores


def _read_trees(*lists: Any, missing: Array | None) -> _Trees:
    """From each node's tree, id, two children, mode, feature and split. A tree's first node is its root."""
    missing = missing if missing is not None and missing.size else None
    if any(each is None or not 0 < len(each) == len(lists[0] if missing is None else missing) for each in lists):
        raise InvalidModelError("The lists of the nodes are missing, or differ in length", _AGAIN)
    trees, ids, if_true, if_false, mode_names, features, splits = lists
    try:
        modes = np.fromiter(map({name: code for code, name in enumerate(_MODES)}.__getitem__, mode_names), np.uint8)
    except KeyError as error:
        raise InvalidModelError(f"A node has the mode {error}, which is none of {', '.join(_MODES)}") from None
    is_branch = modes != _MODES.index("LEAF")
    leaves = len(modes) - np.count_nonzero(is_branch)
    states = np.empty(len(modes), np.int32)
    states[~is_branch], states[is_branch] = np.arange(leaves), np.arange(leaves, len(modes))
    states_of = _finder(trees, ids, states)
    children = (states_of(trees[is_branch], child[is_branch]) for child in (if_true, if_false))
    table = successors(modes[is_branch], None if missing is None else missing[is_branch], *children)
    tree_ids, firsts = np.unique(trees, return_index=True)
    forest = Forest(int(leaves), states[np.sort(firsts)], features[is_branch], splits[is_branch], table)
    return _Trees(forest, np.searchsorted(tree_ids, trees[~is_branch]), states_of)


def _finder(trees: Array, ids: Array, states: Array) -> Callable[[Array, Array], Array]:
    def keys(tree: Array, node: Array) -> Array:
        if np.any((tree | node) >> 31):
            raise InvalidModelError("The id of a tree or of a node is negative, or above 2**31", _AGAIN)
        return np.asarray(tree << 32 | node)

    known = keys(trees, ids)
    if not np.all(known[1:] > known[:-1]):
        order = np.argsort(known)
        known, states = known[order], states[order]
        if np.any(known[1:] == known[:-1]):
            raise InvalidModelError("A tree has two nodes with one id", _AGAIN)

    def states_of(tree: Array, node: Array) -> Array:
        wanted = keys(tree, node)
        places = np.searchsorted(known[:-1], wanted)
        if (absent := np.flatnonzero(known[places] != wanted)).size:
            raise InvalidModelError(f"Tree {tree[absent[0]]} has no node {node[absent[0]]}", _AGAIN)
        return states[places]

    return states_of
