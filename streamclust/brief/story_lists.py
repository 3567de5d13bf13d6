"""Which stories a brief lists, and under which heading. Spam, chatter and muted stories are in no list."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from streamclust.brief.complaints import complaint, negative_headline, share_only_a_word
from streamclust.brief.content import (
    FEWEST_POSTS,
    BriefStory,
    Counts,
    Coverage,
    ListName,
    Period,
    StoryList,
    Trend,
)
from streamclust.brief.posts import Positions, count_posts, post_of, spreaders
from streamclust.domain.message import TONES
from streamclust.domain.story import Selection, Story
from streamclust.engine import StoryView
from streamclust.engine.facts.tallies import MESSAGES

_SHOWN: dict[ListName, int] = {"negative": 4, "largest": 5, "new": 3, "grown": 2, "steady": 2, "faded": 2}
_LATE_SHOWN = 2
_GROWTH, _FADING = 1.5, 0.5  # times its posts of the period before
_LOOSE = 1 / 3  # what a negative post counts for, if it shares only a word with the others of its story
_CHECKED = 30  # so many of the largest stories count as new even if some older posts strayed into them


def story_lists(view: StoryView, period: Period, subject: Coverage) -> list[StoryList]:
    """A story is in one list at most. Without a period to compare with, none is called new or grown."""
    is_comparable = subject.is_comparable
    # Bad news is often told in neutral words, so in a calm stream a third of a story's posts is enough.
    bad_share = np.clip(subject.totals.share("negative") or 0, 1 / 3, 1 / 2)
    periods = (period, subject.earlier_period)
    now, before = (_counts_by_story(view, Selection(*one, hidden=False)) for one in periods)
    large = [id for counts in (now, before) for id, (posts, _) in counts.items() if posts >= FEWEST_POSTS]
    posts, negative, earlier = (
        {id: counts.get(id, (0, 0))[column] for id in large}
        for counts, column in ((now, 0), (now, 1), (before, 0))
    )
    new = _new(view, period, sorted(posts, key=lambda id: -posts[id])) if is_comparable else set()
    trends = {id: _trend(posts[id], earlier[id], id in new) if is_comparable else None for id in posts}

    members: dict[ListName, list[int]] = {name: [] for name in _SHOWN}
    for id, trend in trends.items():
        if posts[id] >= FEWEST_POSTS and negative[id] >= max(bad_share * posts[id], 2):
            members["negative"].append(id)
        elif posts[id] >= FEWEST_POSTS or trend == "faded":
            members[trend or "largest"].append(id)

    lists = []
    measures: dict[ListName, Mapping[int, float]] = {
        "negative": _weights(view, period, members["negative"], negative),
        "faded": earlier,
    }
    for name, ids in members.items():
        measure = measures.get(name, posts)
        shown = sorted(ids, key=lambda id: (-measure[id], id))[: _SHOWN[name]]
        stories = [_described(view, period, id, trends[id], earlier[id], name == "negative") for id in shown]
        lists += [StoryList(name, stories, len(ids))] if ids else []
    return lists


def largest_story(view: StoryView, period: Period) -> BriefStory | None:
    found = view.selected(Selection(*period, hidden=False)).stories(1, "size")
    return next((_described(view, period, one.id) for one in found if one.size >= FEWEST_POSTS), None)


def late_stories(view: StoryView, late: Positions) -> list[StoryList]:
    """The largest stories among the posts that came late, counted by those posts alone."""
    if not len(late):
        return []
    shown = view.selected(Selection(view.times[late].min(), view.times[late].max(), hidden=False))
    late = np.intersect1d(late, shown.positions())
    ids, sizes = np.unique(view.story_ids[late], return_counts=True)
    ids = ids[np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes >= FEWEST_POSTS)]]
    stories = []
    for story in shown.these(ids[:_LATE_SHOWN].tolist()):
        own = late[view.story_ids[late] == story.id]
        stories.append(_entry(view, story, count_posts(view, own), own))
    return [StoryList("late", stories, len(ids))] if stories else []


def _counts_by_story(view: StoryView, selection: Selection) -> dict[int, tuple[int, int]]:
    """Each story's posts, and the negative ones among them."""
    ids, tallies = view.selected(selection).by_story()
    sizes, negative = tallies[:, MESSAGES].sum(axis=1), tallies[:, MESSAGES, TONES.index("negative")]
    return dict(zip(ids.tolist(), zip(sizes.tolist(), negative.tolist(), strict=True), strict=True))


def _weights(view: StoryView, period: Period, ids: list[int], negative: dict[int, int]) -> dict[int, float]:
    """How much each negative story matters. Those that cannot be among the first are not looked at."""
    weights, firm = {id: float(negative[id]) for id in ids}, 0
    for id in sorted(ids, key=lambda id: (-negative[id], id)):
        if share_only_a_word(view, view.selected(Selection(*period, story=id)).positions()):
            weights[id] *= _LOOSE
        elif (firm := firm + 1) == _SHOWN["negative"]:
            break
    return weights


def _new(view: StoryView, period: Period, largest_first: list[int]) -> set[int]:
    older: NDArray[np.int64] = view.selected(Selection(None, period.before(0).until)).by_story()[0]
    checked = view.selected(Selection(*period)).these(largest_first[:_CHECKED])
    new = {story.id for story in checked if (story.first_seen or 0) >= period.since}
    return new | set(np.setdiff1d(largest_first[_CHECKED:], older).tolist())


def _trend(posts: int, earlier: int, is_new: bool) -> Trend:
    if is_new and posts > earlier:
        return "new"
    if posts >= max(_GROWTH * earlier, earlier + FEWEST_POSTS):
        return "grown"
    return "faded" if posts <= _FADING * earlier else "steady"


def _described(
    view: StoryView,
    period: Period,
    id: int,
    trend: Trend | None = None,
    earlier: int = 0,
    is_negative: bool = False,
) -> BriefStory:
    selected = view.selected(Selection(*period, story=id))
    [story], positions = selected.these([id]), selected.positions()
    counts = Counts(
        posts=story.size, expired=story.expired, tone=story.tone, authors=story.authors, reach=story.reach
    )
    entry = _entry(view, story, counts, positions)
    entry.trend, entry.earlier = trend, earlier
    if is_negative:
        entry.headline = negative_headline(view, positions, story)
        entry.quote = complaint(view, positions, entry.headline)
    return entry


def _entry(view: StoryView, story: Story, counts: Counts, positions: Positions) -> BriefStory:
    first, who = post_of(story.first_message), spreaders(view, positions)
    return BriefStory(id=story.id, headline=story.headline, totals=counts, first=first, spreaders=who)
