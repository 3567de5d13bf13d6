"""The `cluster` command's work, which needs no server."""
