"""Lossy conversion that learns from data. It drives the pipeline from above, and runs models in a child process."""
