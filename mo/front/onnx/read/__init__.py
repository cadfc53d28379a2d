"""From a file to a parsed model whose weights are still unread."""
