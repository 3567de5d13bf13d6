"""Building the `Story` rows that readers see, from summaries and counts."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from streamclust.domain.story import Story
from streamclust.engine.facts.facts import Facts
from streamclust.engine.facts.marks import UNMARKED
from streamclust.engine.facts.story_log import Junk, Note, Summary, earliest
from streamclust.engine.facts.tallies import Tallies, split_and_reach
from streamclust.engine.view.junk.scorer import VERDICTS
from streamclust.engine.view.junk.verdicts import verdicts_on
from streamclust.engine.view.membership import Membership
from streamclust.engine.view.story_counts import StoryCounts
from streamclust.engine.view.summaries.summary import just_headlines, kept_true, summarise
from streamclust.text.languages import language_of

_TINY = 2  # messages in a story that may wait for its place on a hurried page
_PROMINENT = 10  # the first places of a page
_FEWEST_TIMED = 9  # messages, before any story is called new or rising
_ONLY_VERDICTS = [Summary("", UNMARKED, junk=verdict) for verdict in VERDICTS]


class Growth(NamedTuple):
    """How far a story may grow before its summary is made again: by a share, or a small one by `messages`."""

    share: float
    messages: int


FRESH, USUAL, HURRIED = Growth(0.2, 0), Growth(0.2, 4), Growth(1, 4)


class Descriptions:
    """Finds or makes each story's summary. `drawn` has those that it had to make, by story id.

    A stored summary is reused until its story has outgrown it, or a new message corrects its headline.
    """

    def __init__(self, facts: Facts, kept: Membership, growth: Growth) -> None:
        self._facts, self._kept, self._growth = facts, kept, growth
        self._found: dict[int, tuple[Note, Summary]] = {}
        self.drawn: dict[int, Summary] = {}

    def of(self, slot: int) -> tuple[Note, Summary]:
        if slot not in self._found:
            self.prepare([slot])
        return self._found[slot]

    def prepare(self, slots: list[int]) -> None:
        """Find these stories' summaries. Those that must be made cost less together than one by one."""
        if not (slots := [slot for slot in slots if slot not in self._found]):
            return
        kept, window, log, missing = self._kept, self._facts.window, self._facts.log, {}
        for slot, story_id, size in self._with_ids_and_sizes(slots):
            note = log[story_id]
            summary = note.summary if note.settled else None
            if not (summary and self._fits(summary, size)):
                missing[slot] = kept.places[kept.members(slot)], summary
                continue
            if size not in (summary.size, summary.checked):
                summary = self.drawn[story_id] = kept_true(window, kept.places[kept.members(slot)], summary)
            self._found[slot] = note, summary
        for slot, summary in zip(missing, summarise(window, list(missing.values())), strict=True):
            story_id = kept.ids.item(slot)
            self._found[slot], self.drawn[story_id] = (log[story_id], summary), summary

    def cannot_wait(self, ranked: NDArray[np.int64]) -> NDArray[np.bool_]:
        """False for the tiny stories that have no summary yet, but for the first if it is prominent.

        They mostly fill up a young front page, but making their summaries is most of its cost.
        """
        is_noted = map(self._facts.log.notes.__contains__, self._kept.ids[ranked].tolist())
        is_due = np.fromiter(is_noted, np.bool_, len(ranked)) | (self._kept.sizes[ranked] > _TINY)
        if len(is_due):
            is_due[is_due[:_PROMINENT].argmin()] = True
        return is_due

    def headline(self, slot: int) -> str:
        note, summary = self.of(slot)
        return note.pinned or summary.headline

    def headlines(self, slots: list[int]) -> list[str]:
        """The headlines of many stories at once. It is quicker, because it makes no whole summaries."""
        kept, found, missing = self._kept, dict[int, str](), {}
        for slot in slots:
            note = self._facts.log[kept.ids.item(slot)]
            if note.pinned or slot in self._found or self._has_summary(slot, note):
                found[slot] = note.pinned or self.headline(slot)
            else:
                missing[slot] = kept.places[kept.members(slot)], note.summary if note.settled else None
        found |= zip(missing, just_headlines(self._facts.window, list(missing.values())), strict=True)
        return [found[slot] for slot in slots]

    def hidden(self, slot: int) -> Literal["muted"] | Junk | None:
        return _hidden(*self.of(slot))

    def are_hidden(self, slots: NDArray[np.int64]) -> NDArray[np.bool_]:
        """Whether `hidden` has a reason for each of these, found without drawing their summaries."""
        kept, notes = self._kept, self._facts.log.notes
        verdicts = verdicts_on(self._facts.window, kept, slots)
        hidden = verdicts > 0
        for at in np.flatnonzero(np.isin(kept.ids[slots], list(notes))).tolist():
            slot = slots.item(at)
            note = notes[kept.ids.item(slot)]
            verdict = _ONLY_VERDICTS[verdicts.item(at)]
            # Whether the stored summary still holds matters only if its verdict is another one.
            if note.summary and note.summary.junk != verdict.junk and self._has_summary(slot, note):
                verdict = self.of(slot)[1]
            hidden[at] = _hidden(note, verdict) is not None
        return hidden

    def stories(
        self,
        scores: dict[int, float],
        leaders: NDArray[np.int64],
        counted: StoryCounts,
        tallies: Tallies,
    ) -> list[Story]:
        """For these slots. Their `tallies` are of the `counted` messages and the selected expired ones."""
        kept, slots, stories = self._kept, list(scores), list[Story]()
        self.prepare(slots + leaders.tolist())
        timed = bool(kept.span) and len(kept.rows) >= _FEWEST_TIMED
        ids, sizes, macros = kept.ids[slots].tolist(), kept.sizes[slots].tolist(), kept.ids[leaders].tolist()
        ages, step, by_tone = kept.timeline.ages, float(kept.timeline.step), tallies.tolist()
        rows = zip(slots, leaders.tolist(), *map(np.ndarray.tolist, counted), strict=True)
        for at, (slot, leader, counts, (first_seen, last_seen), activity) in enumerate(rows):
            size, texts, authors, latest, lately, first = counts
            note, summary = self._found[slot]
            if summary.strays:
                first = kept.first_to_belong(slot, summary.strays)
                first_seen = kept.times.item(first)
            message = kept.message(first)
            if note.first_message and earliest(note.first_message, message) is note.first_message:
                message, first_seen = note.first_message, note.first_message.ts or first_seen
            (tone, reach), headline = split_and_reach(by_tone[at]), note.pinned or summary.headline
            story = Story(
                id=ids[at],
                headline=headline,
                size=tone.total,
                keywords=summary.keywords,
                first_seen=first_seen if first_seen == first_seen else None,
                last_seen=last_seen if last_seen == last_seen else None,
                texts=texts,
                authors=authors,
                first_message=message,
                macro=macros[at],
                macro_headline=headline if leader == slot else self.headline(leader),
                activity=activity,
                score=round(scores[slot], 3),
                whole_size=sizes[at] + note.expired,
            )
            # Apart, since Python is several times slower at a call with more than 15 keywords.
            story.new = timed and ages.item(first) < step and not note.expired
            story.rising = timed and latest >= 3 and 3 * latest > 2 * (lately - latest)
            story.pinned, story.not_spam = note.pinned is not None, note.not_spam
            story.hidden, story.expired = _hidden(note, summary), story.size - size
            story.tone, story.reach = tone, reach
            story.headlines = _headlines(note, summary)
            story.languages = list(story.headlines)
            stories.append(story)
        return stories

    def _with_ids_and_sizes(self, slots: list[int]) -> Iterator[tuple[int, int, int]]:
        at = np.array(slots)
        return zip(slots, self._kept.ids[at].tolist(), self._kept.sizes[at].tolist(), strict=True)

    def _has_summary(self, slot: int, note: Note) -> bool:
        """Whether the note has a summary that can still be used."""
        return bool(note.settled and note.summary and self._fits(note.summary, self._kept.sizes.item(slot)))

    def _fits(self, summary: Summary, size: int) -> bool:
        if summary.language is None:
            return False
        # A hurried page shows one that it has checked at this size, and other views must agree with it.
        if size == summary.size or (size == summary.checked and self._growth is not FRESH):
            return True
        drawn_at, (share, messages) = summary.size, self._growth
        return 0 <= size - drawn_at <= max(drawn_at * share, min(drawn_at, messages))


def _headlines(note: Note, summary: Summary) -> dict[str, str]:
    """A pinned headline takes the place of the one in its language."""
    drawn = {summary.language: summary.headline} if summary.language else {}
    for other, quote in summary.others.items():
        drawn[other] = quote.headline
    if not note.pinned:
        return drawn
    code = next((code for code, headline in drawn.items() if headline == note.pinned), None)
    code = code or (language if (language := language_of(note.pinned)) in drawn else summary.language)
    return {code: note.pinned} | drawn | {code: note.pinned} if code else drawn


def _hidden(note: Note, summary: Summary) -> Literal["muted"] | Junk | None:
    return "muted" if note.muted else note.junk(summary)
