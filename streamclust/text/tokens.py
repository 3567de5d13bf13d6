"""Texts to tokens, a batch at a time. Each distinct spelling is folded only once."""

from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np
import Stemmer
from numpy.typing import NDArray

from streamclust.domain.entities import unescape
from streamclust.growing import Growing
from streamclust.numbering import Numbering
from streamclust.text.cleaning import plain_text
from streamclust.text.folding import bare, fold
from streamclust.text.scan import CHARACTER_TYPES, HANDLE, LINK, gather, hash_spans, scan
from streamclust.text.segmenting import segment, unspaced

LEXICON_LIMIT = 300_000  # spellings; past this the tokenizer starts a new lexicon, which keeps memory flat


def stem(forms: Sequence[str]) -> list[str]:
    """Stem folded words. Each stemmer leaves the other's alphabet alone."""
    english, russian = Stemmer.Stemmer("english", 0).stemWords, Stemmer.Stemmer("russian", 0).stemWords
    forms = [bare(form) if "'" in form or "_" in form else form for form in forms]
    is_ascii = np.frombuffer(bytes(map(str.isascii, forms)), np.bool_)
    if is_ascii.all():
        return english(forms)
    stems = np.array(forms, object)
    stems[is_ascii] = english(stems[is_ascii].tolist())
    # One pass cuts "газпром" to "газпр" but "газпрома" only to "газпром"; a second brings them together.
    once = russian(stems[~is_ascii].tolist())
    distinct = dict.fromkeys(once)
    stems[~is_ascii] = list(map(dict(zip(distinct, russian(distinct), strict=True)).get, once))
    return stems.tolist()


def hash_strings(strings: Sequence[str]) -> NDArray[np.int64]:
    """64-bit hashes that are the same in every process and release."""
    return hash_spans(*joined_codes(strings)[1:])


def joined_codes(parts: Sequence[str]) -> tuple[str, NDArray[np.uint32], NDArray[np.int64]]:
    """The parts, each followed by a space; the code points of that; and where those spaces are."""
    joined = " ".join([*parts, ""])
    ends = (np.fromiter(map(len, parts), np.int64, len(parts)) + 1).cumsum() - 1
    return joined, np.array([joined]).view(np.uint32)[: len(joined)], ends


class Lexicon:
    """The spellings met so far. It only grows, so what is derived from an entry can be kept.

    Entry 0 stands for every link.
    """

    def __init__(self) -> None:
        self.numbering = Numbering.of(np.zeros(1, np.int64))
        # Folded forms as lines of UTF-8. As strings they would take four times the memory.
        self._lines, self._ends = bytearray(b"\n"), Growing.of(np.array([0, 1], np.int32))
        self._is_word = bytearray(1)

    def __len__(self) -> int:
        return len(self._is_word)

    def add(self, spellings: str, is_word: NDArray[np.bool_]) -> None:
        """A line for each new entry of `numbering`, as `gather` gives them."""
        pieces = spellings.split("\t")
        pieces[1::2] = fold(pieces[1::2])
        lines = "".join(pieces).encode()
        ends = np.flatnonzero(np.frombuffer(lines, np.uint8) == ord("\n")) + len(self._lines) + 1
        self._ends.extend(ends.astype(np.int32))
        self._lines += lines
        self._is_word += is_word.tobytes()

    def forms(self, entries: NDArray[np.int32]) -> list[str]:
        lines = map(slice, self._ends.room[entries].tolist(), self._ends.room[entries + 1].tolist())
        return b"".join(map(self._lines.__getitem__, lines)).decode().split("\n")[:-1]

    def words(self, start: int = 0) -> tuple[NDArray[np.int64], list[str]]:
        """The words among the entries from this one on, and their forms. Handles are no words."""
        forms, is_word = self._lines[self._ends.room[start] :].decode().split("\n"), self._is_word[start:]
        return start + np.flatnonzero(np.frombuffer(is_word, np.bool_)), list(compress(forms, is_word))


class Tokens(NamedTuple):
    """A batch's tokens, flat: those of text i are at `offsets[i]:offsets[i + 1]`.

    Attributes:
        text: The texts joined, without markup. `starts` and `stops` point into it, past any # or @.
        codes: Its code points.
        kinds: WORD, HASHTAG, LINK and so on, as `scan` defines them.
        words: Entries of `lexicon`.
        hashes: Of each token as it is spelled, though most are without their case.
        ends: Where each text ends in `codes`.
    """

    text: str
    codes: NDArray[np.uint32]
    offsets: NDArray[np.int64]
    starts: NDArray[np.int32]
    stops: NDArray[np.int32]
    kinds: NDArray[np.uint8]
    words: NDArray[np.int32]
    hashes: NDArray[np.int64]
    lexicon: Lexicon
    ends: NDArray[np.int64]


class Tokenizer:
    """Splits texts in any mix of languages. Use one for each thread.

    >>> stem(Tokenizer()(["Сбои в #Сбербанке, banks say"]).lexicon.words()[1])
    ['сбо', 'в', 'сбербанк', 'bank', 'say']
    """

    def __init__(self) -> None:
        self.lexicon = Lexicon()

    def __call__(self, texts: Sequence[str], *, japanese: bool = False) -> Tokens:
        """`japanese` settles how Han characters are read in a text that has no kana."""
        if len(self.lexicon) > LEXICON_LIMIT:
            self.lexicon = Lexicon()
        texts = [
            _without_markup(text) if "&" in text or "<" in text or "]" in text or "*" in text else text
            for text in texts
        ]
        joined, codes, ends = joined_codes(texts)
        if len(found := unspaced(codes)):
            for at in np.unique(ends.searchsorted(found)).tolist():
                texts[at] = segment(texts[at], japanese=japanese)
            joined, codes, ends = joined_codes(texts)
        offsets, starts, stops, kinds, hashes = scan(codes, ends, CHARACTER_TYPES)
        words, firsts = self.lexicon.numbering.add(np.where(kinds == LINK, 0, hashes))
        if len(firsts):
            spellings = str(gather(codes, starts[firsts], stops[firsts], CHARACTER_TYPES).data, "utf-32-le")
            self.lexicon.add(spellings, kinds[firsts] != HANDLE)
        return Tokens(joined, codes, offsets, starts, stops, kinds, words, hashes, self.lexicon, ends)


def _without_markup(text: str) -> str:
    """Addresses move to the end, where they still count as links and break no phrase."""
    decoded = unescape(text)
    if "<" not in decoded and "](" not in decoded and "**" not in decoded:
        return decoded  # other markup is signs around words, which the scan skips
    addresses: list[str] = []
    text = plain_text(text, addresses)
    return " ".join(
        [text, *(address for address in addresses if address.startswith(("http://", "https://")))]
    )
