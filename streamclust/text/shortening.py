"""A long sentence made short enough for a headline, with its sense kept."""

import re

from streamclust.text.negation import NEGATIONS, words_of

LONGEST_SENTENCE = 140  # characters, unless more are needed to keep its sense
FURTHEST_TURN = 2 * LONGEST_SENTENCE
_SHORTEST_START = 55  # less would hardly say what happened

_CLAUSE_END = re.compile(r"[.,;:]? [—–-] |[.,;:] | (?=\()|[，；：]")
# After one of these words, a sentence may take back what it has said.
_TURNS = NEGATIONS | {"but", "however", "if", "unless", "но", "однако", "если"}
_PAIRS = (("«", "»"), ("(", ")"), ("“", "”"))


def shortened(sentence: str) -> str:
    """Its first clauses, with "…". It runs on to the end of any clause that negates or qualifies them."""
    start = _start(sentence)
    if _turns(sentence[len(start) : FURTHEST_TURN]):
        ends = (end.start() for end in _CLAUSE_END.finditer(sentence, len(start) + 1, FURTHEST_TURN))
        end = next((end for end in ends if not _turns(sentence[end:FURTHEST_TURN])), FURTHEST_TURN + 40)
        start = _whole_words(sentence, end)
    return start if start == sentence else start.rstrip(".…") + "…"


def _start(sentence: str) -> str:
    """Up to the last stop or dash, or else comma, that leaves no quotation or bracket open."""
    ends = _CLAUSE_END.finditer(sentence, _SHORTEST_START, LONGEST_SENTENCE + 1)
    starts = sorted([(end[0] != ", ", sentence[: end.start()]) for end in ends], reverse=True)
    closed = next((start for _, start in starts if _is_closed(start)), None)
    return closed or _whole_words(sentence, LONGEST_SENTENCE - 1)


def _turns(text: str) -> bool:
    return not _TURNS.isdisjoint(words_of(text))


def _whole_words(text: str, most: int) -> str:
    """Cut at a word, and leave no preposition at the end. A script without spaces is cut anywhere."""
    if len(text) <= most or not text[most].isalnum():
        return text[:most]
    words = text[:most].split(" ")[:-1] or [text[:most]]
    while len(words) > 1 and len(words[-1]) <= 3 and words[-1].islower() and words[-1] not in _TURNS:
        words.pop()
    return " ".join(words).rstrip(" ,;:—–-")


def _is_closed(text: str) -> bool:
    return not text.count('"') % 2 and all(text.count(left) <= text.count(right) for left, right in _PAIRS)
