"""A seeded mutation fuzzer for everything that reads files and stored bytes."""
