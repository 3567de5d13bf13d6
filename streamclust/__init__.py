"""Live headlines from a stream of posts."""
