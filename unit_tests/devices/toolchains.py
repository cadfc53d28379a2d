"""The recipe for each toolchain: what to install, and how to start a Python that has it."""

import sys
import zlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from mo.targets.target import RUNTIMES

from .cache import Unavailable, installed, run_installer
from .system import create_conda_environment, find_python, require_library, require_linux_x86, require_program

# Runtime: the versions of Python, openvino and numpy.
_OLD_RELEASES = {
    "2021.4": ("3.9", "2021.4.2", "1.19.5"),
    "2022.3": ("3.9", "2022.3.2", "1.23.5"),
    "2023.3": ("3.11", "2023.3.0", "1.26.4"),
    "2024.6": ("3.11", "2024.6.0", "1.26.4"),
    "2025.0": ("3.11", "2025.0.0", "1.26.4"),
    "2025.1": ("3.11", "2025.1.0", "1.26.4"),
    "2025.2": ("3.11", "2025.2.0", "1.26.4"),
    "2025.3": ("3.11", "2025.3.0", "1.26.4"),
    "2025.4": ("3.11", "2025.4.1", "1.26.4"),
    "2026.0": ("3.11", "2026.0.0", "1.26.4"),
    "2026.1": ("3.11", "2026.1.0", "1.26.4"),
    "2026.2": ("3.11", "2026.2.1", "1.26.4"),
    "2026.3": ("3.11", "2026.3.1", "1.26.4"),
    "2026.4": ("3.11", "2026.4.1", "1.26.4"),
}
RELEASES = (*_OLD_RELEASES, "current")
OLD_RUNTIMES = tuple(release for release in _OLD_RELEASES if release in RUNTIMES)  # those with a target of their own
# Each with the flag of /proc/cpuinfo that the later ones lack.
PROCESSORS = {
    "AMX": "amx_bf16",  # Xeons from Sapphire Rapids on
    "AVX512_BF16": "avx512_bf16",  # Zen 4, Cooper Lake
    "AVX512": "avx512_vnni",  # Ice Lake
    "AVX_VNNI": "avx_vnni",  # Alder Lake
    "AVX2": "avx2",
    "SSE4": "sse4_2",
}
_CAPS = {"AVX2": "AVX2", "SSE4": "SSE41"}
_OPENCL_RELEASE = "2026.2.1"
_NPU_RELEASE = "2026.5.1"
_PIP_INSTALL = ("-m", "pip", "install", "--only-binary=:all:", "--no-compile")


@dataclass(frozen=True)
class Toolchain:
    """The command that starts a Python with OpenVINO in it, and the variables that it needs."""

    python: tuple[str | Path, ...]
    env: Mapping[str, str] = field(default_factory=dict)
    path_of: Callable[[Path], str] = str


def cpu_runtime(runtime: str) -> Toolchain:
    if runtime == "current":
        return Toolchain((sys.executable,))
    python, openvino, numpy = _OLD_RELEASES[runtime]
    require_linux_x86()

    def install(folder: Path) -> None:
        run_installer(find_python(python), "-m", "venv", folder)
        packages = (f"openvino=={openvino}", f"numpy=={numpy}", "packaging")
        # --no-deps leaves out the telemetry package.
        run_installer(folder / "bin/python", *_PIP_INSTALL, "--no-deps", *packages)

    interpreter = installed(f"openvino-{openvino}", install) / "bin/python"
    libpython_folder = interpreter.resolve().parents[1] / "lib"
    return Toolchain((interpreter,), {"LD_LIBRARY_PATH": str(libpython_folder)})


def with_bf16(toolchain: Toolchain) -> Toolchain:
    """A CPU runtime from 2024.6 on, for a processor that has AVX2. With AVX-512, the plugin emulates bf16 itself."""
    require_linux_x86()
    if "avx512f" in processor_flags():
        return toolchain
    return replace(toolchain, env={**toolchain.env, "LD_PRELOAD": str(_preloadable("bf16_on_avx2", "-mf16c"))})


