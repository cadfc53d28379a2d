"""Compressed weights and int8 quantization, beside ovc with NNCF."""
