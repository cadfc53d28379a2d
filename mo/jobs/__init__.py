"""One conversion with its checks and reports, and many of them from a file."""
