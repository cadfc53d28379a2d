"""Seeded random ONNX graphs: ordinary operators, the idioms that rewrites look for, and near misses of those."""
