"""The things that every part speaks of, such as messages, stories and alerts. Nothing here does I/O."""
