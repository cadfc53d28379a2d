"""The extractors of the standard operators. Each module holds one family; those named `_*` hold shared helpers."""
