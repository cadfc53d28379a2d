"""TreeEnsemble, against ONNX Runtime."""

import numpy as np
import pytest
from onnx import numpy_helper

from mo.core.errors import InvalidModelError
from unit_tests.support import Converted, check_node, normal, one_node, run_onnxruntime

DOMAIN = "ai.onnx.ml"


def forest(seed, trees=5, targets=3):
    """Trees of three nodes and four leaves, with every mode of comparison."""
    rng, nodes = np.random.default_rng(seed), 3 * trees
    modes = np.uint8(rng.permutation(nodes) % 7)
    sets = [[*rng.permutation(4)[: rng.integers(1, 4)], np.nan] for _ in modes[modes == 6]]
    return {
        "n_targets": targets,
        "tree_roots": list(range(0, nodes, 3)),
        "nodes_modes": numpy_helper.from_array(modes),
        "nodes_featureids": rng.integers(0, 3, nodes).tolist(),
        "nodes_splits": numpy_helper.from_array(np.float32(rng.integers(0, 4, nodes))),
        "nodes_missing_value_tracks_true": rng.integers(0, 2, nodes).tolist(),
        "nodes_trueleafs": [0, 1, 1] * trees,
        "nodes_falseleafs": [0, 1, 1] * trees,
        "nodes_truenodeids": [place for t in range(trees) for place in (3 * t + 1, 4 * t, 4 * t + 2)],
        "nodes_falsenodeids": [place for t in range(trees) for place in (3 * t + 2, 4 * t + 1, 4 * t + 3)],
        "membership_values": numpy_helper.from_array(np.float32(np.concatenate(sets))),
        "leaf_targetids": rng.integers(0, targets, 4 * trees).tolist(),
        "leaf_weights": numpy_helper.from_array(normal(4 * trees, seed=seed)),
    }


@pytest.mark.parametrize("transform", range(4))
@pytest.mark.parametrize("aggregate", range(4))
def test_tree_ensemble(aggregate, transform):
    x = np.float32(np.random.default_rng(0).choice([0, 1, 1.5, 2, 3, np.nan], (40, 3)))
    node = forest(aggregate) | {"aggregate_function": aggregate, "domain": DOMAIN, "dynamic": transform % 2}
    # ONNX Runtime has the codes of SOFTMAX and LOGISTIC the other way round than ONNX.
    expected = run_onnxruntime(*one_node("TreeEnsemble", [x], post_transform=(0, 2, 1, 3)[transform], **node))
    check_node("TreeEnsemble", [x], post_transform=transform, reference=lambda *_: expected, **node)


@pytest.mark.parametrize(
    ("change", "words"),
    [({"nodes_truenodeids": [0] * 15}, "cycle"), ({"tree_roots": [15]}, "root"), ({"leaf_targetids": [0]}, "length")],
)
def test_a_broken_ensemble_is_refused(change, words):
    with pytest.raises(InvalidModelError, match=words):
        Converted(one_node("TreeEnsemble", [normal(2, 3)], domain=DOMAIN, **forest(0) | change)[0])
