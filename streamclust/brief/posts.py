"""What a brief takes from some kept posts, which it knows by their positions in a view."""

import re

import numpy as np
from numpy.typing import NDArray

from streamclust.brief.content import Counts, Post, Spreader
from streamclust.domain.message import TONES, Message, Tone
from streamclust.domain.quoting import split_quote
from streamclust.engine import StoryView
from streamclust.engine.facts.tallies import split_and_reach, tally
from streamclust.engine.view.post_list import PostList
from streamclust.text.cleaning import MOST_CHARACTERS, plain_text
from streamclust.text.shortening import shortened

_SPREADERS = 3
_LONGEST_QUOTE = 200  # characters; a longer one is cut to the length of a headline
_LONGEST_AUTHOR = 60
_LINK = re.compile(r"https?://\S*")

Positions = NDArray[np.int64]


def count_posts(view: StoryView, positions: Positions) -> Counts:
    lines = np.zeros(len(positions), np.int64)
    tone, reach = split_and_reach(tally(lines, 1, view.tones[positions], view.reaches[positions])[0].tolist())
    return Counts(
        posts=len(positions), expired=0, tone=tone, authors=count_authors(view, positions), reach=reach
    )


def count_authors(view: StoryView, positions: Positions) -> int:
    return int(np.count_nonzero(np.unique(view.kept.rows["author"][positions])))


def post_of(message: Message) -> Post:
    """The text is the author's own words, with no quoted post, markup or link."""
    own = split_quote(message.text)[0] or message.text
    text = " ".join(_LINK.sub("", plain_text(own[:MOST_CHARACTERS])).split())
    text = shortened(text) if len(text) > _LONGEST_QUOTE else text
    return Post(text, _name(message), message.ts, message.url, message.reach)


def spreaders(view: StoryView, positions: Positions) -> list[Spreader]:
    """The authors with the widest reach or, if none has any, those who posted most and more than once."""
    positions = positions[view.kept.rows["author"][positions] != 0]
    positions = positions[np.argsort(-view.reaches[positions], kind="stable")]
    _, firsts, counts = np.unique(view.kept.rows["author"][positions], return_index=True, return_counts=True)
    reaches = view.reaches[positions[firsts]]
    order = np.lexsort((firsts, -counts, -reaches))
    best = order[(reaches > 0 if reaches.any() else counts > 1)[order]][:_SPREADERS]
    names = (_name(message) or "" for message in view.members(positions[firsts[best]]))
    return list(map(Spreader, names, counts[best].tolist(), reaches[best].tolist()))


def loudest(view: StoryView, positions: Positions) -> Post | None:
    """The negative post with the widest reach."""
    positions = of_tone(view, positions[view.reaches[positions] > 0], "negative")
    return next((post_of(one.message) for one in PostList(view, positions, "reach").entries(1)), None)


def of_tone(view: StoryView, positions: Positions, tone: Tone) -> Positions:
    return positions[view.tones[positions] == TONES.index(tone)]


def _name(message: Message) -> str | None:
    name = message.author
    return f"{name[:_LONGEST_AUTHOR]}…" if name and len(name) > _LONGEST_AUTHOR else name
