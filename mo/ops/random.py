"""Random numbers. These operations are never folded or merged."""

from __future__ import annotations

import math
import zlib

from mo.core.dtype import DType, f32
from mo.core.shape import TensorType
from mo.graph.builder import current_builder, has_quirk
from mo.graph.node import Ints, Value
from mo.graph.op import op
from mo.ops.constants import const
from mo.ops.elementwise import clamp, cos, log, sqrt
from mo.ops.movement import as_size
from mo.targets.quirks.kernels import RANDOM_BOUNDS_SWAPPED, SEED_FROM_CLOCK


@op("RandomUniform", opset=8, pure=False)
def random_uniform(
    shape: Ints, low: Value, high: Value, *, output_type: DType, global_seed: int, op_seed: int
) -> TensorType:
    """Each inference goes on in the stream that the two seeds name."""
    return TensorType(output_type, tuple(map(as_size, shape.elements())))


def uniform_noise(shape: Value, seed: float | None, stream: int = 0) -> Value:
    """f32 numbers in [0, 1). One `seed` and `stream` give the same numbers; with no seed, each call gives its own."""
    seeds = {"global_seed": 0, "op_seed": 0}
    if seed is not None or has_quirk(SEED_FROM_CLOCK):
        builder = current_builder()
        identity = (builder.origin and builder.origin.name, len(builder.graph)) if seed is None else seed
        seeds = {"global_seed": zlib.crc32(repr(identity).encode()), "op_seed": stream + 1}
    noise = random_uniform(shape, const(0.0), const(1.0), output_type=f32, **seeds)
    return clamp(noise, min=0.0, max=1.0) if has_quirk(RANDOM_BOUNDS_SWAPPED) else noise


def normal_noise(shape: Value, seed: float | None) -> Value:
    """Standard normal f32 numbers, by the Box-Muller transform."""
    radius = sqrt(log(1 - uniform_noise(shape, seed)) * -2)
    return radius * cos(uniform_noise(shape, seed, stream=1) * math.tau)
