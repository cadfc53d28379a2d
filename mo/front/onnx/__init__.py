"""Reading ONNX, and lowering its nodes to IR operations."""
