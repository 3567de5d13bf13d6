"""The text of a piece of HTML."""

import re

from streamclust.entities import unescape

# Each part ends at the end of the text at the latest, so none is searched for twice.
_UNSEEN = re.compile(r"<!--.*?(?:-->|\Z)|<(script|style)\b.*?(?:</\1\s*>|\Z)", re.DOTALL | re.IGNORECASE)
_BREAK = re.compile(
    r"<(?:br|hr|/?(?:p|div|li|tr|h[1-6]|blockquote|pre|figcaption))\b[^<>]*>", flags=re.IGNORECASE
)
_CELL_END = re.compile(r"</t[dh]>", re.IGNORECASE)
_TAG = re.compile(r"<[/!?]?[a-zA-Z][^<>]*>")


def plain_text(html: str) -> str:
    """A line for each paragraph, without tags, scripts or entities."""
    if "<" in html:
        html = _TAG.sub("", _CELL_END.sub(" ", _BREAK.sub("\n", _UNSEEN.sub("", html))))
    lines = (" ".join(line.split()) for line in unescape(html, layers=1).splitlines())
    return "\n".join(filter(None, lines))
