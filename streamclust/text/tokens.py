"""Texts to tokens, a batch at a time. Each distinct spelling is folded and stemmed only once."""

import re
import unicodedata
from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np
import Stemmer
from numpy.typing import NDArray

from streamclust.entities import unescape
from streamclust.numbering import Numbering
from streamclust.text.scan import CHARACTER_TYPES, HANDLE, LINK, gather, hash_spans, scan

LEXICON_LIMIT = 300_000  # spellings; past this the tokenizer starts a new lexicon, which keeps memory flat

_HAN = re.compile("[\u3400-\u9fff][\u3400-\u9fff]*")  # searches twice as fast as with "+"


def fold(spellings: Sequence[str]) -> list[str]:
    """Lower case, plain letters for styled ones, е for ё, and no stress marks or soft hyphens."""
    return _folded("\n".join(spellings)).split("\n") if spellings else []


def _folded(text: str) -> str:
    text = unicodedata.normalize("NFKC", text).lower()
    for old, new in (("ё", "е"), ("’", "'"), ("\u0301", ""), ("\xad", "")):
        text = text.replace(old, new)
    return text


def stem(forms: Sequence[str]) -> list[str]:
    """Stem folded words. Each stemmer leaves the other's alphabet alone."""
    english, russian = Stemmer.Stemmer("english", 0).stemWord, Stemmer.Stemmer("russian", 0).stemWord
    # One pass cuts "газпром" to "газпр" but "газпрома" only to "газпром"; a second brings them together.
    return [english(form) if form.isascii() else russian(russian(form)) for form in forms]


def hash_strings(strings: Sequence[str]) -> NDArray[np.int64]:
    """64-bit hashes that are the same in every process and release."""
    return hash_spans(*_joined(strings)[1:])


def _joined(parts: Sequence[str]) -> tuple[str, NDArray[np.uint32], NDArray[np.int64]]:
    """The parts, each followed by a space; the code points of that; and where those spaces are."""
    joined = " ".join([*parts, ""])
    ends = (np.fromiter(map(len, parts), np.int64, len(parts)) + 1).cumsum() - 1
    return joined, np.frombuffer(joined.encode("utf-32-le", "surrogatepass"), np.uint32), ends


class Lexicon:
    """The spellings met so far. It only grows, so what is derived from an entry can be kept.

    Entry 0 stands for every link.
    """

    def __init__(self) -> None:
        self.forms = [""]
        self.stems = [""]
        self.numbering = Numbering()
        self.numbering.add(np.zeros(1, np.int64))

    def __len__(self) -> int:
        return len(self.forms)


class Tokens(NamedTuple):
    """A batch's tokens, flat: those of text i are at `offsets[i]:offsets[i + 1]`.

    Attributes:
        text: The texts joined, with entities decoded. `starts` and `stops` point into it, past any # or @.
        kinds: WORD, NUMBER, HASHTAG, HANDLE or LINK, as `scan` defines them.
        words: Entries of `lexicon`.
        hashes: Of each token as it is spelled.
    """

    text: str
    offsets: NDArray[np.int64]
    starts: NDArray[np.int32]
    stops: NDArray[np.int32]
    kinds: NDArray[np.uint8]
    words: NDArray[np.int32]
    hashes: NDArray[np.int64]
    lexicon: Lexicon


class Tokenizer:
    """Splits texts in any mix of languages. Use one for each thread.

    >>> Tokenizer().stems(["Сбои в #Сбербанке, banks say"])
    [['сбо', 'в', 'сбербанк', 'bank', 'say']]
    """

    def __init__(self) -> None:
        self.lexicon = Lexicon()

    def __call__(self, texts: Sequence[str]) -> Tokens:
        if len(self.lexicon) > LEXICON_LIMIT:
            self.lexicon = Lexicon()
        texts = [text if text.isascii() and "&" not in text else _prepared(text) for text in texts]
        joined, codes, ends = _joined(texts)
        offsets, starts, stops, kinds, hashes = scan(codes, ends, CHARACTER_TYPES)
        words, firsts = self.lexicon.numbering.add(np.where(kinds == LINK, 0, hashes))
        if len(firsts):
            spellings = gather(codes, starts[firsts], stops[firsts]).tobytes().decode("utf-32-le")
            forms = _folded(spellings).split("\n")[:-1]
            self.lexicon.forms += forms
            # Nearly half the new spellings in tweets are handles, which have no stem to find.
            is_word = (kinds[firsts] != HANDLE).tolist()
            stems = iter(stem(list(compress(forms, is_word))))
            self.lexicon.stems += [
                next(stems) if word else form for form, word in zip(forms, is_word, strict=True)
            ]
        return Tokens(joined, offsets, starts, stops, kinds, words, hashes, self.lexicon)

    def stems(self, texts: Sequence[str]) -> list[list[str]]:
        """Each text's stems, without links."""
        tokens = self(texts)
        words, offsets = tokens.words.tolist(), tokens.offsets.tolist()
        stems = tokens.lexicon.stems
        return [
            [stems[word] for word in words[offsets[i] : offsets[i + 1]] if word] for i in range(len(texts))
        ]


def _prepared(text: str) -> str:
    return _HAN.sub(_segment_chinese, unescape(text))


def _segment_chinese(run: re.Match[str]) -> str:
    import rjieba  # its dictionary is slow to load, and most streams never need it

    return f" {' '.join(rjieba.cut(run[0]))} "
