"""Extractors of the ONNX operators outside the standard domain."""
