"""What the junk scorer sees of a post and of its story. Each signal lies between 0 and about 1."""

import numpy as np
from numpy.typing import NDArray

from streamclust.compiled import compiled, inner
from streamclust.config import DAY, HOUR
from streamclust.engine.facts.rows import in_pieces
from streamclust.engine.facts.window import Window
from streamclust.engine.view.junk.cues import CUES, families_table
from streamclust.engine.view.term_table import TermTable, look_up
from streamclust.growing import Struct, Structs
from streamclust.text import writing as marks
from streamclust.text.writing import read_writings

SAMPLE = 12  # posts that stand for a large story

OF_STORY = ("size", "copies", "own_copies", "addressees", "same_opening", "burst", "trickle", "evergreen")
NAMES = (
    *CUES,
    *("wordless", "short", "length", "repeats", "stuffed", "hashtags", "tag_pile"),
    *("tag_first", "tag_last", "link", "reply"),
    *("lower_first", "no_capitals", "capitals", "digits", "verb", "verbless"),
    *("unpunctuated", "commas", "stop", "colon", "question", "exclamation", "quote", "bracket"),
    # These are products of other signals, which mean more together than apart.
    *("bare_query", "bare_question", "short_link", "lower_link", "verbless_link", "repeating_link"),
    *("verbless_offer", "lower_brand", "complaint", "canned", "cut_at_start", "cut_at_end"),
    *OF_STORY,
)
_SIGNALS = np.dtype([(name, "f4") for name in NAMES])
_COUNT = len(NAMES)


def signals_of(
    window: Window, rows: NDArray[np.int64], starts: NDArray[np.int64], stops: NDArray[np.int64]
) -> tuple[NDArray[np.float32], NDArray[np.int64]]:
    """The signals of an even sample of each story's posts, a line each, and where each story's lines end.

    A story is `rows[start:stop]`. A post's text is read only the first time that it is in a sample.
    """
    if len(writings := window.writings) < len(window):
        writings.fit(len(window))
    posts, ends, unread = _sample(rows, starts, stops, writings.room)
    for piece in in_pieces(window.rows.room["length"][unread]):
        some = unread[piece]
        read_writings([post.text for post in window.messages.at(some.tolist())], writings.room, some)
    arrays = (window.rows.room, window.shapes.room, writings.room, window.entries.room, window.terms.room)
    return _signals(posts, ends, *arrays, window.vocabulary.keys, families_table(window.analyzer)), ends


@compiled
def _sample(
    rows: NDArray[np.int64], starts: NDArray[np.int64], stops: NDArray[np.int64], writings: Structs
) -> tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.int64]]:
    """The sampled rows, where each story's end among them, and those whose writing has not been read."""
    posts, unread = np.empty(SAMPLE * len(starts), np.int64), np.empty(SAMPLE * len(starts), np.int64)
    ends, count, missing = np.empty(len(starts), np.int64), 0, 0
    for story in range(len(starts)):
        size = stops[story] - starts[story]
        for at in range(min(size, SAMPLE)):
            row = rows[starts[story] + (at if size <= SAMPLE else int((at + 0.5) / SAMPLE * size))]
            posts[count] = unread[missing] = row
            count, missing = count + 1, missing + (not writings[row].is_read)
        ends[story] = count
    return posts[:count], ends, unread[:missing]


@compiled
def _signals(
    posts: NDArray[np.int64],
    ends: NDArray[np.int64],
    rows: Structs,
    shapes: Structs,
    writings: Structs,
    entries: Structs,
    terms: Structs,
    keys: NDArray[np.int64],
    cues: TermTable,
) -> NDArray[np.float32]:
    signals = np.zeros(len(posts), _SIGNALS)
    # The same memory by index; the cues come first.
    lines = signals.view(np.float32).reshape(len(posts), _COUNT)
    for post, row in enumerate(posts):
        has_brand = False
        for at in range(rows[row].start, rows[row].stop):
            has_brand |= terms[entries[at].term].floor > 0  # a rare word that fills the stream
            family = look_up(keys[entries[at].term], cues)
            if family >= 0:
                lines[post, family] += 0.75 - 0.6 * lines[post, family]  # each further word adds less
        _of_post(signals[post], shapes[row], writings[row], has_brand)
    start = 0
    for end in ends:
        if end - start > 1:
            _of_story(signals[start:end], posts[start:end], writings, rows, entries)
        start = end
    return lines


