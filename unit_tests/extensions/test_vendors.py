"""The domains that onnxruntime lacks, against what OpenVINO's own ONNX reader makes of them."""

import numpy as np
import pytest

from mo.core.errors import InvalidModelError
from unit_tests.support import EXACT, Converted, check_node, core, normal, one_node, positive

OPENVINO = "org.openvinotoolkit"
FEATURES, IMAGE = normal(1, 4, 3, 5), normal(1, 3, 30, 40)


def run_openvino(model, feeds):
    compiled = core().compile_model(core().read_model(model.SerializeToString()), "CPU", EXACT)
    results = compiled({port.any_name: feeds[port.any_name] for port in compiled.inputs})
    return [results[output.name] for output in model.graph.output]


def uniform(*shape, seed=0):
    return np.random.default_rng(seed).random(shape, np.float32)


def boxes(count, size=1.0):
    corners = uniform(count, 2) * 0.6
    return np.hstack([corners, corners + 0.1 + uniform(count, 2, seed=1) * 0.3]) * np.float32(size)


def rotated(count):
    return np.hstack([uniform(count, 2) * 4, 1 + uniform(count, 2, seed=1) * 3, normal(count, 1)])


PRIORS = np.stack([boxes(6).ravel(), np.full(24, 0.1, "f")])[None]
DETECTIONS = [normal(2, 24), uniform(2, 18), PRIORS]
DEFORMED = [normal(1, 4, 5, 5), normal(1, 8, 3, 3) * 2, normal(2, 2, 2, 2)]
SIZES = {"min_size": [4.0, 6.0], "max_size": [9.0, 11.0], "aspect_ratio": [2.0, 3.0], "offset": 0.5}
CASES = [
    ("FakeQuantize", [FEATURES, *np.float32([-1, 1, 0, 4])], {"levels": 5, "constant": range(1, 5)}),
    ("GroupNorm", [FEATURES, normal(1, 4, 1, 1), normal(4)], {"num_groups": 2, "eps": 0.1}),
    ("ExperimentalDetectronGroupNorm", [FEATURES, normal(4), normal(4)], {"num_groups": 4}),
    ("Normalize", [FEATURES, normal(4)], {"eps": 0.1}),
    ("Normalize", [FEATURES, normal(1)], {"across_spatial": 1, "channel_shared": 1, "eps": 1e-6, "constant": [1]}),
    ("Swish", [FEATURES], {}),
    ("Swish", [FEATURES, np.float32([1.5])], {"constant": [1]}),
    ("DeformableConv2D", DEFORMED, {"strides": [2, 2], "pads": [1, 1, 0, 0], "group": 2}),
    ("DeformableConv2D", [*DEFORMED, uniform(1, 4, 3, 3)], {"strides": [2, 2], "auto_pad": "SAME_LOWER", "group": 2}),
    ("PriorBox", [FEATURES, IMAGE], SIZES | {"flip": 1, "clip": 1, "variance": [0.1, 0.1, 0.2, 0.2]}),
    ("PriorBox", [FEATURES, IMAGE], SIZES | {"min_max_aspect_ratios_order": 0, "step": 8.0}),
    ("PriorBox", [FEATURES, IMAGE], SIZES | {"min_max_aspect_ratios_order": 0, "max_size": [9.0]}),
    ("PriorBox", [FEATURES, IMAGE], {"min_size": [0.2, 0.3], "aspect_ratio": [2.0], "scale_all_sizes": 0}),
    ("PriorBox", [FEATURES, IMAGE], {"fixed_size": [4.0, 8.0], "density": [2.0, 1.0], "fixed_ratio": [1.0]}),
    ("PriorBoxClustered", [FEATURES, IMAGE], {"width": [3.0, 5.0], "height": [4.0, 2.0], "step": 7.0, "offset": 0.5}),
    ("DetectionOutput", DETECTIONS, {"nms_threshold": 0.4, "keep_top_k": 4, "code_type": "CENTER_SIZE"}),
    ("DetectionOutput", DETECTIONS, {"nms_threshold": 0.4, "keep_top_k": -1, "top_k": 2, "clip_after_nms": 1}),
    ("DetectionOutput", DETECTIONS, {"nms_threshold": 0.9, "keep_top_k": -1, "confidence_threshold": 0.3}),
    ("DetectionOutput", [*DETECTIONS, uniform(2, 12), normal(2, 24)], {"nms_threshold": 0.4, "objectness_score": 0.3}),
    (
        "ExperimentalDetectronDetectionOutput",
        [boxes(8, 30), normal(8, 12), uniform(8, 3), np.float32([[30, 40, 1]])],
        {"num_classes": 3, "max_detections_per_image": 5, "outputs": 3},
    ),
    (
        "ExperimentalDetectronGenerateProposalsSingleImage",
        [np.float32([30, 40, 1]), boxes(12, 30), normal(8, 2, 3) / 4, uniform(2, 2, 3)],
        {"post_nms_count": 6, "outputs": 2},
    ),
    (
        "GenerateProposals",
        [uniform(2, 3, 2, 4), normal(2, 12, 2, 4) / 4, np.float32([[30, 40, 1]] * 2), boxes(3, 30)],
        {"post_nms_topN": 4, "legacy_plus_one": 0, "outputs": 3},
    ),
    ("ExperimentalDetectronPriorGridGenerator", [boxes(2), FEATURES, IMAGE], {"stride_x": 4.0, "stride_y": 2.0}),
    ("ExperimentalDetectronPriorGridGenerator", [boxes(2), FEATURES, IMAGE], {"flatten": 0}),
    (
        "ExperimentalDetectronROIFeatureExtractor",
        [boxes(4, 400), normal(1, 2, 16, 16), normal(1, 2, 8, 8)],
        {"output_size": 3, "pyramid_scales": [32, 64], "aligned": 1, "outputs": 2},
    ),
    ("ExperimentalDetectronTopKROIs", [boxes(7), uniform(7)], {"max_rois": 3}),
    (
        "NMSRotated",
        [rotated(9)[None], uniform(1, 2, 9)],
        {"iou_threshold": 0.2, "score_threshold": 0.1, "domain": "mmdeploy"},
    ),
    (
        "MMCVRoIAlignRotated",
        [normal(2, 3, 6, 6), np.hstack([np.float32([[1], [0], [1]]), rotated(3)])],
        {"output_height": 2, "output_width": 3, "sampling_ratio": 2, "clockwise": 1, "domain": "mmdeploy"},
    ),
    ("adaptive_avg_pool2d", [IMAGE, np.int64([7, 3])], {"constant": [1], "domain": "org.pytorch.aten"}),
    ("Normalize", [FEATURES, normal(4)], {"eps": 0.1, "domain": ""}),
    ("IsFinite", [np.float32([1, np.inf, -np.inf, np.nan, 3e38])], {"domain": ""}),
    (
        "ConstantFill",
        [np.int64([2, 3])],
        {"input_as_shape": 1, "extra_shape": [2], "value": 3.0, "dtype": 6, "domain": ""},
    ),
    ("ATen", [normal(9, 3), np.int64([[1, 8], [0, 0]])], {"operator": "embedding_bag", "mode": 0, "domain": ""}),
    ("BiasAdd", [normal(2, 3, 4), normal(4), normal(2, 3, 4)], {"domain": "com.microsoft"}),
    (
        "GroupNorm",
        [normal(2, 3, 5, 4), normal(4), positive(4)],
        {"groups": 2, "activation": 1, "channels_last": 1, "domain": "com.microsoft"},
    ),
]


