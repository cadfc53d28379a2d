"""Element types, symbolic sizes, lazy tensors and errors: what every other layer shares."""
