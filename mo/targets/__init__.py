"""Runtimes, devices and their quirks."""
