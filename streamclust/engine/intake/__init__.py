"""Taking in: which message is which, when it was, and how long it stays."""
