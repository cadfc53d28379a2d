"""The typed graph of IR operations, and the builder that adds to it."""
