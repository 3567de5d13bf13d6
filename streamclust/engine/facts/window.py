"""The messages that are kept, in the order that they came, each as a vector of weighted terms."""

import copy
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from streamclust.compiled import inner, slicing
from streamclust.domain.message import Message
from streamclust.engine.facts.message_list import MessageList
from streamclust.engine.facts.rows import REMOVED, ROW, in_pieces, tones_of
from streamclust.engine.facts.signatures import discount_signatures
from streamclust.growing import Growing, Struct, Structs
from streamclust.numbering import Numbering, renumber
from streamclust.text.analyzer import Analyzer
from streamclust.text.cleaning import MOST_CHARACTERS
from streamclust.text.extraction import SHAPE
from streamclust.text.vocabulary import EVERYDAY_RARITY
from streamclust.text.writing import WRITING

# A vector's length. Whole numbers make a story's sum the same in whatever order it was added up,
# which is why an engine restored from storage carries on exactly as the original would have.
UNIT = 1000
UBIQUITOUS = 0.1  # the share of texts at which a term loses half its weight
# A word that fills the stream is usually the brand's name, and gets little weight. But this many such words
# in one text mean that one event fills the stream, and they then keep a minimum weight, their `floor`.
CHORUS = 4

ENTRY = np.dtype([("term", "i4"), ("weight", "i2"), ("named", "?")], align=True)
TERM = np.dtype([("rarity", "f4"), ("group", "i4"), ("texts", "i4"), ("weight", "i4"), ("floor", "i4")])


class Vectors(NamedTuple):
    """A window as compiled code reads it."""

    rows: Structs
    shapes: Structs
    entries: Structs
    terms: Structs
    centres: NDArray[np.int8]


