"""What the program needs of its machine: a data folder, child processes and optional libraries."""
