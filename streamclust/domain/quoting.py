"""A post that quotes another. Its text holds both, marked so that anyone can see whose words are whose."""

import re

MOST_QUOTED = 4000  # characters

_MARK = "↳"
_QUOTE = re.compile(rf"(?:\A|\n\n){_MARK}[^\n]{{0,300}}\n“")
_LINK = re.compile(r"https?://\S+")
_ENOUGH = 10  # a quote with fewer letters cannot say what it is about


def cut_short(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def with_quote(comment: str, author: str | None, quoted: str) -> str:
    """
    >>> print(with_quote("Not again", "@port", "Ferry runs aground"))
    Not again
    <BLANKLINE>
    ↳ @port:
    “Ferry runs aground”
    """
    quoted = cut_short(quoted, MOST_QUOTED)
    credit = f"{_MARK} {' '.join(author.split())}:" if author else _MARK
    return f"{comment.strip()}\n\n{credit}\n“{quoted.strip()}”".lstrip()


def split_quote(text: str) -> tuple[str, str]:
    """The author's own words, and the quoted text, which is "" for a post that quotes nothing."""
    if text.endswith("”") and (found := _QUOTE.search(text)):
        return text[: found.start()], text[found.end() : -1]
    return text, ""


def own_words(text: str) -> str:
    """The text that decides a post's tone: the comment, or the quote if the comment is only a link."""
    comment, quoted = split_quote(text)
    return comment if not quoted or _LINK.sub("", comment).strip() else quoted


def subject(text: str) -> str:
    """The text that decides a post's story: the quote, with the comment too if the quote says too little."""
    comment, quoted = split_quote(text)
    if not quoted:
        return text
    return quoted if sum(map(str.isalpha, _LINK.sub("", quoted))) >= _ENOUGH else f"{comment}\n{quoted}"
