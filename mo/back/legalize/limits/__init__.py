"""What runtimes and devices cannot do with an operation that they have. Every module here is loaded."""
