"""What the program needs of its machine: files, logs, threads, child processes and optional libraries."""
