"""A Python of its own that has Ultralytics and torchvision. It runs offline, with all analytics off."""

import hashlib
import json
import os
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

from unit_tests.devices.cache import installed, run_installer

_RELEASE = "8.4.190"
_PIP_INSTALL = ("-m", "pip", "install", "--only-binary=:all:", "--no-compile")
_NEEDS = ("torch==2.14.1", "torchvision==0.29.1", "opencv-python-headless", "onnx", "onnxruntime", "onnxslim")
_FOR_DETR = "transformers==5.27.1"
_ALSO = ("matplotlib", "packaging", "pillow", "psutil", "pyyaml", "requests", "scipy", "polars", "cloudpickle")
_SWITCHES = {"YOLO_OFFLINE": "true", "YOLO_AUTOINSTALL": "false", "YOLO_VERBOSE": "false", "OMP_NUM_THREADS": "1"}
_NO_TELEMETRY = {"OPENVINO_TELEMETRY_OPTOUT": "1", "ORT_DISABLE_TELEMETRY": "1"}


def environment():
    def install(folder):
        run_installer(sys.executable, "-m", "venv", folder)
        run_installer(folder / "bin/python", *_PIP_INSTALL, *_NEEDS, _FOR_DETR, *_ALSO)
        # --no-deps leaves out the telemetry package, and the OpenCV that needs a screen.
        packages = (f"ultralytics=={_RELEASE}", f"openvino=={version('openvino')}")
        run_installer(folder / "bin/python", *_PIP_INSTALL, "--no-deps", *packages)

    return installed(f"ultralytics-{_RELEASE}", install)


def ask(action, *arguments):
    """What this function of `worker.py` gives there."""
    return json.loads(_run("worker.py", action, *arguments).splitlines()[-1])


def small_detectors():
    """The folder of the exports of `small_models.py`. They are built again when that changes."""

    def export(folder):
        folder.mkdir()
        _run(script.name, folder)

    script = Path(__file__).with_name("small_models.py")
    environment()
    return installed(f"small-detectors-{hashlib.sha256(script.read_bytes()).hexdigest()[:8]}", export)


def _run(script, *arguments):
    folder = environment()
    (settings := folder / "settings").mkdir(exist_ok=True)
    done = subprocess.run(
        [folder / "bin/python", Path(__file__).with_name(script), *map(str, arguments)],
        env=os.environ | _SWITCHES | _NO_TELEMETRY | {"YOLO_CONFIG_DIR": str(settings)},
        capture_output=True,
        text=True,
        timeout=900,
    )
    assert done.returncode == 0, done.stderr[-3000:]
    return done.stdout
