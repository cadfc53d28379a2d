"""The extractors of the standard operators. Every module here is loaded, and holds one family."""
