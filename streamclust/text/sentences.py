"""A post's titles and sentences, as a reader should see them. Words are only ever taken away.

Each pattern starts with a plain character or is tried only where it can match, which halves the time.
"""

import re
from collections.abc import Iterator

from streamclust.text.cleaning import WORD, body, plain_text
from streamclust.text.negation import negates
from streamclust.text.shortening import LONGEST_SENTENCE, shortened

_TAG = re.compile(r"[#@]\w+")
_WRAP = re.compile(
    r"\n(?:(?<=[^\W\d] \n)|(?<=[^\W\d]\n)|(?<=,\n))(?=[a-zа-яё]+[ ,])"
)  # a line break in mid-sentence
_INVISIBLE = re.compile(r"[\xad\u200b-\u200f\ufe0f\ufeff]")
# Links, whole or cut off, and emoji: people use both in place of a full stop.
_LINK = re.compile(r"h(?<!\wh)(?:ttps?:\S*|(?:t{1,2}|ttps?)? ?(?:…|\.\.\.)$)")
_BARE_LINK = re.compile(r"(?:\bwww\.|(?<![\w.-])[a-z0-9.-]{1,60}\.[a-z]{2,6}/)\S*")
_EMOJI = re.compile(
    r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\u203c\u2049\u2139\u2300-\u27bf\u2b00-\u2bff"
    r"\U0001f000-\U0001faff]"
)
# A stop ends a sentence if a capital is next, and it follows no abbreviation or date, such as "am 3. Mai".
_SENTENCE_END = re.compile(
    r" (?=[A-ZА-ЯЁ«\"“#@¿¡]|['‘][A-Z])(?:(?<=[!?] )|(?<=[!?.][»\"”] )|(?<=\. )(?:(?<=[\w»\")]{4}..)"
    r"|(?<= [a-zа-я]{3}..)(?<!(?:тыс|руб|млн|обл|пос|гор|дер|ген|зам|пер|etc|gov)..)"
    r"|(?<=[^m] \d..)|(?<=[^m][ :]\d\d..)|(?<=\d{3}..)))"
)
_CHINESE_END = re.compile(r"[。！？]")
_REPOST = re.compile(r"[RrMm](?<!\w.)[Tt](?::? ?@\w+:?|(?<=^R.)\b:?)")
_CREDIT = re.compile(r"\(?\b(?:via|через|с помощью) @\w+\)?", re.I)
# Handles and tags before the first word, unless a handle is the subject of the sentence.
_OPENING = re.compile(
    r"(?:[\"“.]?@\w+\b(?!['’]s| (?:is|are|was|has) )|[^\w«\"“„'(\[#@$€£¿¡+]|#\w+:? (?=[#A-ZА-ЯЁ«\"]))+"
)
_TITLE_AND_REST = re.compile(r"(?P<title>(?:\S+ ){4,20}?\S+?)(?P<mark>: | \| )(?P<rest>.+)")
_HASH = re.compile(r"#(?<!\S#)(?=[^\W\d])")
_LOOSE_ENDS = " :;,-–—|/•>([«“~*_#@→"


def sentences(text: str) -> Iterator[str]:
    """The titles and sentences of a post, in order. One that was cut short ends at a whole word, with "…"."""
    text = _WRAP.sub(" ", plain_text(body(text)))
    for line in text.splitlines():
        for piece in _broken(line).split("\n") if line else ():
            for part in _SENTENCE_END.split(" ".join(words)) if (words := piece.split()) else ():
                has_words = part[0].isalnum() or WORD.search(_TAG.sub("", part))
                if has_words and WORD.search(sentence := _trimmed(part)):
                    yield sentence


def _broken(line: str) -> str:
    """With a line break in place of each link, emoji and mark of a repost."""
    if not (line.isascii() and line.isprintable()):
        line = _CHINESE_END.sub(lambda end: end[0] + "\n", _EMOJI.sub("\n", _INVISIBLE.sub("", line)))
    if "@" in line or line.startswith("RT"):
        line = _REPOST.sub("\n", line)
        if "ia @" in line or "IA @" in line or "ерез @" in line or "щью @" in line:
            line = _CREDIT.sub("\n", line)
    line = _LINK.sub("\n", line)
    return _BARE_LINK.sub("\n", line) if "/" in line or "www." in line else line


def _trimmed(sentence: str) -> str:
    if (opening := _OPENING.match(sentence)) and not ("#" in opening[0] and negates(opening[0])):
        sentence = sentence[opening.end() :]
    sentence = _without_tags(sentence)
    cut = sentence.endswith(("…", ".."))
    if title := (": " in sentence or " | " in sentence) and _title(sentence, cut):
        sentence, cut = title, False
    elif cut:
        whole, _, last = sentence.rstrip(".…").rpartition(" ")
        # The word before the dots may not be whole, unless the text is too short to have been cut.
        is_broken = len(whole) > 50 and last and not negates(last)
        sentence = _without_tags(whole if is_broken else f"{whole} {last}".strip())
    if "#" in sentence:
        sentence = _HASH.sub("", sentence)
    sentence = sentence + "…" if cut else sentence.removesuffix(".")
    return shortened(sentence) if len(sentence) > LONGEST_SENTENCE else sentence


def _title(sentence: str, cut: bool) -> str | None:
    """Feeds post "Title: the start of the text…", "Title: Title" and "Title | Site"."""
    if not (feed := _TITLE_AND_REST.fullmatch(sentence)):
        return None
    title, mark, rest = feed.groups()
    is_extra = cut or (mark == " | " and rest.count(" ") < 4)
    return title if rest == title or (is_extra and not negates(rest[:30])) else None


def _without_tags(sentence: str) -> str:
    """Drop closing hashtags and handles, but for one after a short word, or a name as in "hits #Chile"."""
    while True:
        sentence = sentence.rstrip(_LOOSE_ENDS)
        rest, _, last = sentence.rpartition(" ")
        if not (rest and last.startswith(("#", "@"))):
            return sentence
        before = rest.rpartition(" ")[2]
        is_part = before.isalpha() and before.islower() and (len(before) <= 3 or last[1:].istitle())
        if is_part or negates(last):
            return sentence
        sentence = rest
