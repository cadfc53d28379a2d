"""A Python of its own that has Ultralytics and torchvision. It runs offline, with all analytics off."""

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
_ALSO = ("matplotlib", "packaging", "pillow", "psutil", "pyyaml", "requests", "scipy", "polars", "cloudpickle")
_SWITCHES = {"YOLO_OFFLINE": "true", "YOLO_AUTOINSTALL": "false", "YOLO_VERBOSE": "false", "OMP_NUM_THREADS": "1"}
_NO_TELEMETRY = {"OPENVINO_TELEMETRY_OPTOUT": "1", "ORT_DISABLE_TELEMETRY": "1"}


def environment():
    def install(folder):
        run_installer(sys.executable, "-m", "venv", folder)
        run_installer(folder / "bin/python", *_PIP_INSTALL, *_NEEDS, *_ALSO)
        # --no-deps leaves out the telemetry package, and the OpenCV that needs a screen.
        packages = (f"ultralytics=={_RELEASE}", f"openvino=={version('openvino')}")
        run_installer(folder / "bin/python", *_PIP_INSTALL, "--no-deps", *packages)

    return installed(f"ultralytics-{_RELEASE}", install)


def ask(action, *arguments):
    """What this function of `worker.py` gives there."""
    folder = environment()
    (settings := folder / "settings").mkdir(exist_ok=True)
    done = subprocess.run(
        [folder / "bin/python", Path(__file__).with_name("worker.py"), action, *map(str, arguments)],
        env=os.environ | _SWITCHES | _NO_TELEMETRY | {"YOLO_CONFIG_DIR": str(settings)},
        capture_output=True,
        text=True,
        timeout=900,
    )
    assert done.returncode == 0, done.stderr[-3000:]
    return json.loads(done.stdout.splitlines()[-1])