@inner
def _of_post(signal: Struct, shape: Struct, writing: Struct, has_brand: bool) -> None:
    words, counts = max(shape.words, 1), writing.counts
    signal.short, signal.length = min(3 / words, 1.0), min(words / 24, 1.0)
    signal.repeats, signal.hashtags = min(2 * shape.repeats / words, 1.0), shape.hashtags / words
    signal.wordless, signal.stuffed = shape.words == 0, min(max(shape.repeats - 2, 0) / words * 4, 1.0)
    signal.tag_pile = shape.hashtags > 3 and 3 * shape.hashtags > 2 * words
    signal.tag_first, signal.tag_last = writing.tag_first, writing.tag_last
    signal.link, signal.reply = shape.links > 0, writing.addressee != 0

    capitals, punctuation = counts[marks.UPPER] - (writing.first == marks.UPPER), 0
    signal.lower_first = writing.first == marks.LOWER
    signal.no_capitals = counts[marks.LOWER] > 0 and not capitals
    signal.capitals, signal.digits = min(capitals / words, 1.0), counts[marks.DIGIT] > 0
    signal.verb, signal.verbless = writing.verb, writing.cyrillic and not writing.verb

    for kind in range(marks.COMMA, len(counts)):
        punctuation += counts[kind]
    signal.unpunctuated, signal.commas = not punctuation, min(3 * counts[marks.COMMA] / words, 1.0)
    signal.stop, signal.colon = counts[marks.STOP] > 0, counts[marks.COLON] > 0
    signal.question, signal.exclamation = counts[marks.QUESTION] > 0, counts[marks.EXCLAMATION] > 0
    signal.quote, signal.bracket = counts[marks.QUOTE] > 0, counts[marks.BRACKET] > 0

    signal.bare_query = signal.unpunctuated * signal.no_capitals
    signal.bare_question = signal.unpunctuated * signal.asking
    signal.short_link, signal.lower_link = signal.link * signal.short, signal.link * signal.no_capitals
    signal.verbless_link, signal.repeating_link = signal.link * signal.verbless, signal.link * signal.repeats
    signal.lower_brand = signal.no_capitals * has_brand
    signal.verbless_offer = signal.verbless * max(signal.wares, signal.pitch)
    signal.canned = signal.reply * signal.service * max(signal.greeting, signal.listener, signal.thanks)
    signal.complaint = max(signal.trouble, signal.denial) * (1 - signal.link) * (1 - signal.service / 1.25)
    # Text spinners start and end in mid-sentence, while people who skip one capital skip them all.
    if not (signal.link or signal.reply):
        signal.cut_at_start = (signal.lower_first and capitals > 0) * min(words / 12, 1.0)
        signal.cut_at_end = (writing.last in (marks.LOWER, marks.COMMA)) * signal.stop * signal.length


@inner
def _of_story(
    signals: Structs, posts: NDArray[np.int64], writings: Structs, rows: Structs, entries: Structs
) -> None:
    """Fill in the signals of the story as a whole. They compare posts, so for a lone post all are 0."""
    copies = own_copies = addressees = same_opening = timed = 0
    for post in range(len(posts)):
        row, addressee = rows[posts[post]], writings[posts[post]].addressee
        copy = own_copy = answered = opened = False
        for earlier in range(post):
            other = rows[posts[earlier]]
            copy |= row.original == other.original
            own_copy |= row.original == other.original and row.author == other.author != 0
            answered |= addressee == writings[posts[earlier]].addressee
            if row.start < row.stop and other.start < other.stop:
                opened |= entries[row.start].term == entries[other.start].term
        copies, own_copies, same_opening = (
            copies + copy,
            own_copies + own_copy,
            same_opening + (opened > copy),
        )
        addressees += addressee != 0 and not answered
        timed += not np.isnan(row.time)
    # News comes in a burst, while adverts and canned replies trickle in. `duration` is how long the middle
    # half of the posts took.
    size, duration, burst = 1 - 1 / np.sqrt(len(posts)), 0.0, 0.0
    if timed == len(posts):
        duration = _time_at(timed * 3 // 4, posts, rows) - _time_at(timed // 4, posts, rows)
        burst = size / (1 + duration / (6 * HOUR)) * (timed > 2)
    for post in range(len(posts)):
        signal = signals[post]
        signal.size, signal.same_opening = size, same_opening / len(posts)
        signal.copies, signal.own_copies = copies / len(posts), own_copies / len(posts)
        signal.addressees = max(addressees - 1, 0) / len(posts)
        signal.burst = burst * (1 - signal.own_copies)
        signal.trickle = duration / (duration + 2 * DAY)
        signal.evergreen = signal.trickle * signal.copies


@inner
def _time_at(rank: int, posts: NDArray[np.int64], rows: Structs) -> float:
    """The time of this rank among the posts. It does not sort, because `inner` code cannot allocate."""
    found = -np.inf
    for post in posts:
        earlier = 0
        for other in posts:
            earlier += rows[other].time < rows[post].time
        found = max(found, rows[post].time) if earlier <= rank else found
    return float(found)
