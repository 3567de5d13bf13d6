"""A post that quotes another. Its text holds both, marked so that anyone can see whose words are whose."""

import re

MOST_QUOTED = 4000  # characters

_MARK = "↳"
_QUOTE = re.compile(rf"(?:\A|\n\n){_MARK}[^\n]{{0,300}}\n“")
_LINK = re.compile(r"https?://\S+")
_ENOUGH = 10  # letters that can say what a quoted post is about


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
    """The author's own words, and those quoted, which for most posts are ""."""
    if text.endswith("”") and (found := _QUOTE.search(text)):
        return text[: found.start()], text[found.end() : -1]
    return text, ""


def own_words(text: str) -> str:
    """What decides a post's tone: its author's comment, or what it quotes if that is no more than a link."""
    comment, quoted = split_quote(text)
    return comment if not quoted or _LINK.sub("", comment).strip() else quoted


def subject(text: str) -> str:
    """What decides a post's story: what it quotes, unless that is little more than a link or a picture."""
    comment, quoted = split_quote(text)
    if not quoted:
        return text
    return quoted if sum(map(str.isalpha, _LINK.sub("", quoted))) >= _ENOUGH else f"{comment}\n{quoted}"
