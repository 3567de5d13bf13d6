"""Telling adverts, bots and small talk from stories, by their form and never by particular words."""

from collections import Counter

import numpy as np

from streamclust.config import DAY, HOUR
from streamclust.engine.facts.story_log import Junk
from streamclust.engine.facts.window import Window
from streamclust.engine.view.term_profile import SAMPLE, TermProfile


def judge(window: Window, story: TermProfile) -> Junk | None:
    shapes, rows = window.shapes.all.take(story.texts), window.rows.all.take(story.members)
    words, linked = np.maximum(shapes["words"], 1), shapes["links"] > 0
    length = np.sort(window.shapes.all["words"][story.members])[len(rows) // 2]
    authors = len(set(rows["author"].tolist()) - {0})
    # News comes in a burst, while adverts and courtesies trickle: this is how long the middle half took.
    times = np.sort(rows["time"])
    duration = times[len(times) * 3 // 4] - times[len(times) // 4]
    content = story.telling[story.shares >= 0.5].sum()

    # One text that says its title twice is only a clumsy feed.
    repeats = shapes["repeats"].sum() * (len(words) > 2 or length > 24)
    stuffed = repeats > 0.35 * words.sum() or (length > 3 and shapes["hashtags"].sum() > 0.6 * words.sum())
    # A search query with a link: no capital, no addressee.
    bait = np.mean(linked & (shapes["lower_case"] > 0)) >= 0.5
    few_voices = 0 < 5 * authors <= len(rows)
    repeating_itself = few_voices and 3 * len(words) <= min(len(rows), 150)
    # A bot fills in a form anew each time, while people repost.
    unshared = linked.mean() >= 0.9 and len(words) >= min(0.6 * len(rows), SAMPLE)
    template = (few_voices or duration > DAY) and unshared and _open_alike(window, story)
    evergreen = duration > 2 * DAY and linked.mean() >= 0.5 and content < 4 and length <= 10
    if stuffed or bait or repeating_itself or template or evergreen:
        return "spam"
    small_talk = shapes["reply"].mean() >= 0.5 and length <= 12 and content < 4.5 and not duration < 6 * HOUR
    return "chatter" if small_talk or length < 3 else None


def _open_alike(window: Window, story: TermProfile) -> bool:
    """Whether many different texts begin with the same word, and it is not one that the whole stream uses."""
    rows = window.rows.all.take(story.texts)
    openers = window.entries.all["term"][rows["start"][rows["start"] < rows["stop"]]]
    if len(openers) < 6:
        return False
    opener, count = Counter(openers.tolist()).most_common(1)[0]
    return count >= 0.8 * len(openers) and bool(story.telling[story.places(np.array([opener]))[0]])
