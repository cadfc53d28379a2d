"""Exact replacements for illegal nodes. Every module here is loaded.

A rule is tried only on a node that its target cannot take, so it seldom asks what the target is. It builds
from the current operations where it can, and those are legalized in turn. It may raise `UnsupportedError`
to say what stops it. A rule that names no operation is tried on all. Those of the slot "first" run in a round
of their own before the others, and those of the slot "last" are tried when no other applies.
"""
