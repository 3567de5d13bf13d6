"""Categories, worked out by a reader from the definitions and the window alone. Nothing here is stored."""
