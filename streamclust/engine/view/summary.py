"""A story's headlines, keywords and beginning, drawn from a sample of its texts."""

from itertools import islice
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from streamclust.engine.facts.marks import marks_at
from streamclust.engine.facts.story_log import Quote, Summary
from streamclust.engine.facts.window import Window
from streamclust.engine.view import candidates
from streamclust.engine.view.fit import reports
from streamclust.engine.view.headlines import Contest, is_outdated
from streamclust.engine.view.junk import judge
from streamclust.engine.view.story_languages import languages_of
from streamclust.engine.view.story_texts import StoryTexts
from streamclust.engine.view.strays import find_strays
from streamclust.engine.view.term_profile import SAMPLE, TermProfile, profile_terms

CONTENDERS = 3  # texts whose sentences compete for the headline, and one more in a large story
_OTHER_CONTENDERS = 2  # texts that compete for the headline in each other language
KEYWORDS = 5
_AT_ONCE = 32  # stories, since each one's profile has a number for every term of the window


class _Draft(NamedTuple):
    """A story's terms, its texts from the best report down, and those that compete for its headline."""

    story: TermProfile
    ranked: list[int]
    contenders: list[int]


def summarise(window: Window, stories: list[tuple[NDArray[np.int64], Summary | None]]) -> list[Summary]:
    """For each story's members and its summary so far. Several stories' sentences are analysed together."""
    summaries = []
    for start in range(0, len(stories), _AT_ONCE):
        some, texts = stories[start : start + _AT_ONCE], StoryTexts(window)
        drafts = [_draft(window, members, texts) for members, _ in some]
        texts.shared.prepare((texts[row] for draft in drafts for row in draft.contenders), window.analyzer)
        for draft, (members, incumbent) in zip(drafts, some, strict=True):
            summaries.append(_summary(window, members, texts, draft, incumbent))
    return summaries


def _draft(window: Window, members: NDArray[np.int64], texts: StoryTexts) -> _Draft:
    ranked = _ranked(window, story := profile_terms(window, members))
    return _Draft(story, ranked, _contenders(window, story, texts, ranked))


def _summary(
    window: Window, members: NDArray[np.int64], texts: StoryTexts, draft: _Draft, incumbent: Summary | None
) -> Summary:
    (story, ranked, rows), junk = draft, judge(window, members)
    contest = Contest(window, story, texts, rows, incumbent.quotes[0] if incumbent else None)
    if not (winner := contest.winner()):
        return Summary(*_as_posted(window, members, texts), [], junk, len(members), "")
    (language, others), quotes = languages_of(window, story, texts, ranked, winner), {}
    so_far = incumbent.others if incumbent else {}
    for code, rows in others.items():
        other = Contest(window, story, texts, rows[:_OTHER_CONTENDERS], so_far.get(code))
        if (
            (best := other.winner(code))
            and best.text != winner.text
            and texts.shared.language(best.text) in (code, None)
        ):
            quotes[code] = other.quote(best)
    keywords = _keywords(contest.spellings, contest.terms.tolist(), contest.weights)
    strays = find_strays(window, story)
    return Summary(*contest.quote(winner), keywords, junk, len(members), language or "", quotes, strays)


def just_headlines(window: Window, stories: list[tuple[NDArray[np.int64], Summary | None]]) -> list[str]:
    """Only the headlines that `summarise` would give for these stories, at a third of its cost."""
    texts, found, contested = StoryTexts(window), list[str](), []
    for members, incumbent in stories:
        opening = texts.opening(members[0]) if len(members) == 1 and not incumbent else {}
        if len(opening) != 1:  # a lone sentence has no rival
            story, _, rows = _draft(window, members, texts)
            contested.append((len(found), story, rows, incumbent.quotes[0] if incumbent else None))
        found.append(next(iter(opening), ""))
    texts.shared.prepare((texts[row] for _, _, rows, _ in contested for row in rows), window.analyzer)
    for at, story, rows, quote in contested:
        winner = Contest(window, story, texts, rows, quote).winner()
        found[at] = winner.text if winner else candidates.as_posted(texts[stories[at][0][0]])
    return found


def headline_of(window: Window, members: NDArray[np.int64]) -> Quote:
    """Only the headline that `summarise` would draw afresh, in half the time."""
    story, _, rows = _draft(window, members, texts := StoryTexts(window))
    contest = Contest(window, story, texts, rows, None)
    return contest.quote(winner) if (winner := contest.winner()) else _as_posted(window, members, texts)


def kept_true(window: Window, members: NDArray[np.int64], summary: Summary) -> Summary:
    """Keep the summary of a story that has grown a little, unless its new messages correct a headline."""
    if any(is_outdated(window, members, headline) for headline, _ in summary.quotes if headline):
        return summarise(window, [(members, summary)])[0]
    return replace(summary, checked=len(members))


def _ranked(window: Window, story: TermProfile) -> list[int]:
    return reports(window, story) if len(story.texts) > CONTENDERS else story.texts.tolist()


def _as_posted(window: Window, members: NDArray[np.int64], texts: StoryTexts) -> Quote:
    """The headline of a story that has no sentence: the start of its first text."""
    return Quote(candidates.as_posted(texts[members[0]]), marks_at(window.rows.all, members[0]))


def _contenders(window: Window, story: TermProfile, texts: StoryTexts, ranked: list[int]) -> list[int]:
    rows = ranked
    if len(ranked) > CONTENDERS:
        # A disaster's most typical posts may all be prayers.
        others = (row for row in ranked[1 : 8 * CONTENDERS] if not candidates.is_appeal(texts[row]))
        rows = [ranked[0], *islice(others, CONTENDERS - (len(ranked) < SAMPLE))]
    # The first of some copies may be a repost that was cut short.
    if len(story.members) > len(ranked) and next(iter(texts.opening(rows[0])), "…").endswith("…"):
        copies = story.copies(window, rows[0])
        return rows + copies[1 :: len(copies) // 2 + 1].tolist()
    return rows


def _keywords(spellings: list[str], terms: list[int], weights: list[float]) -> list[str]:
    """The words that weigh most in the story, spelled as in its best sentences."""
    chosen: dict[int, str] = {}
    for word in sorted(range(len(weights)), key=weights.__getitem__, reverse=True):
        term, spelling = terms[word], spellings[word]
        if not weights[word] or (term not in chosen and len(chosen) == KEYWORDS):
            break
        if spelling[0].isalpha() and (len(spelling) > 2 or not spelling.islower()) and len(spelling) > 1:
            # A capital is kept only if the word never comes without one, as with a name.
            chosen[term] = spelling if spelling.islower() else chosen.get(term, spelling)
    return list(chosen.values())
