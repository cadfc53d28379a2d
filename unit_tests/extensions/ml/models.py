"""Nodes of ai.onnx.ml, compared with onnxruntime."""

import json

import numpy as np

from unit_tests.support import Converted, assert_same, one_node, run_onnxruntime

DOMAIN = "ai.onnx.ml"
TRANSFORMS = ["NONE", "SOFTMAX", "LOGISTIC", "SOFTMAX_ZERO", "PROBIT"]
MODES = ["BRANCH_LEQ", "BRANCH_LT", "BRANCH_GTE", "BRANCH_GT", "BRANCH_EQ", "BRANCH_NEQ"]


def ml_node(op, inputs, *, version=3, **node):
    """Its first input has any number of rows."""
    outputs = 2 if op.endswith("Classifier") else 1
    model, feeds = one_node(op, inputs, domain=DOMAIN, outputs=outputs, **node)
    model.opset_import[1].version = version
    if inputs[0].ndim > 1:
        model.graph.input[0].type.tensor_type.shape.dim[0].dim_param = "rows"
    return model, feeds


def labels_of(converted, name):
    return json.loads(converted.read().get_rt_info(["class_labels", name]).astype(str))


def check_model(model, feeds, rtol=1e-4, atol=1e-5, **options):
    """Strings and maps are read back as a user would: through the labels in the IR."""
    converted = Converted(model, **options)
    found = converted.run({name: x.astype(str) if x.dtype == object else x for name, x in feeds.items()})
    expected = run_onnxruntime(model, feeds)
    for place, name in enumerate(converted.output_names):
        if isinstance(expected[place], list):
            labels = labels_of(converted, name)
            expected[place] = np.float32([[row[key] for key in labels] for row in expected[place]])
        elif expected[place].dtype == object:
            found[place] = np.array(labels_of(converted, name), object)[found[place]]
    assert_same(found, expected, rtol, atol)
    return converted


def check(op, inputs, *, rtol=1e-4, atol=1e-5, options=None, **node):
    return check_model(*ml_node(op, inputs, **node), rtol, atol, **(options or {}))


def random_trees(prefix, votes, *, seed=0, trees=7, depth=4, modes=MODES, splits=(0.0, 1.0, 2.0), missing=True):
    """Ragged trees over three features. `votes(rng, tree)` gives a leaf's weights by target."""
    rng, nodes, weights = np.random.default_rng(seed), [], []

    def grow(tree, ids, level):
        own = next(ids)
        if level == depth or (level and rng.random() < 0.2):
            nodes.append([tree, own, 0, "LEAF", 0.0, 0, 0, 0])
            weights.extend([tree, own, target, float(weight)] for target, weight in votes(rng, tree).items())
            return own
        row = [tree, own, int(rng.integers(3)), str(rng.choice(modes)), float(rng.choice(splits))]
        nodes.append(row)
        row += [grow(tree, ids, level + 1), grow(tree, ids, level + 1), int(missing and rng.integers(2))]
        return own

    for tree in range(trees):
        grow(tree, iter(range(2 << depth)), 0)
    columns = "treeids nodeids featureids modes values truenodeids falsenodeids missing_value_tracks_true"
    found = {f"nodes_{name}": list(column) for name, column in zip(columns.split(), zip(*nodes))}
    names = ("treeids", "nodeids", "ids", "weights")
    return found | {f"{prefix}_{name}": list(column) for name, column in zip(names, zip(*weights))}


def features(rows=40):
    """At, between and beyond the splits, and missing."""
    return np.float32(np.random.default_rng(1).choice([0, 1, 1.5, 2, -1e-30, np.nan, np.inf, -np.inf], (rows, 3)))
