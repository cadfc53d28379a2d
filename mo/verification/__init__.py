"""Checks that IR computes what its ONNX model does, and finds the node where it stops doing so."""
