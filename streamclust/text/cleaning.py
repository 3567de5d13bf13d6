"""A post's plain text, without markup or a channel's footer. Words are only ever removed, never changed."""

import re

from streamclust.domain.entities import unescape
from streamclust.domain.quoting import subject

MOST_CHARACTERS = 1500  # only this many are read, since a long post states its subject at the start

MARKDOWN_LINK = re.compile(
    r"\[([^\[\]]{0,300}(?:\[[^\[\]]{0,300}\][^\[\]]{0,300})?)\]"
    r"\(([^()\s]{0,2000}(?:\([^()\s]{0,300}\)[^()\s]{0,300})?)(?: \"[^\"\n]{0,300}\")?\)"
)
_FOOTER_SIGN = re.compile(rf"{MARKDOWN_LINK.pattern}|\bt\.me/\S+|(?<!\w)@\w+")
WORD = re.compile(r"[^\W_]+")
_has_four_words = re.compile(r"[\W_]*(?:[^\W_]+[\W_]+){3}[^\W_]").match

_EMPHASIS = re.compile(r"\*\*\**|___*|~~|\|\||`(?!(?<=\w`)\w)|#(?<![^\n]#)#{0,5} |!(?<!\w!)(?=\[)")
_SLANTED = re.compile(r"([*_])(?<![\w*@#/=].)([^\W_](?:[^*_\n]{0,300}[^\s*_])?)\1(?![\w*])")

_BLOCK = re.compile(
    "article|aside|blockquote|body|br|center|d[dlt]|details|div|figcaption|figure|footer|h[1-6r]|head|header"
    "|html|li|main|nav|[ou]l|p|pre|section|summary|table|tbody|t[dhr]|thead|title"
)
_INLINE = re.compile("[abiqsu]|code|del|em|font|img|ins|mark|small|span|strike|strong|su[bp]|wbr")
_UNSHOWN = re.compile(
    r"<(?:(script|style)\b(?:(?!<\1).)*?</\1>|!--(?:(?!<!--).)*?-->|!doctype[^<>]*>|\?xml[^<>]*>)",
    re.I | re.S,
)
# The end of the text may cut a tag off inside an attribute.
_TAG = re.compile(
    r"<(?P<end>/)?(?P<name>[a-z][a-z0-9:-]{0,30})"
    r"(?:\s*/?>|(?P<attributes>\s[\w\s-]{0,100}=(?:\"[^\"<]*\"|[^<>\"])*)(?:>|(?<==)\"[^\"<>]*\Z))",
    re.I,
)
_ANY_TAG = re.compile(r"<[/!?]?[a-zA-Z][^<>]*>")
_HREF = re.compile(r"\bhref\s*=\s*[\"']?([^\s\"']+)", re.I)


def plain_text(text: str, addresses: list[str] | None = None) -> str:
    """Markdown and HTML as a reader sees them. The addresses behind links are appended to `addresses`.

    >>> plain_text('**Ferry** [aground](https://example.org) &amp; <a href="/tug">tug</a><br>sent')
    'Ferry aground & tug\\nsent'
    """

    def label(link: re.Match[str]) -> str:
        found.append(link[2])
        return MARKDOWN_LINK.sub(r"\1", link[1]) if "](" in link[1] else link[1]

    found = [] if addresses is None else addresses
    text = unescape(text)
    if "<" in text:
        found += _HREF.findall(text)
        text = _without_html(text)
    text = _EMPHASIS.sub("", text)
    if "](" in text:
        text = MARKDOWN_LINK.sub(label, text)
    return _SLANTED.sub(r"\2", text) if "*" in text or "_" in text else text


def html_text(html: str) -> str:
    """For what is surely HTML, as in a feed: a line for each paragraph, and no tag of any name.

    >>> html_text("<p>Ferry <video controls>  aground</p><p>&lt;sigh&gt; **</p>")
    'Ferry aground\\n<sigh> **'
    """
    if "<" in html:
        html = _ANY_TAG.sub("", _without_html(html))
    lines = (" ".join(line.split()) for line in unescape(html, layers=1).splitlines())
    return "\n".join(filter(None, lines))


def _without_html(text: str) -> str:
    def shown(tag: re.Match[str]) -> str:
        name = tag["name"].lower()
        if _BLOCK.fullmatch(name):
            return "\n"
        # People put words in angle brackets too, as in <sigh>.
        is_markup = _INLINE.fullmatch(name) or tag["end"] or tag["attributes"] or f"</{name}>" in ends
        return "" if is_markup else tag[0]

    ends = set(re.findall(r"</[^<>]{1,31}>", text.lower()))
    return _TAG.sub(shown, _UNSHOWN.sub("", text))


def body(text: str) -> str:
    """The text's start, without a channel's footer: the short last lines of links, like "Subscribe"."""
    text = subject(text)
    if len(text) > MOST_CHARACTERS and "<" in text:
        text = _without_html(text)  # or tags could use up all that is read
    end = len(text)
    while (start := text.rfind("\n", max(end - 1000, 0), end)) > 0:
        line = text[start:end]
        has_signs = "](" in line or "@" in line or "t.me/" in line
        rest, signs = _FOOTER_SIGN.subn("", line) if has_signs else (line, 0)
        if (_has_four_words if signs else WORD.search)(rest) or len(text) - start > 1000:
            break
        end = start
    # What looks like a footer is the message itself if nothing much stands above it.
    return text[: min(end if end >= 12 else len(text), MOST_CHARACTERS)]
