"""Runs in the detectors' environment: `small_models.py FOLDER` exports small detectors with random weights."""

import os
import sys
from pathlib import Path

sys.modules["openvino_telemetry"] = None
os.environ["HF_HUB_OFFLINE"] = "1"

import torch  # noqa: E402

SIDE = 128
_STAGES = "\n".join(f"  - [-1, 1, Conv, [{width}, 3, 2]]" for width in (8, 16, 32, 32, 32))
_RT_DETR = f"""nc: 4
backbone:
{_STAGES}
head:
  - [-1, 1, AIFI, [64, 4]]
  - [[2, 3, 5], 1, RTDETRDecoder, [nc, 32, 30, 4, 4, 2, 64]]
"""
_RESNET = {"embedding_size": 8, "hidden_sizes": [8, 16, 32, 32], "depths": [1] * 4}
_TRANSFORMER = {"d_model": 64, "encoder_layers": 1, "decoder_layers": 2, "encoder_ffn_dim": 64, "decoder_ffn_dim": 64}


def from_ultralytics(path, is_transformer=False, **options):
    from ultralytics import RTDETR, YOLO, settings

    settings.update(sync=False)
    (description := path.with_name("small-rtdetr.yaml")).write_text(_RT_DETR)
    model = RTDETR(description) if is_transformer else YOLO("yolov8n.yaml")
    _enliven(model.model, torch.rand(4, 3, SIDE, SIDE))
    model.model.pt_path = str(path.with_suffix(".pt"))  # which names the export
    model.export(format="onnx", imgsz=SIDE, **options)


def ssdlite(path):
    from torchvision.models.detection import ssdlite320_mobilenet_v3_large

    model = ssdlite320_mobilenet_v3_large(weights_backbone=None, num_classes=3, topk_candidates=20)
    _enliven(model.backbone, torch.rand(4, 3, 320, 320))
    _export(model.eval(), path, 320)


def from_transformers(path, kind, backbone, **sizes):
    from transformers import AutoConfig, AutoModelForObjectDetection

    config = AutoConfig.for_model(kind, backbone_config=_RESNET | backbone, num_queries=10, **_TRANSFORMER, **sizes)
    model = AutoModelForObjectDetection.from_config(config)
    _enliven(model, torch.rand(4, 3, SIDE, SIDE))
    _export(_Boxes(model).eval(), path, 2 * SIDE)


class _Boxes(torch.nn.Module):
    def __init__(self, model):
        super().__init__()
        self.model = model

    def forward(self, images):
        found = self.model(pixel_values=images)
        return found.logits, found.pred_boxes


def _enliven(network, batch):
    """With their first statistics, the norms let every image fade to the same result."""
    network.eval()
    for layer in network.modules():
        if isinstance(layer, torch.nn.BatchNorm2d):
            layer.momentum = 1.0
            layer.train()
    with torch.no_grad():
        network(batch)
    network.eval()


def _export(model, path, side):
    torch.onnx.export(
        model, (torch.rand(1, 3, side, side),), path, input_names=["images"], opset_version=17, dynamo=False
    )


BUILDERS = {
    "yolo": from_ultralytics,
    "yolo-nms": lambda path: from_ultralytics(path, nms=True, conf=1e-4),
    "ssdlite": ssdlite,
    "rt-detr": lambda path: from_ultralytics(path, is_transformer=True),
    "hf-rt-detr": lambda path: from_transformers(
        path,
        "rt_detr",
        {"model_type": "rt_detr_resnet", "out_indices": [2, 3, 4]},
        encoder_hidden_dim=32,
        encoder_in_channels=[16, 32, 32],
        decoder_in_channels=[32] * 3,
    ),
    "detr": lambda path: from_transformers(path, "detr", {"model_type": "resnet", "out_features": ["stage4"]}),
}

if __name__ == "__main__":
    for name, build in BUILDERS.items():
        torch.manual_seed(0)
        build(Path(sys.argv[1], f"{name}.onnx"))
