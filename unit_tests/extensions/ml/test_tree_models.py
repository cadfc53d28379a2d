"""TreeEnsembleClassifier and TreeEnsembleRegressor, against onnxruntime."""

import numpy as np
import pytest
from onnx import numpy_helper

from mo import ops
from mo.core.errors import ConversionError
from unit_tests.extensions.ml.models import MODES, TRANSFORMS, check, features, ml_node, random_trees
from unit_tests.support import Converted, normal

CLASSIFIER, REGRESSOR = "TreeEnsembleClassifier", "TreeEnsembleRegressor"


def one_weight(rng, _):
    return {0: rng.normal()}


@pytest.mark.parametrize("missing", [False, True])
@pytest.mark.parametrize("modes", [*([mode] for mode in MODES), MODES], ids=str)
def test_every_mode_at_its_split_and_with_missing_values(modes, missing):
    check(REGRESSOR, [features()], n_targets=1, **random_trees("target", one_weight, modes=modes, missing=missing))


@pytest.mark.parametrize("targets", [2, 9])
@pytest.mark.parametrize("aggregate", ["SUM", "AVERAGE", "MIN", "MAX"])
def test_aggregates(aggregate, targets):
    trees = random_trees("target", lambda rng, _: {int(rng.integers(targets)): rng.normal() for _ in range(2)})
    base = normal(2).tolist() if targets == 2 else None  # onnxruntime drops that of a target without a vote
    check(REGRESSOR, [features()], n_targets=targets, aggregate_function=aggregate, base_values=base, **trees)


@pytest.mark.parametrize("transform", TRANSFORMS)
def test_transforms(transform):
    trees = random_trees("class", lambda rng, tree: {tree % 3: rng.uniform(0.01, 0.3)})
    check(CLASSIFIER, [features()], classlabels_int64s=[7, 3, 5, 9], post_transform=transform, atol=1e-4, **trees)


def test_a_class_without_a_vote_does_not_win():
    trees = random_trees("class", lambda rng, _: {int(rng.integers(5)): -rng.random()}, trees=3)
    check(CLASSIFIER, [features()], classlabels_strings=list("edcba"), **trees)


@pytest.mark.parametrize("base", [None, [0.125]])
@pytest.mark.parametrize("transform", ["NONE", "LOGISTIC"])
@pytest.mark.parametrize("least", [0, -0.15])
def test_one_score_for_two_classes(least, transform, base):
    trees = random_trees("class", lambda rng, _: {0: rng.uniform(least, 0.15)})
    check(
        CLASSIFIER, [features()], classlabels_strings=["no", "yes"], post_transform=transform, base_values=base, **trees
    )


@pytest.mark.parametrize("rows", [1, 3, 200])
@pytest.mark.parametrize("classes", [2, 3])
def test_tied_votes_of_pure_leaves_fall_as_in_onnxruntime(classes, rows):
    """Twenty times 1/40 is not 0.5 in every order of summing."""

    def votes(rng, _):
        return dict(enumerate(np.eye(classes)[rng.integers(classes)][: 1 if classes == 2 else 3] / 40))

    model, _ = ml_node(
        CLASSIFIER, [features()], classlabels_int64s=range(classes), **random_trees("class", votes, trees=40)
    )
    converted = Converted(model)
    for part in np.split(features(200)[: 200 // rows * rows], 200 // rows)[:40]:
        converted.assert_matches_reference({"x0": part})


def test_thresholds_stay_exact_in_fp16():
    splits = 1 + np.arange(64, dtype=np.float32) * 2**-23
    trees = random_trees("target", one_weight, trees=40, depth=9, modes=MODES[:2], splits=splits)
    assert len(trees["nodes_values"]) > 8192
    trees["target_weights"] = np.float16(trees["target_weights"]).tolist()  # leaves are weights, which f16 holds
    x = np.random.default_rng(0).choice(splits, (30, 3))
    check(REGRESSOR, [x], n_targets=1, options={"compress_to_fp16": True}, **trees)


@pytest.mark.parametrize(
    ("mode", "expected"), [("BRANCH_LEQ", [1, 2, 2]), ("BRANCH_GTE", [2, 1, 1]), ("BRANCH_EQ", [2] * 3)]
)
def test_a_double_threshold_is_not_rounded(mode, expected):
    stump = random_trees("target", one_weight, trees=1, depth=1, modes=[mode]) | {"target_weights": [1.0, 2.0]}
    stump |= {"nodes_values": None, "nodes_values_as_tensor": numpy_helper.from_array(np.float64([0.1, 0, 0]))}
    x = np.float32([np.nextafter(np.float32(0.1), np.float32(0)), 0.1, 0.2]).repeat(3).reshape(3, 3)
    model, feeds = ml_node(REGRESSOR, [x], n_targets=1, **stump)
    assert Converted(model).run(feeds)[0].ravel().tolist() == expected


@pytest.mark.parametrize("depth", [0, 50])
def test_lone_leaves_and_long_chains(depth):
    ids = range(2 * depth + 1)
    chain = {
        "nodes_treeids": [0] * len(ids),
        "nodes_nodeids": ids,
        "nodes_featureids": [0] * len(ids),
        "nodes_modes": ["BRANCH_LEQ", "LEAF"] * depth + ["LEAF"],
        "nodes_values": [place / 25 - 2 for place in ids],
        "nodes_truenodeids": [place + 1 for place in ids],
        "nodes_falsenodeids": [place + 2 for place in ids],
        "target_nodeids": [*ids[1::2], ids[-1]],
        "target_treeids": [0] * (depth + 1),
        "target_ids": [0] * (depth + 1),
        "target_weights": normal(depth + 1).tolist(),
    }
    assert len(check(REGRESSOR, [normal(30, 1)], n_targets=1, **chain).compute_ops) < 30


def test_a_table_too_long_for_a_flat_index(monkeypatch):
    monkeypatch.setattr(ops, "EXACT_IN_F32", 16)
    assert "GatherND" in check(REGRESSOR, [features()], n_targets=1, **random_trees("target", one_weight)).compute_ops


def test_an_ignored_transform_is_told():
    converted = check(
        REGRESSOR, [features()], n_targets=1, post_transform="LOGISTIC", **random_trees("target", one_weight)
    )
    assert "LOGISTIC has no effect" in converted.ir.warnings[0]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"nodes_truenodeids": [0, 0, 0]}, "cycle"),
        ({"nodes_truenodeids": [5, 0, 0]}, "Tree 0 has no node 5"),
        ({"nodes_nodeids": [0, 1, 1]}, "two nodes with one id"),
        ({"nodes_nodeids": [0, 1, -1]}, "negative"),
        ({"nodes_modes": ["BRANCH", "LEAF", "LEAF"]}, "the mode 'BRANCH'"),
        ({"nodes_featureids": [3, 0, 0]}, "feature that is out of range"),
        ({"nodes_values": [0.0]}, "differ in length"),
        ({"nodes_values": 0.0}, "not a list"),
        ({"target_ids": [0, 1]}, "target that is out of range"),
        ({"target_ids": None}, "missing"),
        ({"base_values": [1.0, 2.0]}, "2 base values"),
    ],
)
def test_broken_trees_are_refused(change, words):
    stump = random_trees("target", one_weight, trees=1, depth=1)
    with pytest.raises(ConversionError, match=words):
        Converted(ml_node(REGRESSOR, [features()], n_targets=1, **stump | change)[0])
