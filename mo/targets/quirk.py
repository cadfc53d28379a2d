"""A quirk is a fault of a release or a device: unlike what ONNX or IR means, a fact that expires."""

from __future__ import annotations

from typing import NamedTuple

from mo.targets.target import Target


class Quirk(NamedTuple):
    """`fault` completes "The runtime ...". `seen` has the first and the last release that showed it."""

    name: str
    fault: str
    seen: tuple[str, str]
    device: str = "CPU"
    isa: str = ""  # what the processor must have or lack, in words
    evidence: str = ""  # in place of a test, for a fault that needs other hardware or shows only by chance
    cpu_only: bool = False  # the workaround would harm other devices

    def affects(self, target: Target) -> bool:
        """IR for a release also runs on later ones, and IR for any device may fall back on the CPU."""
        falls_back = self.device == "CPU" and not self.cpu_only
        return target.runtime <= self.seen[1] and (falls_back or self.device == target.device)
