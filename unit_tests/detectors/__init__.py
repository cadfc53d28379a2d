"""Checks with real detectors and the real Ultralytics, which `make test-detectors` runs."""
