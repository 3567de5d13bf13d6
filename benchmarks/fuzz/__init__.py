"""A seeded mutation fuzzer for everything that reads files and stored bytes."""

import os

# The cases run in forked children, where OpenMP would wait for ever for the parent's threads.
os.environ["OMP_NUM_THREADS"] = "1"
