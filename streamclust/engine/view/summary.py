"""A story's headline and keywords, drawn from a sample of its texts."""

import math
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from streamclust.engine.facts.marks import Marks, marks_of
from streamclust.engine.facts.story_log import Summary
from streamclust.engine.facts.window import UNIT, Window
from streamclust.engine.view.junk import judge
from streamclust.engine.view.term_profile import profile_terms
from streamclust.text.analyzer import Features
from streamclust.text.cleaning import LONGEST_SENTENCE, sentences

CONTENDERS = 6  # texts whose sentences compete for the headline
SENTENCES = 3  # from the start of each
CLEARLY_BETTER = 1.2  # times the score of the headline that it would replace
KEYWORDS = 5


def summarise(window: Window, members: NDArray[np.int64], incumbent: Summary | None) -> Summary:
    story = profile_terms(window, members)
    # Copies stand too: the first to come may be a repost that was cut short.
    originals = window.rows.all["original"]
    copies = members[originals[members] == originals[story.texts[0]]]
    contenders = [*story.texts[:CONTENDERS].tolist(), *copies[1 :: len(copies) // 3 + 1].tolist()]
    odds, rows = dict[str, float](), dict[str, int]()
    for text, row in {window.messages[row].text: row for row in contenders}.items():
        for position, sentence in enumerate(islice(sentences(text), SENTENCES)):
            odds[sentence] = max(odds.get(sentence, 0), _form(sentence) * 0.75**position)
            rows.setdefault(sentence, row)
    if incumbent and (held := incumbent.headline):
        odds[held] = CLEARLY_BETTER * odds.get(held, _form(held))
    if not odds:
        headline = _as_posted(window.messages[members[0]].text)
        return Summary(headline, _marks(window, members[0]), [], "chatter", len(members))
    features = window.analyzer(list(odds))
    terms = window.vocabulary.find(features.words["key"].copy())
    places = story.places(terms)
    in_story, telling = np.append(story.weights, 0)[places], np.append(story.telling, 0)[places]
    found = window.terms.room.take(terms)
    weights = np.maximum(found["weight"], found["floor"] * (telling > 0)) * (terms >= 0) / UNIT
    owners = np.repeat(np.arange(len(odds)), np.diff(features.offsets))
    lengths = np.sqrt(np.bincount(owners, weights**2, len(odds))) + 0.3  # so that a bare name does not win
    scores = (np.bincount(owners, weights * in_story, len(odds)) / lengths + 1e-6) * list(odds.values())
    headline = list(odds)[scores.argmax()]
    marks = incumbent.marks if incumbent and headline not in rows else _marks(window, rows[headline])
    keywords = _keywords(features, terms, in_story * (telling > 0))
    return Summary(headline, marks, keywords, judge(window, story), len(members))


def headlines_from(text: str) -> list[str]:
    """All that a post can give."""
    return [*islice(sentences(text), SENTENCES), _as_posted(text)]


def _as_posted(text: str) -> str:
    return " ".join(text[:LONGEST_SENTENCE].split())


def _marks(window: Window, row: int) -> Marks:
    return tuple(marks_of(window.rows.all[row : row + 1])[0].tolist())


def _form(sentence: str) -> float:
    """How much it looks like a headline, from 0 to 1."""
    words = sentence.count(" ") + 1 if sentence[:1] < "\u3400" else len(sentence) // 2
    faults = (
        (sentence.endswith("…"), 0.75),
        (sentence[0].islower(), 0.8),
        (sentence.isupper(), 0.85),
        (words < 4, 0.6),
        (words > 20, 0.9),
        ("@" in sentence, 0.85),
        (sentence[-1] in "?!", 0.92),
        (any(mark in sentence for mark in ("|", " - ", "...", "{", "[")), 0.92),
        (sentence.count('"') % 2 or sentence.count("(") != sentence.count(")"), 0.85),
    )
    return math.prod(factor for found, factor in faults if found)


def _keywords(features: Features, terms: NDArray[np.int32], in_story: NDArray[np.float64]) -> list[str]:
    """The heaviest words of the story's sum, as its best sentences spell them."""
    tokens, spellings = features.tokens, dict[int, str]()
    for word in np.argsort(-in_story, kind="stable")[: np.count_nonzero(in_story)].tolist():
        token, term = features.sources[word], int(terms[word])
        spelling = tokens.text[tokens.starts[token] : tokens.stops[token]]
        if term not in spellings and len(spellings) == KEYWORDS:
            break
        if spelling[0].isalpha() and (len(spelling) > 2 or not spelling.islower()) and len(spelling) > 1:
            # A capital is kept only if the word never comes without one, as with a name.
            spellings[term] = spelling if spelling.islower() else spellings.get(term, spelling)
    return list(spellings.values())
