"""The formulas, by subject. Each is spelled as the runtime, or mo, expects it."""

from unit_tests.lookalikes.formulas import images, memory, movement, quantized, recurrences, rotations, transformers

__all__ = ["images", "memory", "movement", "quantized", "recurrences", "rotations", "transformers"]
