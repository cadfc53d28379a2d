"""From the optimized graph to the files that a target reads."""
