"""A closer look at the posts that have stopped the gate: which of them count, and what they share."""

from typing import NamedTuple

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from streamclust.engine.clustering.index import Index
from streamclust.engine.facts.facts import Facts
from streamclust.engine.facts.marks import UNMARKED
from streamclust.engine.facts.rows import REMOVED
from streamclust.engine.facts.story_log import Summary
from streamclust.engine.facts.window import Window
from streamclust.engine.view.junk import VERDICTS, judge_all
from streamclust.engine.view.junk_cues import CUES
from streamclust.message import TONES, Message
from streamclust.text.vocabulary import EVERYDAY_RARITY

NEGATIVE_TONE = TONES.index("negative")
_EXAMPLES, _LONGEST_EXAMPLE = 5, 500  # posts, and characters
_OFFERS = """
    promo promotion offer sale discount coupon bonus cashback
    акция спецпредложение скидка промокод распродажа бонус кешбэк
"""
_SAMPLE = 256  # posts that stand for many
_SMALLEST_CHATTER = 4  # posts. A lone remark may be the first word of a crisis
_COMMON_SHARE = 0.2
_FEW_EARLIER, _EARLIER_SHARE = 20, 0.05  # posts, and a share that is well under a story's drain


class Posts(NamedTuple):
    """Some rows of the window, in the order that they came, with the story that each is in by now."""

    rows: NDArray[np.int64]
    stories: NDArray[np.int64]
    times: NDArray[np.float64]

    def where(self, chosen: NDArray[np.bool_] | NDArray[np.int64]) -> "Posts":
        return Posts(self.rows[chosen], self.stories[chosen], self.times[chosen])

    def of_story(self, story: int) -> NDArray[np.int64]:
        return self.rows[self.stories == story]


def posts_of(window: Window, index: Index, start: int, stop: int) -> Posts:
    rows = window.rows.all[start:stop]
    stories = index.stories["id"][index.members["story"][rows["original"]]]
    return Posts(np.arange(start, stop), stories, rows["time"]).where(rows["story"] != REMOVED)


def burst_of(posts: Posts, now: float, drain: float) -> tuple[Posts, float]:
    """The latest posts that are furthest above a rate of `drain` a second, and by how many they are."""
    if not len(posts.rows):
        return posts, 0.0
    newest_first = np.argsort(-posts.times, kind="stable")
    excess = np.arange(1, len(newest_first) + 1) - drain * (now - posts.times[newest_first])
    most = int(excess.argmax())
    return posts.where(np.sort(newest_first[: most + 1])), float(excess[most])


def worth_hearing(facts: Facts, posts: Posts, recent: Posts) -> Posts:
    """Without those of muted stories, spam, chatter and adverts. A story is judged by its `recent` posts."""
    if not len(posts.rows):
        return posts
    window, log, judged = facts.window, facts.log, recent.where(np.isin(recent.stories, posts.stories))
    order = judged.stories.argsort(kind="stable")
    ids, starts = np.unique(judged.stories[order], return_index=True)
    members, unheard = np.split(judged.rows[order], starts[1:]), []
    for story, rows, verdict in zip(ids.tolist(), members, judge_all(window, members).tolist(), strict=True):
        note, junk = log[story], VERDICTS[verdict]
        if len(rows) < _SMALLEST_CHATTER:
            junk = None if junk == "chatter" else junk
        elif not junk and _is_advert(window, rows):
            junk = "spam"
        if note.muted or note.junk(Summary("", UNMARKED, junk=junk)):
            unheard.append(story)
    return posts.where(~np.isin(posts.stories, unheard)) if unheard else posts


def voices(facts: Facts, posts: Posts, recent: Posts) -> Posts:
    """Those that count in a spike or a surge. An undated row of a file has only its neighbours' time."""
    posts = _without_flood(facts.window, worth_hearing(facts, posts, recent), recent)
    messages = facts.window.messages
    return posts.where(np.array([messages[row].ts is not None for row in posts.rows.tolist()], np.bool_))


def _without_flood(window: Window, posts: Posts, recent: Posts) -> Posts:
    """The loudest author counts once, unless the stream has no other."""
    authors = window.rows.all["author"][posts.rows]
    if not authors.any():
        return posts
    names, counts = np.unique(authors[authors != 0], return_counts=True)
    if (window.rows.all["author"][recent.rows] == (loudest := names[counts.argmax()])).all():
        return posts
    return posts.where(np.delete(np.arange(len(authors)), np.flatnonzero(authors == loudest)[:-1]))


def own_words(
    window: Window, burst: NDArray[np.int64], earlier: NDArray[np.int64], most: int
) -> tuple[list[int], float]:
    """The keys of the words that mark a burst, and how many of its posts have none of them.

    Many of its posts have each of them, and few `earlier` posts have any.
    """
    sample = _sample(burst)
    used, posts = _terms(window, sample)
    terms, counts = np.unique(used, return_counts=True)
    is_common = (counts >= max(_COMMON_SHARE * len(sample), 3)) & (
        window.terms.all["rarity"][terms] > EVERYDAY_RARITY
    )
    terms, counts, keys = terms[is_common], counts[is_common], window.vocabulary.keys
    terms = terms[np.lexsort((keys[terms], -counts))]
    before = np.count_nonzero(_terms(window, earlier)[0] == terms[:, None], axis=1)
    chosen, room = list[int](), _FEW_EARLIER + _EARLIER_SHARE * len(earlier)
    for term, count in zip(terms.tolist(), before.tolist(), strict=True):
        if count <= room and len(chosen) < most:
            chosen, room = [*chosen, term], room - count
    marked = len(np.unique(posts[np.isin(used, chosen)]))
    return keys[chosen].tolist(), len(burst) * (1 - marked / len(sample))


def examples(window: Window, burst: NDArray[np.int64]) -> list[Message]:
    """Its latest posts, each text once, and cut short."""
    latest = burst[::-1][:_SAMPLE]
    firsts = np.unique(window.rows.all["original"][latest], return_index=True)[1]
    posts = [window.messages[row] for row in np.sort(latest[np.sort(firsts)[:_EXAMPLES]]).tolist()]
    return [replace(post, text=_cut(post.text), extra=None, label=None) for post in posts]


def _cut(text: str) -> str:
    return text if len(text) <= _LONGEST_EXAMPLE else text[: _LONGEST_EXAMPLE - 1].rstrip() + "…"


def _is_advert(window: Window, rows: NDArray[np.int64]) -> bool:
    """Most of its posts name an offer and the wares that it is for, and do not complain of it."""
    rows = _sample(rows)
    terms, posts = _terms(window, rows)
    keys, sells = window.vocabulary.keys[terms], window.tones(rows) != NEGATIVE_TONE
    for words in (_OFFERS, CUES["wares"]):
        sells &= (
            np.bincount(posts, np.isin(keys, window.analyzer.words(words.split())[1]["key"]), len(rows)) > 0
        )
        if 2 * np.count_nonzero(sells) <= len(rows):
            return False
    return True


def _sample(rows: NDArray[np.int64]) -> NDArray[np.int64]:
    return rows[:: len(rows) // _SAMPLE + 1]


def _terms(window: Window, rows: NDArray[np.int64]) -> tuple[NDArray[np.int32], NDArray[np.int64]]:
    """Those of all these rows, each with its post's place among them."""
    starts = window.rows.all["start"][rows]
    lengths = window.rows.all["stop"][rows] - starts
    posts = np.repeat(np.arange(len(rows)), lengths)
    entries = np.arange(len(posts)) + (starts - lengths.cumsum() + lengths)[posts]
    return window.entries.all["term"][entries], posts
