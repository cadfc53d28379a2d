"""Resampling of images, and detection."""
