"""Many tasks from one file."""
