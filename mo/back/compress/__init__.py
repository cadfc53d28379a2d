"""Stores weights in fewer bits."""
