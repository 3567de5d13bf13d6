"""Telling adverts, bots and small talk from stories, by their form and never by particular words."""

from collections import Counter

import numpy as np
from numpy.typing import NDArray

from streamclust.config import DAY, HOUR
from streamclust.engine.facts.story_log import Junk
from streamclust.engine.facts.window import Window
from streamclust.engine.view.term_profile import SAMPLE, SHARE, TELLING, TermProfile, profile_terms

VERDICTS: tuple[Junk | None, ...] = (None, "spam", "chatter")


def judge_all(
    window: Window, members: NDArray[np.int64], starts: NDArray[np.int64], stops: NDArray[np.int64]
) -> NDArray[np.int8]:
    """An index of `VERDICTS` for each story, whose rows in the window are `members[start:stop]`."""
    stories = (profile_terms(window, members[start:stop]) for start, stop in zip(starts, stops, strict=True))
    return np.array([VERDICTS.index(judge(window, story)) for story in stories], np.int8)


def judge(window: Window, story: TermProfile) -> Junk | None:
    # As lists: most stories have a few texts, and NumPy would cost more than the sums.
    _, words, repeats, hashtags, links, replies, lower = zip(
        *window.shapes.all.take(story.texts)[
            ["link", "words", "repeats", "hashtags", "links", "reply", "lower_case"]
        ].tolist(),
        strict=True,
    )
    rows, texts, total = window.rows.all.take(story.members), len(words), sum(words) + words.count(0)
    length, linked = (
        sorted(window.shapes.all["words"][story.members].tolist())[len(rows) // 2],
        (texts - links.count(0)) / texts,
    )
    authors = len(set(rows["author"].tolist()) - {0})
    # News comes in a burst, while adverts and courtesies trickle: this is how long the middle half took.
    times = np.sort(rows["time"])
    duration = times.item(len(times) * 3 // 4) - times.item(len(times) // 4)
    content = story.uses[:, TELLING].dot(story.uses[:, SHARE] >= 0.5)

    # One text that says its title twice is only a clumsy feed.
    repeated = sum(repeats) * (texts > 2 or length > 24)
    stuffed = repeated > 0.35 * total or (length > 3 and sum(hashtags) > 0.6 * total)
    # A search query with a link: no capital, no addressee.
    bait = 2 * sum(map(min, links, lower)) >= texts
    few_voices = 0 < 5 * authors <= len(rows)
    repeating_itself = few_voices and 3 * texts <= min(len(rows), 150)
    # A bot fills in a form anew each time, while people repost.
    unshared = linked >= 0.9 and texts >= min(0.6 * len(rows), SAMPLE)
    template = (few_voices or duration > DAY) and unshared and _open_alike(window, story)
    evergreen = duration > 2 * DAY and linked >= 0.5 and content < 4 and length <= 10
    if stuffed or bait or repeating_itself or template or evergreen:
        return "spam"
    small_talk = 2 * sum(replies) >= texts and length <= 12 and content < 4.5 and not duration < 6 * HOUR
    return "chatter" if small_talk or length < 3 else None


def _open_alike(window: Window, story: TermProfile) -> bool:
    """Whether many different texts begin with the same word, and it is not one that the whole stream uses."""
    rows = window.rows.all.take(story.texts)
    openers = window.entries.all["term"][rows["start"][rows["start"] < rows["stop"]]]
    if len(openers) < 6:
        return False
    opener, count = Counter(openers.tolist()).most_common(1)[0]
    return count >= 0.8 * len(openers) and bool(story.uses[story.lines[opener], TELLING])
