"""Variables that last from one inference to the next."""
