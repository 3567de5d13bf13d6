"""From a post to what it says, without a platform's furniture. Words are only ever taken away."""

import re

MOST_CHARACTERS = 1500  # of a text are read: a long post says what it is about in its first lines

MARKDOWN_LINK = re.compile(r"\[([^\[\]]{0,300})\]\([^()\s]{0,1000}\)")
_FOOTER_SIGN = re.compile(rf"{MARKDOWN_LINK.pattern}|\bt\.me/\S+|(?<!\w)@\w+")
WORD = re.compile(r"[^\W_]+")


def body(text: str) -> str:
    """The text without a channel's footer: the short last lines of links, such as "Subscribe"."""
    end = len(text)
    while (start := text.rfind("\n", max(end - 1000, 0), end)) > 0:
        line = text[start:end]
        rest, signs = _FOOTER_SIGN.subn("", line)
        if len(WORD.findall(rest)) > (3 if signs else 0) or len(text) - start > 1000:
            break
        end = start
    # What looks like a footer is the message itself if nothing much stands above it.
    return text[: min(end if end >= 12 else len(text), MOST_CHARACTERS)]
