"""Real ONNX models with valid inputs, kept in `$MO_CACHE/zoo` (default `~/.cache/mo/zoo`)."""
