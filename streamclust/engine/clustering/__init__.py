"""The index of stories, and how a text finds its story in it."""
