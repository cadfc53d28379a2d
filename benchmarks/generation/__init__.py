"""Text generation with a stateful IR, beside onnxruntime, and ovc with NNCF."""
