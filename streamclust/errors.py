"""The error that users are meant to read."""


class UserError(Exception):
    """Something the user can fix. Its text is one line that names the cause and what to change.

    The page never shows that text. It has its own words for each `code`, and fills them with the `values`.
    """

    def __init__(self, text: str = "", code: str | None = None, **values: object) -> None:
        super().__init__(text)
        self.code, self.values = code, values

    def reworded(self, text: str) -> "UserError":
        """A copy with a new text. The code and values stay, so the page shows the same words."""
        return UserError(text, self.code, **self.values)