class Window:
    """Term weights stay as the last `weigh` set them, so vectors do not shift under the stories."""

    def __init__(self, analyzer: Analyzer) -> None:
        self.analyzer = analyzer
        self.messages = MessageList()
        self.rows, self.shapes = Growing(ROW), Growing(SHAPE)
        self.entries, self.terms = Growing(ENTRY), Growing(TERM)
        self.vocabulary = Numbering()
        self.writings = Growing(WRITING)  # by row, but only for those that the junk filter has read
        self.weighed = self.texts = 0  # how many messages, and distinct texts, the last `weigh` counted
        self.duration = 0.0  # the seconds that those span, without the first and last tenth

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def vectors(self) -> Vectors:
        return Vectors(
            self.rows.all, self.shapes.all, self.entries.all, self.terms.all, self.analyzer.vocabulary.centres
        )

    @property
    def size(self) -> int:
        """The bytes of memory that a window of stored messages takes."""
        arrays = (self.rows.all, self.shapes.all, self.entries.all, self.terms.all, self.writings.all)
        return self.messages.size + sum(array.nbytes for array in arrays) + 32 * len(self.vocabulary)

    def tones(self, rows: NDArray[np.integer] | slice = slice(None)) -> NDArray[np.int8]:
        """For these rows, or all, the tone that counts, as an index of `TONES`."""
        return tones_of(self.rows.all, self.shapes.all, rows)

    def append(self, messages: Sequence[Message], rows: Structs, packed: list[bytes] | None = None) -> None:
        """`rows` are those of `rows_of`. Where the messages' stored form is at hand, that is what is held."""
        start, first_term = len(self), len(self.terms)
        self.rows.extend(rows)
        self.messages.extend(packed or messages)
        for piece in in_pieces(np.minimum(rows["length"], MOST_CHARACTERS)):
            self._analyse([message.text for message in messages[piece]], self.rows.all[start:][piece])
        _weigh_terms(self.terms.all[first_term:], self.texts)
        _weigh_texts(self.vectors, start)

    def weigh(self, count: int) -> NDArray[np.int64]:
        """Weigh every term by how the first `count` messages use it. Return those with a signature."""
        self.terms.all["texts"] = 0
        self.weighed, self.texts = count, _count_texts(self.vectors, count)
        times = self.rows.all["time"][: count : count // 500 + 1]
        times = np.sort(times[times > 0])
        self.duration = float(times[-1 - len(times) // 10] - times[len(times) // 10]) if len(times) else 0.0
        _weigh_terms(self.terms.all, self.texts)
        signed = discount_signatures(self.rows.all[:count], self.entries.all, self.terms.all)
        _weigh_texts(self.vectors, 0)
        return signed

    def remove(self, row: int) -> None:
        """Forget a message at once. Its row and its vector stay until `keep` leaves them out."""
        self.messages.blank(row)
        self.rows.all[["story", "post", "author", "source", "geo"]][row] = (REMOVED, 0, 0, 0, 0)

    def keep(self, kept: NDArray[np.bool_]) -> None:
        """Forget all other rows, and the terms that only they used. `weigh` must follow."""
        at, lengths = np.flatnonzero(kept), self.rows.all["stop"] - self.rows.all["start"]
        self.entries.keep(np.repeat(kept, lengths))
        used = self.entries.all["term"].copy()
        terms, firsts = renumber(used, len(self.terms))
        self.entries.all["term"] = terms
        self.terms = Growing.of(self.terms.all.take(used[firsts]))
        self.vocabulary = Numbering.of(self.vocabulary.keys[used[firsts]])
        self.rows.keep(kept)
        self.shapes.keep(kept)
        self.writings.keep(kept)
        self.messages.keep(kept)
        rows = self.rows.all
        rows["stop"] = lengths[at].cumsum()
        rows["start"] = rows["stop"] - lengths[at]
        # Where an original has gone, the first of its copies takes its place.
        texts, firsts = renumber(rows["original"].copy(), len(kept))
        rows["original"] = firsts[texts]

    def copy(self, analyzer: Analyzer) -> "Window":
        """One that shares nothing that can change, for another thread."""
        return copy.deepcopy(self, {id(self.analyzer): analyzer, id(self.messages): self.messages.copy()})

    def _analyse(self, texts: list[str], rows: Structs) -> None:
        (offsets, words, shapes), first_entry = self.analyzer.words(texts), len(self.entries)
        terms, firsts = self.vocabulary.add(words["key"])
        new_terms, new_words = self.terms.grow(len(firsts)), words.take(firsts)
        new_terms["rarity"], new_terms["group"] = new_words["rarity"], new_words["group"]
        entries = self.entries.grow(len(terms))
        entries["term"], entries["named"] = terms, words["named"]
        rows["start"], rows["stop"] = first_entry + offsets[:-1], first_entry + offsets[1:]
        self.shapes.extend(shapes)


@slicing
def entries_of(vectors: Vectors, message: int) -> Structs:
    return vectors.entries[vectors.rows[message].start : vectors.rows[message].stop]


@inner
def _count_texts(vectors: Vectors, count: int) -> int:
    texts = 0
    for message in range(count):
        if vectors.rows[message].original == message:
            texts += 1
            for entry in entries_of(vectors, message):
                vectors.terms[entry.term].texts += 1
    return texts


@inner
def _weigh_term(term: Struct, texts: int) -> None:
    """A term weighs much if it is rare both in the language and in this stream.

    The second matters because every message of a subscription has the words of its query.
    """
    in_language = UNIT * _softened(min(term.rarity, 13) / 13)
    in_stream = _softened(np.log((texts + 25) / (term.texts + 8)) / np.log((texts + 25) / 8))
    # A brand is rare in any language, and in a mixed stream each of its spellings is far from everywhere.
    # Until there are texts enough to count, the language tells which words will be everywhere.
    expected = min(25 * np.exp(-term.rarity), 1.0) if term.rarity < EVERYDAY_RARITY else 0.0
    ubiquity = (term.texts + 25 * expected) / (texts + 25) / UBIQUITOUS
    term.weight = int(in_language * in_stream / (1 + ubiquity**2))
    term.floor = int(in_language / 2) if ubiquity > 1.5 and term.rarity > EVERYDAY_RARITY else 0


@inner
def _softened(value: float) -> float:
    """To the power of 5/8, by roots, which cost a tenth as much as a power."""
    root = np.sqrt(value)
    return float(root * np.sqrt(np.sqrt(root)))


@inner
def _weigh_terms(terms: Structs, texts: int) -> None:
    for at in range(len(terms)):
        _weigh_term(terms[at], texts)


@inner
def _weigh_texts(vectors: Vectors, first_message: int) -> None:
    for message in range(first_message, len(vectors.rows)):
        entries, voices, squares = entries_of(vectors, message), 0, 1
        for entry in entries:
            term = vectors.terms[np.uint32(entry.term)]
            entry.weight = term.weight + entry.named * (term.weight >> 3)
            voices, squares = voices + (term.floor > 1), squares + entry.weight * entry.weight
        if voices >= CHORUS:
            squares = 1
            for entry in entries:
                term = vectors.terms[entry.term]
                entry.weight = max(entry.weight, term.floor + entry.named * (term.floor >> 3))
                squares += entry.weight * entry.weight
        scale = UNIT / np.sqrt(squares)
        for entry in entries:
            entry.weight = int(entry.weight * scale)
