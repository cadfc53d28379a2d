"""Real OpenVINO runtimes and device compilers for tests, with no such hardware.

    with open_or_skip(cpu, "2021.4") as runtime:
        outputs = runtime.run(xml, {"x": x})
        assert not isinstance(outputs, Failure), outputs

    cpu(runtime)    Runner    one of RELEASES, where "current" is this environment's; computes in f32
    cpu(runtime, "bf16")      the same in bf16, which is emulated where the processor lacks it
    cpu(runtime, isa="AMX")   on one of PROCESSORS, which are emulated on a processor with AVX-512 and VNNI
    gpu(precision)  Runner    the GPU plugin on an emulated OpenCL device, in "f32" or "f16"
    myriad()        Compiler  Myriad X, from IR v10; each compile waits 5 s under a machine-wide lock
    npu(platform)   Compiler  NPU "3720", "4000" (default) or "5010", under Wine

`Runner.run(xml, feeds, seconds=300)` gives the outputs by tensor name, and
`Compiler.compile(xml, seconds=900)` the blob's size in bytes. Either may instead give a `Failure`, with
its `stage` (read, compile, infer), `cause` (error, crash, timeout) and `message`. A device keeps one
child process and replaces it after a crash or a timeout, so open it once for many models, and use it
from one thread at a time.

Types and shapes come back as the runtime reports them. Every runtime shows the i64 outputs of an IR v10
as i32, and its f16 and boolean ones as f32. 2021.4 names inputs and outputs after their layers and
converts feeds to its own types; later releases need feeds of exactly the input's type.

Opening a device installs its toolchain under `$MO_CACHE` (default `~/.cache/mo`), or raises
`Unavailable`, which `open_or_skip` turns into a skipped test. System packages are installed only as
root. Test files here are named `check_*.py`, so that pytest runs them only when given their paths;
`check_toolchains.py` installs every toolchain and tries it.
"""

from .cache import Unavailable
from .child import Failure
from .skipping import open_or_skip
from .targets import GPU_TOLERANCE, Compiler, Runner, cpu, gpu, myriad, npu
from .toolchains import OLD_RUNTIMES, PROCESSORS, RELEASES

__all__ = [
    "GPU_TOLERANCE",
    "OLD_RUNTIMES",
    "PROCESSORS",
    "RELEASES",
    "Compiler",
    "Failure",
    "Runner",
    "Unavailable",
    "cpu",
    "gpu",
    "myriad",
    "npu",
    "open_or_skip",
]
