"""Element types, symbolic sizes, lazy tensors, options and errors: what every other layer shares."""
