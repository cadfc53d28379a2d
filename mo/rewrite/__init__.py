"""Local rewrites of the IR graph, and the worklist that applies them."""
