"""What runtimes and devices cannot do with an operation that they have."""

from mo.back.legalize.limits import gpu, myriad, npu, runtimes

SUBJECTS = (gpu, myriad, npu, runtimes)
