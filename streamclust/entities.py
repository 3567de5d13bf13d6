"""HTML entities in posts. Both reading and tokenizing need this, and reading must not load numba."""

import html
import re

# Only with the semicolon, or "&copy=1" in a link would turn into "©=1".
_ENTITY = re.compile(r"&#?\w{1,8};")


def unescape(text: str, layers: int = 2) -> str:
    """Decode HTML entities. Text of unknown origin has often been escaped twice."""
    while layers and "&" in text:
        text, layers = _ENTITY.sub(lambda found: html.unescape(found[0]), text), layers - 1
    return text
