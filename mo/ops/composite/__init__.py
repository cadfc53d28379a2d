"""What is built from several IR operations."""
