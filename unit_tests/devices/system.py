"""What the toolchains need from the machine: Debian packages and old Pythons."""

import os
import platform
import shutil
import subprocess
from ctypes.util import find_library
from pathlib import Path

from .cache import Unavailable, installed, locked, run_installer

# Old OpenVINO wheels link to libpython, which a static build of Python lacks.
_SUITABILITY_CHECK = "import ensurepip, sysconfig; assert sysconfig.get_config_var('Py_ENABLE_SHARED')"


def require_linux_x86() -> None:
    if (platform.system(), platform.machine()) != ("Linux", "x86_64"):
        raise Unavailable("this toolchain needs Linux on x86-64")


def require_program(name: str, *packages: str) -> None:
    if not shutil.which(name):
        _install_packages(*packages)


def require_library(name: str, *packages: str) -> None:
    if not find_library(name):
        _install_packages(*packages)


def _install_packages(*packages: str) -> None:
    if os.geteuid() != 0:
        raise Unavailable(f"system packages are missing; on Debian: sudo apt-get install {' '.join(packages)}")
    with locked("apt"):
        run_installer("apt-get", "update")
        install = ("apt-get", "install", "--yes", "--no-install-recommends", *packages)
        run_installer(*install, env={"DEBIAN_FRONTEND": "noninteractive"})


def create_conda_environment(folder: Path, *arguments: str) -> None:
    channel = ("--override-channels", "--channel", "conda-forge")
    run_installer("micromamba", "create", "--yes", "--prefix", folder, *channel, *arguments)


def find_python(version: str) -> Path:
    """Python `version`, such as "3.9": from PATH, from pyenv, or else installed with micromamba."""
    program = f"python{version}"
    pyenv = Path(os.environ.get("PYENV_ROOT") or "~/.pyenv").expanduser()
    for path in filter(None, [shutil.which(program), *sorted(pyenv.glob(f"versions/*/bin/{program}"))]):
        if subprocess.run([path, "-c", _SUITABILITY_CHECK], capture_output=True).returncode == 0:
            return Path(path)
    if not shutil.which("micromamba"):
        raise Unavailable(f"needs {program} with a shared libpython (on PATH or in pyenv), or micromamba")
    folder = installed(program, lambda folder: create_conda_environment(folder, f"python={version}"))
    return folder / "bin" / program
