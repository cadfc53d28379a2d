"""Runs in the environment that has Ultralytics: `worker.py ACTION ARGUMENT...` prints its result as JSON."""

import json
import sys
from pathlib import Path

sys.modules["openvino_telemetry"] = None

import numpy as np  # noqa: E402
import torch  # noqa: E402
from ultralytics import RTDETR, YOLO, settings  # noqa: E402
from ultralytics.data.augment import LetterBox  # noqa: E402

settings.update(sync=False)
SIDE = 160


def export(folder, *names):
    """A name is that of a model's yaml, with +nms or +dynamic. The weights are random."""
    for name in names:
        kind, *switches = name.split("+")
        torch.manual_seed(0)
        model = (RTDETR if kind.startswith("rtdetr") else YOLO)(f"{kind}.yaml")
        _enliven(model.model)
        model.model.pt_path = str(Path(folder, f"{name}.pt"))  # which names the export
        model.export(format="onnx", imgsz=SIDE, **dict.fromkeys(switches, True))


def predict(frame, *models):
    """What `YOLO(model)` makes of each model, and finds in the frame."""
    found = []
    for path in models:
        model = YOLO(path)
        (result,) = model.predict(np.load(frame), conf=0.25, max_det=10, rect=False)
        found.append(
            {
                "task": model.task,
                "names": list(result.names.values()),
                "size": list(model.predictor.imgsz),
                "boxes": result.boxes.data.tolist(),
                "keypoints": result.keypoints and result.keypoints.data.tolist(),
            }
        )
    return found


def letterbox(frames, boxed):
    np.savez(boxed, **{name: LetterBox((SIDE, SIDE))(image=frame) for name, frame in np.load(frames).items()})


def _enliven(network):
    """Fresh weights give every input the same result, and find nothing."""
    for layer in network.modules():
        if isinstance(layer, torch.nn.BatchNorm2d):
            layer.momentum = 1.0
            torch.nn.init.constant_(layer.weight, 0.3)
            layer.train()
        else:
            layer.training = False
            if isinstance(layer, torch.nn.Conv2d) and layer.bias is not None:
                torch.nn.init.normal_(layer.bias, -1.2, 0.2)
                torch.nn.init.normal_(layer.weight, 0, 0.005)  # so that no scores tie at 1
    with torch.no_grad():
        network(torch.rand(4, 3, SIDE, SIDE))
    network.eval()


if __name__ == "__main__":
    print(json.dumps(globals()[sys.argv[1]](*sys.argv[2:])))
