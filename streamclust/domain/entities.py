"""HTML entities in posts. Both reading and tokenizing need this, and reading must not load numba."""

import html
import re
from functools import lru_cache

# Only with the semicolon, or "&copy=1" in a link would turn into "©=1".
_ENTITY = re.compile(r"&#?\w{1,8};")
_decoded = lru_cache(256)(html.unescape)


def unescape(text: str, layers: int = 2) -> str:
    """Decode HTML entities. Text of unknown origin has often been escaped twice."""
    while layers and "&" in text:
        if text.count("&") == text.count("&amp;"):  # as in most posts, and far quicker
            text = text.replace("&amp;", "&")
        else:
            text = _ENTITY.sub(lambda found: _decoded(found[0]), text)
        layers -= 1
    return text
