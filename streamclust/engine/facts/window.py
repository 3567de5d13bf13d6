"""The messages that are kept, oldest first, each as a vector of weighted terms."""

from collections.abc import Sequence
from operator import attrgetter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from streamclust.compiled import inner
from streamclust.engine.clustering.copies import CopyFinder
from streamclust.engine.intake.admission import times_of
from streamclust.growing import Growing, Struct, Structs
from streamclust.message import Message
from streamclust.numbering import Numbering
from streamclust.text.analyzer import EVERYDAY_RARITY, SHAPE, Analyzer
from streamclust.text.tokens import hash_strings

# A vector's length. Whole numbers make a story's sum the same in whatever order it was added up,
# which is why an engine restored from storage carries on exactly as the original would have.
UNIT = 1000
UBIQUITOUS = 0.1  # the share of texts at which a term loses half its weight
# This many such words in one text are no brand's name, but an event that fills the stream. They keep a floor.
CHORUS = 4

ROW = np.dtype(
    [
        ("time", "f8"),  # the message's own, or NaN
        ("clock", "f8"),  # the stream's when it came
        ("author", "i8"),  # hashes, or 0
        ("source", "i8"),
        ("geo", "i8"),
        ("start", "i4"),  # its entries
        ("stop", "i4"),
        ("original", "i4"),  # the earliest row with nearly this text; itself if it is no copy
    ],
    align=True,
)
ENTRY = np.dtype([("term", "i4"), ("weight", "i4")])
TERM = np.dtype([("rarity", "f4"), ("group", "i4"), ("texts", "i4"), ("weight", "i4"), ("floor", "i4")])


class Vectors(NamedTuple):
    """A window as compiled code reads it."""

    rows: Structs
    entries: Structs
    terms: Structs
    centres: NDArray[np.int8]


class Window:
    """Term weights stay as the last `weigh` set them, so vectors do not shift under the stories."""

    def __init__(self, analyzer: Analyzer) -> None:
        self.analyzer = analyzer
        self.messages: list[Message] = []
        self.rows, self.shapes = Growing(ROW), Growing(SHAPE)
        self.entries, self.terms = Growing(ENTRY), Growing(TERM)
        self.vocabulary = Numbering()
        self._copies = CopyFinder()
        self.weighed = self.texts = 0  # the messages that terms were last weighed by, and the distinct ones

    def __len__(self) -> int:
        return len(self.messages)

    @property
    def vectors(self) -> Vectors:
        return Vectors(self.rows.all, self.entries.all, self.terms.all, self.analyzer.centres)

    def append(self, messages: Sequence[Message], clocks: NDArray[np.float64]) -> None:
        features = self.analyzer([message.text for message in messages])
        start, first_entry = len(self), len(self.entries)
        terms, firsts = self.vocabulary.add(features.words["key"].copy())
        new_terms, words = self.terms.grow(len(firsts)), features.words[firsts]
        new_terms["rarity"], new_terms["group"] = words["rarity"], words["group"]
        self.entries.grow(len(terms))["term"] = terms
        rows = self.rows.grow(len(messages))
        rows["start"], rows["stop"] = first_entry + features.offsets[:-1], first_entry + features.offsets[1:]
        rows["time"], rows["clock"] = times_of(messages), clocks
        for field in ("author", "source", "geo"):
            if any(map(attrgetter(field), messages)):
                values = [value or "" for value in map(attrgetter(field), messages)]
                rows[field] = hash_strings(values) * np.array(list(map(bool, values)))
        self.shapes.extend(features.shapes)
        self.messages += messages
        self._copies.link(self.rows.all, self.entries.all, self.vocabulary.keys, start)
        _weigh(self.vectors, self.texts, len(self.terms) - len(firsts), start)

    def weigh(self, count: int) -> None:
        """Weigh every term by how the first `count` messages use it."""
        self.terms.all["texts"] = 0
        self.weighed, self.texts = count, _count_texts(self.vectors, count)
        _weigh(self.vectors, self.texts, 0, 0)

    def drop(self, count: int) -> None:
        """Forget the oldest messages, and the terms that only they used. `weigh` must follow."""
        terms, keys = self.terms.all, self.vocabulary.keys
        first_entry = self.rows.all["stop"][count - 1]
        used = self.entries.all["term"][first_entry:]
        self.entries, self.terms = Growing(ENTRY), Growing(TERM)
        self.vocabulary, self._copies = Numbering(), CopyFinder()
        self.entries.grow(len(used))["term"], firsts = self.vocabulary.add(keys[used])
        self.terms.extend(terms.take(used[firsts]))
        self.shapes.drop(count)
        self.rows.drop(count)
        self.rows.all["start"] -= first_entry
        self.rows.all["stop"] -= first_entry
        self.messages = self.messages[count:]
        self._copies.link(self.rows.all, self.entries.all, self.vocabulary.keys, 0)


@inner
def _count_texts(vectors: Vectors, count: int) -> int:
    texts = 0
    for message in range(count):
        row = vectors.rows[message]
        if row.original == message:
            texts += 1
            for at in range(row.start, row.stop):
                vectors.terms[vectors.entries[at].term].texts += 1
    return texts


@inner
def _weigh_term(term: Struct, texts: int) -> None:
    """Rare in the language and rare in this stream, where every message has the subscription's own words."""
    in_language = UNIT * (min(term.rarity, 13) / 13) ** 0.7
    in_stream = np.log((texts + 25) / (term.texts + 5)) / np.log((texts + 25) / 5)
    # A brand is rare in any language, and in a mixed stream each of its spellings is far from everywhere.
    # Until there are texts enough to count, the language tells which words will be everywhere.
    expected = min(25 * np.exp(-term.rarity), 1.0) if term.rarity < EVERYDAY_RARITY else 0.0
    ubiquity = (term.texts + 25 * expected) / (texts + 25) / UBIQUITOUS
    term.weight = int(in_language * in_stream / (1 + ubiquity**2))
    term.floor = int(in_language / 2) if ubiquity > 1.5 and term.rarity > EVERYDAY_RARITY else 0


@inner
def _weigh(vectors: Vectors, texts: int, first_term: int, first_message: int) -> None:
    rows, entries, terms, _ = vectors
    for term in range(first_term, len(terms)):
        _weigh_term(terms[term], texts)
    for message in range(first_message, len(rows)):
        start, stop, voices, squares = rows[message].start, rows[message].stop, 0, 1
        for at in range(start, stop):
            voices += terms[entries[at].term].floor > 0
        for at in range(start, stop):
            entries[at].weight = max(
                terms[entries[at].term].weight, terms[entries[at].term].floor * (voices >= CHORUS)
            )
            squares += entries[at].weight ** 2
        scale = UNIT / np.sqrt(squares)
        for at in range(start, stop):
            entries[at].weight = int(entries[at].weight * scale)
