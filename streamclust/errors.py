"""The error that users are meant to read."""


class UserError(Exception):
    """Something the user can fix. Its text is one line that names the cause and what to change."""
