"""From a file's bytes to its messages, oldest first."""
