"""A count with its noun, for what is written only in English."""


def amount(count: int, one: str, many: str = "") -> str:
    """`many` is the plural, if that is more than an added "s".

    >>> amount(1, "row"), amount(1200, "row"), amount(0, "story", "stories")
    ('1 row', '1,200 rows', '0 stories')
    """
    return f"{count:,} {one if count == 1 else many or one + 's'}"
