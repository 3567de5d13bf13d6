"""From a post to the titles and sentences in it that could be a headline. Words are only ever taken away."""

import re
import textwrap

from streamclust.text.analyzer import MOST_CHARACTERS
from streamclust.text.tokens import unescape

LONGEST = 160  # characters

_LINK = r"(?:https?:|www\.|\b[a-z0-9.-]+\.[a-z]{2,}/)\S*"


def sentences(text: str) -> list[str]:
    text = re.sub(_LINK, "\n", unescape(text[:MOST_CHARACTERS]))
    text = re.sub(r"^(?:\W*RT\b)?(?:\s*@\w+:?)*", "", text)
    return [textwrap.shorten(line, LONGEST, placeholder="…") for line in text.splitlines() if line.strip()]
