"""Each module has `models()`, which gives names with the functions that write those models."""
