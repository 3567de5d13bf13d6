"""Which posts count for an alert: those that are no junk, no advert and no flood."""

from collections import Counter

import numpy as np
from numpy.typing import NDArray

from streamclust.compiled import compiled
from streamclust.engine.alerts.recent import Posts, Recent, slot_of
from streamclust.engine.facts.facts import Facts
from streamclust.engine.facts.marks import UNMARKED
from streamclust.engine.facts.rows import REMOVED, is_negative
from streamclust.engine.facts.story_log import Summary
from streamclust.engine.view.junk.cues import CUES, families_table
from streamclust.engine.view.junk.scorer import VERDICTS, judge_all
from streamclust.engine.view.term_table import TermTable, look_up

_OFFERS = """
    promo promotion offer sale discount coupon bonus cashback
    акция спецпредложение скидка промокод распродажа бонус кешбэк
"""
_SELLING_WORDS = (_OFFERS, CUES["wares"])
_OFFER, _WARE = range(2)
_SMALLEST_CHATTER = 4  # posts. A lone remark may be the first word of a crisis


def voices(facts: Facts, posts: Posts, recent: Recent) -> Posts:
    """The posts that count in a spike or a surge: no junk, no flood, and no undated row of a file."""
    posts = _without_flood(worth_hearing(facts, posts, recent), recent)
    return posts[[message.ts is not None for message in facts.window.messages.at(posts.tolist())]]


def worth_hearing(facts: Facts, posts: Posts, recent: Recent) -> Posts:
    """Without those of muted stories, spam, chatter and adverts. A story is judged by its recent posts."""
    window, notes, is_heard = facts.window, facts.log.notes, []
    selling_words = families_table(window.analyzer, _SELLING_WORDS)
    numbers, rows, (ids, starts, stops, adverts) = _stories_of(
        recent, posts, window.vocabulary.keys, selling_words
    )
    verdicts = judge_all(window, rows, starts, stops).tolist()
    for story, size, verdict, selling in zip(
        ids.tolist(), (stops - starts).tolist(), verdicts, adverts.tolist(), strict=True
    ):
        junk = VERDICTS[verdict]
        if size < _SMALLEST_CHATTER:
            junk = None if junk == "chatter" else junk
        elif not junk and 2 * selling > size:
            junk = "spam"
        note = notes.get(story)
        is_heard.append(not ((note.muted or note.junk(Summary("", UNMARKED, junk=junk))) if note else junk))
    return posts if all(is_heard) else posts[np.array(is_heard)[numbers]]


def _without_flood(posts: Posts, recent: Recent) -> Posts:
    """The loudest author counts once, unless the stream has no other."""
    authors = recent.rows["author"]
    if len(named := list(filter(None, authors[posts].tolist()))) == len(set(named)):
        return posts
    counts = Counter(named)
    loudest = min(counts, key=lambda author: (-counts[author], author))
    if (authors[recent.kept()] == loudest).all():
        return posts
    return np.delete(posts, np.flatnonzero(authors[posts] == loudest)[:-1])


@compiled
def _stories_of(
    recent: Recent, posts: Posts, keys: NDArray[np.int64], selling_words: TermTable
) -> tuple[NDArray[np.int64], Posts, tuple[NDArray[np.int64], ...]]:
    """Number the stories of these posts, and gather their recent posts story by story.

    Returns each post's number; the gathered posts; and for each story its id, where its posts start and
    stop, and how many of them sell: they name an offer and the wares that it is for, and do not complain.
    """
    places, numbers, count = np.zeros(len(recent.stories), np.int32), np.empty(len(posts), np.int64), 0
    ids, starts, stops, adverts = np.zeros((4, len(posts)), np.int64)
    for at, post in enumerate(posts):
        slot = slot_of(recent, post)
        if not places[slot]:
            ids[count], count = recent.stories[slot].id, count + 1
            places[slot] = count
        numbers[at] = places[slot] - 1
    found, total = np.empty(recent.at + 1 - recent.first, np.int64), 0
    for post in range(recent.first, recent.at + 1):
        number = places[slot_of(recent, post)] - 1
        if number >= 0 and recent.rows[post].story != REMOVED:
            found[total], total = post, total + 1
            stops[number] += 1
    start = 0
    for number in range(count):
        starts[number], stops[number], start = start, start, start + stops[number]
    gathered = np.empty(total, np.int64)
    for post in found[:total]:
        number, row, has_offer, has_ware = places[slot_of(recent, post)] - 1, recent.rows[post], False, False
        gathered[stops[number]] = post
        stops[number] += 1
        for entry in recent.entries[row.start : row.stop]:
            family = look_up(keys[np.uint32(entry.term)], selling_words)
            has_offer, has_ware = has_offer | (family == _OFFER), has_ware | (family == _WARE)
        adverts[number] += has_offer and has_ware and not is_negative(row, recent.shapes[post])
    return numbers, gathered, (ids[:count], starts[:count], stops[:count], adverts[:count])
