"""From a source model to the IR graph."""