@pytest.mark.parametrize(("op", "inputs", "node"), CASES, ids=[case[0] for case in CASES])
def test_as_openvino_reads_it(op, inputs, node):
    check_node(op, inputs, reference=run_openvino, **{"domain": OPENVINO} | node)


def test_prior_boxes_of_a_dynamic_grid():
    node = SIZES | {"min_max_aspect_ratios_order": 0, "domain": OPENVINO}
    expected = run_openvino(*one_node("PriorBox", [FEATURES, IMAGE], **node))
    check_node("PriorBox", [FEATURES, IMAGE], dynamic=True, reference=lambda *_: expected, **node)


def test_an_attribute_without_effect_is_told():
    model, _ = one_node("PriorBox", [FEATURES, IMAGE], domain=OPENVINO, img_h=99, img_w=0, **SIZES)
    assert ["no place for img_h," in warning for warning in Converted(model).ir.warnings] == [True]


def test_a_wrong_rank_is_refused():
    with pytest.raises(InvalidModelError, match="'priors' has rank 2, not 3"):
        Converted(one_node("DetectionOutput", [*DETECTIONS[:2], PRIORS[0]], domain=OPENVINO, nms_threshold=0.5)[0])


@pytest.mark.parametrize("last", [0, 1])
@pytest.mark.parametrize(("mode", "weighted"), [(0, False), (0, True), (1, False), (2, False)])
def test_embedding_bags(mode, weighted, last):
    table, indices, weights = normal(9, 3), np.int64([4, 0, 8, 8, 2]), normal(5) if weighted else None
    rows, combine = table[indices] * (weights[:, None] if weighted else 1), (np.sum, np.mean, np.max)[mode]
    expected = np.float32([combine(rows[:2], 0), [0] * 3, combine(rows[2:], 0)])
    inputs = [table, indices, np.int64([0, 2, 2, 5][: 3 + last]), weights]
    node = {"operator": "embedding_bag", "mode": mode, "include_last_offset": last, "sparse": 0}
    check_node("ATen", inputs, constant=[0], reference=lambda *_: [expected], **node)


@pytest.mark.parametrize(
    ("op", "inputs", "attributes"),
    [
        ("Affine", [FEATURES], {"alpha": 2.0, "beta": -1.0}),
        ("Scale", [FEATURES], {"scale": 3.0}),
        ("ScaledTanh", [FEATURES], {"alpha": 2.0, "beta": 0.5}),
        ("ParametricSoftplus", [FEATURES], {"alpha": 2.0, "beta": 0.5}),
        ("ImageScaler", [IMAGE], {"scale": 0.5, "bias": [1.0, 2.0, 3.0]}),
        ("Crop", [IMAGE], {"border": [1, 2, 0, 4]}),
        ("Crop", [IMAGE], {"border": [1, 2, 0, 0], "scale": [5, 6]}),
        ("DynamicSlice", [IMAGE, *np.int64([[1], [-2], [3]])], {"constant": [3]}),
    ],
)
def test_experimental_operators(op, inputs, attributes):
    check_node(op, inputs, opset=8, dynamic=True, **attributes)


def test_a_fill_in_the_shape_of_its_input():
    check_node("ConstantFill", [FEATURES], value=2.0, dynamic=True, reference=lambda *_: [np.full_like(FEATURES, 2)])
