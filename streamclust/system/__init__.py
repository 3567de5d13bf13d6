"""What the program needs of its machine: files, threads, child processes and optional libraries."""
