"""The cases of the quirks, by subject. Every module here is loaded."""
