"""Optimizations of the IR graph that hold for every target."""
