"""Faults of loops."""

from mo.targets.quirk import Quirk

LOOP_WITHOUT_ITERATIONS = Quirk(
    "loop-without-iterations", "leaves stale data in the outputs of a Loop that does not run", ("2022.3", "2026.5")
)
