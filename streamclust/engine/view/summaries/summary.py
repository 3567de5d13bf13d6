"""A story's headlines, keywords and beginning, drawn from a sample of its texts."""

from collections.abc import Iterator
from itertools import accumulate, islice
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from streamclust.engine.facts.marks import marks_at
from streamclust.engine.facts.story_log import Junk, Quote, Summary
from streamclust.engine.facts.window import Window
from streamclust.engine.view.junk.scorer import VERDICTS, judge_all
from streamclust.engine.view.summaries import candidates
from streamclust.engine.view.summaries.fit import reports
from streamclust.engine.view.summaries.headlines import Contest, Sentence, is_outdated
from streamclust.engine.view.summaries.story_languages import languages_of
from streamclust.engine.view.summaries.story_texts import StoryTexts
from streamclust.engine.view.summaries.strays import find_strays
from streamclust.engine.view.summaries.term_profile import SAMPLE, TermProfile, profile_terms

CONTENDERS = 3  # texts whose sentences compete for the headline, and one more in a large story
_OTHER_CONTENDERS = 2  # texts that compete for the headline in each other language
KEYWORDS = 5
_FEW = 8  # posts; reading more of them would cost more than a contest
_AT_ONCE = 200  # stories whose sentences are analysed together

Stories = list[tuple[NDArray[np.int64], Summary | None]]  # each one's rows, ascending, and its summary so far


class _Draft(NamedTuple):
    """A story's terms, its texts from the best report down, and the contest for its headline."""

    story: TermProfile
    texts: StoryTexts
    ranked: list[int]
    contest: Contest
    winner: Sentence | None
    quote: Quote


def summarise(window: Window, stories: Stories) -> list[Summary]:
    if not stories:
        return []
    ends = np.array([0, *accumulate(len(members) for members, _ in stories)])
    verdicts = judge_all(window, np.concatenate([members for members, _ in stories]), ends[:-1], ends[1:])
    drafts = _drafts(window, stories)
    return [
        _summary(window, draft, so_far.others if so_far else {}, VERDICTS[verdict])
        for draft, (_, so_far), verdict in zip(drafts, stories, verdicts.tolist(), strict=True)
    ]


def just_headlines(window: Window, stories: Stories) -> list[str]:
    """Only the headlines that `summarise` would give for these stories, at half its cost."""
    texts = StoryTexts(window)
    plain = [None if so_far else _only_sentence(texts, members) for members, so_far in stories]
    drafts = _drafts(window, [story for story, headline in zip(stories, plain, strict=True) if not headline])
    return [headline or next(drafts).quote.headline for headline in plain]


def headline_of(window: Window, members: NDArray[np.int64], seen: int | None = None) -> Quote:
    """Only the headline that `summarise` would draw afresh, if the window ended after `seen` rows."""
    [draft] = _drafts(window, [(members, None)], seen)
    return draft.quote


def kept_true(window: Window, members: NDArray[np.int64], summary: Summary) -> Summary:
    """Keep the summary of a story that has grown a little, unless its new messages correct a headline."""
    if any(is_outdated(window, members, headline) for headline, _ in summary.quotes if headline):
        return summarise(window, [(members, summary)])[0]
    return replace(summary, checked=len(members))


def _only_sentence(texts: StoryTexts, members: NDArray[np.int64]) -> str | None:
    """The sentence that needs no contest, because it is all that each of a small story's posts says."""
    if len(members) > _FEW or len(opening := texts.opening(members.item(0))) != 1:
        return None
    return next(iter(opening)) if all(texts.opening(row) == opening for row in members[1:].tolist()) else None


def _drafts(window: Window, stories: Stories, seen: int | None = None) -> Iterator[_Draft]:
    for start in range(0, len(stories), _AT_ONCE):
        some, texts, entered = stories[start : start + _AT_ONCE], StoryTexts(window), []
        for members, _ in some:
            story = profile_terms(window, members, seen)
            ranked = reports(window, story) if len(story.texts) > CONTENDERS else story.texts.tolist()
            entered.append((story, ranked, _contenders(window, story, texts, ranked)))
        if len(some) > 1:
            texts.shared.prepare([texts[row] for _, _, rows in entered for row in rows], window.analyzer)
        for (members, so_far), (story, ranked, rows) in zip(some, entered, strict=True):
            contest = Contest(window, story, texts, rows, so_far.quotes[0] if so_far else None)
            winner = contest.winner()
            quote = contest.quote(winner) if winner else _as_posted(window, members, texts)
            yield _Draft(story, texts, ranked, contest, winner, quote)


def _summary(window: Window, draft: _Draft, so_far: dict[str, Quote], junk: Junk | None) -> Summary:
    """`so_far` has the story's present headlines in other languages."""
    story, texts, ranked, contest, winner, quote = draft
    if not winner:
        return Summary(*quote, [], junk, len(story.members), "")
    (language, others), quotes = languages_of(window, story, texts, ranked, winner), {}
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
    return Summary(*quote, keywords, junk, len(story.members), language or "", quotes, strays)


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
