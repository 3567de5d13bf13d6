"""A post's titles and sentences, as a reader should see them. Words are only ever taken away."""

import re
import textwrap
from collections.abc import Iterator

from streamclust.entities import unescape
from streamclust.text.cleaning import MARKDOWN_LINK, WORD, body

LONGEST_SENTENCE = 180  # characters

_TAG = re.compile(r"[#@]\w+")
_EMPHASIS = re.compile(
    r"\*\*+|__+|~~|\|\||`+|^#{1,6} |</?[a-z]{1,6}/?>|[\xad\u200b-\u200f\ufe0f\ufeff]", re.M
)
# Links, whole or cut off, and emoji: people use both in place of a full stop.
_BREAK = re.compile(
    r"(?:\bhttps?:|\bwww\.|(?<![\w.-])[a-z0-9.-]{1,60}\.[a-z]{2,6}/)\S*|\bh(?:t{1,2}|ttps?)? ?(?:…|\.\.\.)$"
    r"|[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\u203c\u2049\u2139\u2300-\u27bf\u2b00-\u2bff"
    r"\U0001f000-\U0001faff]+"
)
# A stop ends a sentence if it follows a word too long to be an abbreviation and a capital comes next.
_SENTENCE_END = re.compile(
    r"(?:(?<=[\w»\")]{4}\.)|(?<=[!?])|(?<=[!?.][»\"”])) +(?=[A-ZА-ЯЁ«\"“#@])|(?<=[。！？])"
)
_REPOST = re.compile(r"\b[RM]T:? ?@\w+:?|^RT\b:?|\(?\b(?:via|через|с помощью) @\w+\)?", re.I)
# Handles and tags before the first word, unless a handle is the subject of the sentence.
_OPENING = re.compile(
    r"^(?:[\"“.]?@\w+\b(?!['’]s| (?:is|are|was|has) )|[^\w«\"“„'(\[#@$€£¿¡+]|#\w+:? (?=[#A-ZА-ЯЁ«\"]))+"
)
_TITLE_AND_REST = re.compile(r"(?P<title>(?:\S+ ){4,20}?\S+?)(?P<mark>: | \| )(?P<rest>.+)")
_LOOSE_ENDS = " :;,-–—|/•>([«“~*_#@→"


def sentences(text: str) -> Iterator[str]:
    """The titles and sentences of a post, in order. One that was cut short ends at a whole word, with "…"."""
    text = _EMPHASIS.sub("", MARKDOWN_LINK.sub(r"\1", unescape(body(text))))
    for line in _BREAK.sub("\n", _REPOST.sub("\n", text)).splitlines():
        for part in _SENTENCE_END.split(" ".join(line.split())):
            if WORD.search(_TAG.sub("", part)) and WORD.search(sentence := _trimmed(part)):
                yield sentence


def _trimmed(sentence: str) -> str:
    sentence = _without_tags(_OPENING.sub("", sentence))
    cut = sentence.endswith(("…", ".."))
    # Feeds post "Title: the start of the text…", "Title: Title" and "Title | Site".
    feed = _TITLE_AND_REST.fullmatch(sentence)
    if feed and (
        cut or feed["rest"] == feed["title"] or (feed["mark"] == " | " and feed["rest"].count(" ") < 4)
    ):
        sentence, cut = feed["title"], False
    elif cut:
        whole, _, last = sentence.rstrip(".…").rpartition(" ")
        # The word before the dots may not be whole, unless the text is too short to have been cut.
        sentence = _without_tags(whole if len(whole) > 50 and last else f"{whole} {last}".strip())
    sentence = re.sub(r"(?<!\S)#(?=[^\W\d])", "", sentence)
    if len(sentence) > LONGEST_SENTENCE:
        shortened = textwrap.shorten(sentence, LONGEST_SENTENCE, placeholder="", break_on_hyphens=False)
        sentence, cut = (shortened or sentence[:LONGEST_SENTENCE]).rstrip(_LOOSE_ENDS), True
    return sentence + "…" if cut else sentence.removesuffix(".")


def _without_tags(sentence: str) -> str:
    """Drop closing hashtags and handles. After a short word, as in "floods in #Alberta", one belongs."""
    words = sentence.rstrip(_LOOSE_ENDS).split(" ")
    while len(words) > 1 and (words[-1].startswith(("#", "@")) or not words[-1].strip(_LOOSE_ENDS)):
        if len(words[-1]) > 1 and words[-2].isalpha() and words[-2].islower() and len(words[-2]) <= 3:
            break
        words.pop()
    return " ".join(words).rstrip(_LOOSE_ENDS)
