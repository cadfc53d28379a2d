"""One conversion with its checks and reports."""