def on_processor(toolchain: Toolchain, processor: str) -> Toolchain:
    """A CPU runtime that picks the kernels of one of `PROCESSORS`."""
    require_linux_x86()
    assert processor in PROCESSORS
    flags = processor_flags()
    if processor == next((name for name, flag in PROCESSORS.items() if flag in flags), None):
        return toolchain
    if not (lacking := {"avx512_vnni", "cpuid_fault"} - flags):
        library = _preloadable("other_processors", "-mf16c")
        return replace(toolchain, env={**toolchain.env, "LD_PRELOAD": str(library), "PROCESSOR": processor})
    if processor in _CAPS and PROCESSORS[processor] in flags:  # a cap misses some of the plugin's own choices
        return replace(toolchain, env={**toolchain.env, "ONEDNN_MAX_CPU_ISA": _CAPS[processor]})
    raise Unavailable(f"{processor} cannot be emulated on a processor without {' and '.join(sorted(lacking))}")


def processor_flags() -> set[str]:
    return set(Path("/proc/cpuinfo").read_text().split())


def _preloadable(name: str, *flags: str) -> Path:
    """The library that is built from the C file of this name."""
    source = Path(__file__).with_name(f"{name}.c")

    def build(folder: Path) -> None:
        require_program("gcc", "gcc", "libc6-dev")
        folder.mkdir()
        run_installer("gcc", "-shared", "-fPIC", "-O1", *flags, "-o", folder / f"{name}.so", source, "-ldl")

    version = zlib.crc32(source.read_bytes() + source.with_name("instructions.h").read_bytes())
    return installed(f"{name}-{version:08x}", build) / f"{name}.so"


def myriad_compiler() -> Toolchain:
    """2021.4 is the last release whose Linux wheel has the MYRIAD plugin."""
    toolchain = cpu_runtime("2021.4")
    require_library("usb-1.0", "libusb-1.0-0")
    return toolchain


def emulated_gpu() -> Toolchain:
    """This environment's OpenVINO, on Intel's OpenCL runtime for CPUs posing as a GPU."""
    require_linux_x86()
    require_library("OpenCL", "ocl-icd-libopencl1")
    folder = installed(f"opencl-{_OPENCL_RELEASE}", _install_opencl)
    # The OpenCL runtime's TBB must load before the copy in the OpenVINO wheel.
    preloaded = (_preloadable("cl_as_gpu"), folder / "lib/libtbb.so.12", folder / "lib/libtbbmalloc.so.2")
    env = {
        "OCL_ICD_VENDORS": str(folder / "vendors"),
        "LD_LIBRARY_PATH": str(folder / "lib"),
        "LD_PRELOAD": ":".join(map(str, preloaded)),
    }
    return Toolchain((sys.executable,), env)


def _install_opencl(folder: Path) -> None:
    pip = (sys.executable, *_PIP_INSTALL, "--ignore-installed", "--prefix", folder)
    run_installer(*pip, f"intel-opencl-rt=={_OPENCL_RELEASE}")
    run_installer(*pip, "--no-deps", f"intel-cmplr-lib-rt=={_OPENCL_RELEASE}")
    # Only the system's loader is to be used.
    for loader in folder.glob("lib/libOpenCL.so*"):
        loader.unlink()
    (folder / "vendors").mkdir()
    (folder / "vendors/cpu.icd").write_text(f"{folder}/lib/libintelocl.so\n")


def npu_compiler() -> Toolchain:
    """The Windows wheel under Wine, because the Linux wheel lacks the NPU compiler."""
    require_linux_x86()
    require_program("wine", "wine", "wine64")
    folder = installed(f"npu-{_NPU_RELEASE}", _install_windows_openvino)
    return Toolchain(("wine", folder / "python/python.exe"), _wine_env(folder), _windows_path)


def _install_windows_openvino(folder: Path) -> None:
    create_conda_environment(folder / "python", "--platform", "win-64", "python=3.11")
    windows = ("--platform", "win_amd64", "--python-version", "3.11")
    target = ("--target", folder / "python/Lib/site-packages")
    packages = (f"openvino=={_NPU_RELEASE}", "numpy==1.26.4")
    run_installer(sys.executable, *_PIP_INSTALL, *windows, *target, "--no-deps", *packages)
    run_installer("wine", "winecfg", "-v", "win10", env=_wine_env(folder))


def _wine_env(folder: Path) -> dict[str, str]:
    # The debugger would hold a crashed process, and the other two offer downloads.
    disabled = "winedbg.exe,mscoree,mshtml=d"
    return {"WINEPREFIX": str(folder / "wine"), "WINEDEBUG": "-all", "WINEDLLOVERRIDES": disabled}


def _windows_path(path: Path) -> str:
    return "Z:" + str(path).replace("/", "\\")
