"""A story's headline and keywords, drawn from a sample of its texts."""

from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from streamclust.compiled import compiled
from streamclust.engine.facts.marks import marks_at
from streamclust.engine.facts.story_log import Summary
from streamclust.engine.facts.window import UNIT, Window
from streamclust.engine.view import candidates
from streamclust.engine.view.junk import judge
from streamclust.engine.view.term_profile import TELLING, WEIGHT, profile_terms
from streamclust.growing import Structs

CONTENDERS = 6  # texts whose sentences compete for the headline
CLEARLY_BETTER = 1.2  # times the score of the headline that it would replace
KEYWORDS = 5


def summarise(window: Window, members: NDArray[np.int64], incumbent: Summary | None) -> Summary:
    story, shared = profile_terms(window, members), candidates.shared_by(window.analyzer)
    # Copies stand too: the first to come may be a repost that was cut short.
    contenders = [*story.texts[:CONTENDERS].tolist(), *story.copies[1 :: len(story.copies) // 3 + 1]]
    odds, rows = dict[str, float](), dict[str, int]()
    for row in contenders:
        for position, sentence in enumerate(shared.opening(window.messages[row].text)):
            odds[sentence] = max(odds.get(sentence, 0), 0.75**position)
            rows.setdefault(sentence, row)
    if incumbent and incumbent.headline:
        odds[incumbent.headline] = CLEARLY_BETTER * odds.get(incumbent.headline, 1)
    if not odds:
        headline = candidates.as_posted(window.messages[members[0]].text)
        return Summary(headline, marks_at(window.rows.all, members[0]), [], "chatter", len(members))

    found = shared.of(odds, window.analyzer)
    terms = window.vocabulary.find(np.array([key for one in found for key in one.keys], np.int64))
    ends = np.array(list(accumulate([len(one.keys) for one in found])))
    fits, weights = _fit(window.terms.all, story.lines, story.uses, terms, ends)
    scores = [fit * one.form * odd for fit, one, odd in zip(fits.tolist(), found, odds.values(), strict=True)]
    headline = list(odds)[scores.index(max(scores))]
    marks = (
        incumbent.marks if incumbent and headline not in rows else marks_at(window.rows.all, rows[headline])
    )
    spellings = [spelling for one in found for spelling in one.spellings]
    keywords = _keywords(spellings, terms.tolist(), weights.tolist())
    return Summary(headline, marks, keywords, judge(window, story), len(members))


@compiled
def _fit(
    terms: Structs,
    lines: NDArray[np.int32],
    uses: NDArray[np.float64],
    words: NDArray[np.int32],
    ends: NDArray[np.int64],
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """How near each sentence is to the story's centre, and the story's weight of each telling word."""
    fits, weights, start = np.zeros(len(ends)), np.zeros(len(words)), 0
    for sentence, end in enumerate(ends):
        product = square = 0.0
        for at in range(start, end):
            if words[at] >= 0:
                term, line = terms[words[at]], lines[words[at]]
                weight = max(term.weight, term.floor * (uses[line, TELLING] > 0)) / UNIT
                product, square = product + weight * uses[line, WEIGHT], square + weight**2
                weights[at] = uses[line, WEIGHT] * (uses[line, TELLING] > 0)
        fits[sentence] = product / (np.sqrt(square) + 0.3) + 1e-6  # the 0.3 keeps a bare name from winning
        start = end
    return fits, weights


def _keywords(spellings: list[str], terms: list[int], weights: list[float]) -> list[str]:
    """The heaviest words of the story's sum, as its best sentences spell them."""
    chosen: dict[int, str] = {}
    for word in sorted(range(len(weights)), key=weights.__getitem__, reverse=True):
        term, spelling = terms[word], spellings[word]
        if not weights[word] or (term not in chosen and len(chosen) == KEYWORDS):
            break
        if spelling[0].isalpha() and (len(spelling) > 2 or not spelling.islower()) and len(spelling) > 1:
            # A capital is kept only if the word never comes without one, as with a name.
            chosen[term] = spelling if spelling.islower() else chosen.get(term, spelling)
    return list(chosen.values())
