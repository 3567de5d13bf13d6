"""A closer look at the posts that have stopped the gate: which of them are the burst, and what they share."""

import numpy as np
from numpy.typing import NDArray

from streamclust.compiled import compiled, inner
from streamclust.config import HOUR
from streamclust.engine.alerts.gate import SOURED, SURGE_DRAIN, WORDS, Words, owner_of
from streamclust.engine.alerts.recent import Posts, Recent, leading_story, slot_of
from streamclust.engine.alerts.usual import NEGATIVE, STORY, VOLUME, busy_rate
from streamclust.engine.facts.rows import is_negative
from streamclust.engine.view.order import oldest_first
from streamclust.growing import Struct, Structs
from streamclust.text.vocabulary import EVERYDAY_RARITY

_SAMPLE = 256  # posts that are read of a larger burst
_SOUR_SHARE = 2 / 3  # of an incident's latest posts are negative once it has turned bad
_LEADING_SHARE = 1 / 3  # of a surge's posts are in one story if they are related
_COMMON_SHARE = 0.2  # of a burst's posts must have a word for it to mark them
_FEW_EARLIER, _EARLIER_SHARE = 20, 0.05  # so many earlier posts, plus this share, may have its words too


@compiled
def find_burst(
    states: Structs,
    recent: Recent,
    words: Words,
    found: int,
    owner: int,
    since: float,
    now: float,
    drain: float,
    level: float,
) -> tuple[Posts, float, float, int]:
    """Count again what the gate has `found`, by the posts' own times.

    Returns the burst, its excess, the drain at which it has that, and how many posts there were `since`.
    """
    state, rows, slot = states[0], recent.rows, slot_of(recent, recent.at)
    posts, count = np.empty(recent.at + 1 - recent.first, np.int64), 0
    for post in range(recent.first, recent.at + 1):
        if not since < rows[post].time <= now or (found == STORY and slot_of(recent, post) != slot):
            continue
        if found not in (NEGATIVE, SOURED) or is_negative(rows[post], recent.shapes[post]):
            posts[count] = post
            count += owner_of(state, rows[post], words, now) == owner
    burst, excess, start = burst_of(rows, posts[:count], now, drain)
    if excess < level:
        return burst, excess, drain, count
    if found == STORY:
        excess *= not _is_outnumbered(state, recent, words, len(burst), start, now)
    elif found == SOURED:
        its_own = 0
        for row in rows[recent.first : recent.at + 1]:
            its_own += row.time >= start and owner_of(state, row, words, now) == owner
        excess *= len(burst) >= _SOUR_SHARE * its_own
    # A slow rise of unrelated posts is mostly a stream whose busy hours move from day to day.
    elif owner < 0 and now - start > HOUR and leading_story(recent, burst)[1] < _LEADING_SHARE * len(burst):
        drain = max(drain, SURGE_DRAIN * busy_rate(state.days, found, int(now / HOUR), state.usual.room))
        burst, excess, _ = burst_of(rows, burst, now, drain)
    return burst, excess, drain, count


@compiled
def burst_of(rows: Structs, posts: Posts, now: float, drain: float) -> tuple[Posts, float, float]:
    """The latest posts that are furthest above a rate of `drain` a second, by how many, and their start."""
    burst, excess, start, count = oldest_first(rows, posts), -np.inf, now, 0
    for size in range(1, len(posts) + 1):
        time = rows[burst[-size]].time
        if size - drain * (now - time) > excess:
            excess, start = size - drain * (now - time), time
    for post in posts:
        burst[count] = post
        count += rows[post].time >= start
    return burst[:count], excess if count else 0.0, start


@inner
def _is_outnumbered(state: Struct, recent: Recent, words: Words, size: int, start: float, now: float) -> bool:
    """A large incident has many stories. To be news, one must outnumber the posts of all that go on."""
    known, slot, is_surging = 0, slot_of(recent, recent.at), state.series[VOLUME].held > 0
    for post in range(recent.at, recent.first - 1, -1):
        row = recent.rows[post]
        if row.time >= start:
            owner = owner_of(state, row, words, now)
            is_its_own = slot_of(recent, post) == slot and row.time <= now
            known += owner >= 0 or (owner == -1 and is_surging and not is_its_own)
            if known > size:
                return True
    return False


@compiled
def own_words(
    states: Structs, recent: Recent, words: Words, terms: Structs, burst: Posts, start: float, now: float
) -> tuple[NDArray[np.int64], float]:
    """The keys of the words that mark a burst, and how many of its posts have none of them.

    Many of its posts have each of them. Few posts before its `start` have any, but for those of incidents.
    """
    (entries, keys, _), rows, step = words, recent.rows, len(burst) // _SAMPLE + 1
    sample, uses, common = (len(burst) + step - 1) // step, np.zeros(len(terms), np.int32), []
    least = int(np.ceil(max(_COMMON_SHARE * sample, 3)))
    for at in range(0, len(burst), step):
        for entry in entries[rows[burst[at]].start : rows[burst[at]].stop]:
            uses[entry.term] += 1
            if uses[entry.term] == least and terms[entry.term].rarity > EVERYDAY_RARITY:
                common.append(entry.term)
    before, earlier = np.zeros(len(terms), np.int32), 0
    for row in rows[recent.first : recent.at + 1 if common else 0]:
        if row.time < start and owner_of(states[0], row, words, now) == -1:
            earlier += 1
            for entry in entries[row.start : row.stop]:
                before[np.uint32(entry.term)] += 1
    chosen, count, room = np.empty(WORDS, np.int64), 0, _FEW_EARLIER + _EARLIER_SHARE * earlier
    while count < WORDS:
        best = -1
        for term in common:
            is_free = uses[term] > 0 and before[term] <= room
            if is_free and (best < 0 or (uses[term], keys[best]) > (uses[best], keys[term])):
                best = term
        if best < 0:
            break
        chosen[count], uses[best], count, room = keys[best], -1, count + 1, room - before[best]
    marked = 0
    for at in range(0, len(burst), step):
        is_marked = False
        for entry in entries[rows[burst[at]].start : rows[burst[at]].stop]:
            is_marked |= uses[entry.term] < 0
        marked += is_marked
    return chosen[:count], len(burst) * (1 - marked / sample)
