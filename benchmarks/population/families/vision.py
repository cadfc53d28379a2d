"""Classifiers from timm, and torchvision's detectors."""

# ruff: noqa: C408

from functools import partial

import timm
import torch
from torchvision.models import detection, shufflenet_v2_x0_5

from ..inputs import Family
from ._torch_export import export

# Name: the image's size, and what makes the model small.
TIMM = {
    "test_efficientnet_evos": ("H", {}),
    "test_nfnet": ("H", {}),
    "test_byobnet": ("H", {}),
    "test_mambaout": ("H", {}),
    "tf_mobilenetv3_small_075": ("H", {}),
    "ghostnetv2_100": ("64", {}),
    "convnextv2_atto": ("H", dict(depths=(1, 1, 1, 1))),
    "resnest14d": ("H", {}),
    "edgenext_xx_small": ("H", {}),
    "efficientvit_b0": ("H", {}),
    "mobilevit_xxs": ("64", {}),
    "xcit_nano_12_p16_224": ("H", dict(depth=2)),
    "coat_lite_tiny": ("64", dict(img_size=64, serial_depths=[1] * 4)),
    "eva02_tiny_patch14_224": ("56", dict(img_size=56, depth=2)),
    "levit_128s": ("64", dict(img_size=64, depth=(1, 1, 1))),
    "swin_tiny_patch4_window7_224": ("64", dict(img_size=64, embed_dim=24, depths=(2, 2, 1, 1), window_size=4)),
    "sequencer2d_s": ("56", dict(layers=[1] * 4)),
}


def models() -> Family:

    for name, (size, settings) in TIMM.items():
        make = partial(timm.create_model, name, num_classes=10, exportable=True, **settings)
        yield f"timm_{name}", partial(export, make, {"image": f"f:b,3,{size},{size}"})

    def detector(kind, **settings):
        backbone = torch.nn.Sequential(torch.nn.Conv2d(3, 8, 8, 8), torch.nn.ReLU(), torch.nn.Conv2d(8, 32, 3, 1, 1))
        backbone.out_channels = 32
        return kind(backbone, num_classes=3, min_size=64, max_size=96, **settings)

    anchors = detection.anchor_utils.AnchorGenerator
    regions = dict(rpn_anchor_generator=anchors(((16, 32),), ((0.5, 1.0),)), rpn_post_nms_top_n_test=8)
    detectors = {
        "faster_rcnn": partial(detector, detection.FasterRCNN, **regions),
        "mask_rcnn": partial(detector, detection.MaskRCNN, box_detections_per_img=4, **regions),
        "retinanet": partial(
            detector,
            detection.RetinaNet,
            anchor_generator=anchors(((16, 32),), ((0.5, 1.0),)),
            score_thresh=0.005,
            topk_candidates=20,
        ),
        "fcos": partial(
            detector,
            detection.FCOS,
            anchor_generator=anchors(((8,),), ((1.0,),)),
            score_thresh=0.01,
            topk_candidates=20,
        ),
    }
    for name, make in detectors.items():
        yield f"torchvision_{name}", partial(export, make, {"image": "u:3,h,w"}, call=lambda m, x: m([x]))
    yield "torchvision_shufflenet", partial(export, shufflenet_v2_x0_5, {"image": "f:b,3,H,H"})
