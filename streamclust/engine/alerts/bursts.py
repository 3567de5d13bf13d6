"""A closer look at the posts that have stopped the gate: which of them count, and what they share."""

from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from streamclust.compiled import inner
from streamclust.domain.message import TONES, Message
from streamclust.domain.quoting import cut_short
from streamclust.engine.clustering.index import Index
from streamclust.engine.facts.facts import Facts
from streamclust.engine.facts.marks import UNMARKED
from streamclust.engine.facts.rows import REMOVED
from streamclust.engine.facts.story_log import Summary
from streamclust.engine.facts.window import Window
from streamclust.engine.view.junk import VERDICTS, judge_all
from streamclust.engine.view.junk_cues import CUES
from streamclust.growing import Structs
from streamclust.numbering import Numbering
from streamclust.text.vocabulary import EVERYDAY_RARITY, Vocabulary

NEGATIVE_TONE = TONES.index("negative")
_EXAMPLES, _LONGEST_EXAMPLE = 5, 500  # posts, and characters
_OFFERS = """
    promo promotion offer sale discount coupon bonus cashback
    акция спецпредложение скидка промокод распродажа бонус кешбэк
"""
_SELLING_WORDS = WeakKeyDictionary[Vocabulary, list[Numbering]]()  # the keys of offers, and of wares
_SAMPLE = 256  # posts that are read of a larger burst
_SMALLEST_CHATTER = 4  # posts. A lone remark may be the first word of a crisis
_COMMON_SHARE = 0.2  # of a burst's posts must have a word for it to mark them
_FEW_EARLIER, _EARLIER_SHARE = 20, 0.05  # so many earlier posts, plus this share, may have its words too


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
    posts, is_kept = Posts(np.arange(start, stop), stories, rows["time"].copy()), rows["story"] != REMOVED
    return posts if is_kept.all() else posts.where(is_kept)


@inner
def size_of(slot: int, rows: Structs, members: Structs) -> int:
    """How many of these rows are kept posts of the story in this slot."""
    count = 0
    for row in rows:
        count += (members[np.uint32(row.original)].story == slot) & (row.story != REMOVED)
    return count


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
    window, log = facts.window, facts.log
    judged = recent.where(Numbering.of(posts.stories).find(recent.stories) >= 0)
    order = judged.stories.argsort(kind="stable")
    ids, starts = np.unique(judged.stories[order], return_index=True)
    members, unheard = np.split(judged.rows[order], starts[1:]), []
    verdicts, sells = (
        judge_all(window, judged.rows[order], starts, np.append(starts[1:], len(order))).tolist(),
        _sells(window, judged.rows[order]),
    )
    adverts = np.add.reduceat(sells, starts, dtype=np.int64).tolist()
    for story, rows, verdict, selling in zip(ids.tolist(), members, verdicts, adverts, strict=True):
        note, junk = log[story], VERDICTS[verdict]
        if len(rows) < _SMALLEST_CHATTER:
            junk = None if junk == "chatter" else junk
        elif not junk and 2 * selling > len(rows):
            junk = "spam"
        if note.muted or note.junk(Summary("", UNMARKED, junk=junk)):
            unheard.append(story)
    return posts.where(~np.isin(posts.stories, unheard)) if unheard else posts


def voices(facts: Facts, posts: Posts, recent: Posts) -> Posts:
    """The posts that count in a spike or a surge: no junk, no flood, and no undated row of a file."""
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
    before = np.bincount(_terms(window, earlier)[0], minlength=len(keys))[terms]
    chosen, room = list[int](), _FEW_EARLIER + _EARLIER_SHARE * len(earlier)
    for term, count in zip(terms.tolist(), before.tolist(), strict=True):
        if count <= room and len(chosen) < most:
            chosen, room = [*chosen, term], room - count
    marked = len(np.unique(posts[(used == np.array(chosen, np.int32)[:, None]).any(axis=0)]))
    return keys[chosen].tolist(), len(burst) * (1 - marked / len(sample))


def examples(window: Window, burst: NDArray[np.int64]) -> list[Message]:
    """Its latest posts, each text once, and cut short."""
    latest = burst[::-1][:_SAMPLE]
    firsts = np.unique(window.rows.all["original"][latest], return_index=True)[1]
    posts = [window.messages[row] for row in np.sort(latest[np.sort(firsts)[:_EXAMPLES]]).tolist()]
    return [replace(one, text=cut_short(one.text, _LONGEST_EXAMPLE), extra=None, label=None) for one in posts]


def _sells(window: Window, rows: NDArray[np.int64]) -> NDArray[np.bool_]:
    """For each post, whether it names an offer and the wares that it is for, and does not complain of it."""
    if not (lists := _SELLING_WORDS.get(vocabulary := window.analyzer.vocabulary)):
        found = (window.analyzer.words(words.split())[1] for words in (_OFFERS, CUES["wares"]))
        lists = _SELLING_WORDS[vocabulary] = [Numbering.of(words["key"]) for words in found]
    (terms, posts), sells = _terms(window, rows), window.tones(rows) != NEGATIVE_TONE
    keys = window.vocabulary.keys[terms]
    for listed in lists:
        sells &= np.bincount(posts[listed.find(keys) >= 0], minlength=len(rows)) > 0
    return sells


def _sample(rows: NDArray[np.int64]) -> NDArray[np.int64]:
    return rows[:: len(rows) // _SAMPLE + 1]


def _terms(window: Window, rows: NDArray[np.int64]) -> tuple[NDArray[np.int32], NDArray[np.int64]]:
    """The terms of these rows, and for each term its post's place among the rows."""
    starts = window.rows.all["start"][rows]
    lengths = window.rows.all["stop"][rows] - starts
    posts = np.repeat(np.arange(len(rows)), lengths)
    entries = np.arange(len(posts)) + (starts - lengths.cumsum() + lengths)[posts]
    return window.entries.all["term"][entries], posts
