"""The function words of languages that have no class model, and would otherwise pass for rare words.

"die", "war" and "son" are English too, so such a word loses its weight only in a text of its language.
"""

from functools import cache

import numpy as np
import stopwordsiso
from numpy.typing import NDArray

from streamclust.compiled import inner
from streamclust.growing import Structs
from streamclust.numbering import Numbering
from streamclust.text.classes import BUNDLED_NAMES
from streamclust.text.tokens import fold, hash_strings, stem

FOREIGN = 1  # flips the key of a function word, so that it is another term than the English word
FUNCTION_RARITY = 3.0  # about that of "the"

# A text's language is judged by naive Bayes. These are the rarities of words in a foreign language.
_LISTED, _UNLISTED = 6.5, 13.0
_CLEAR = 5.0  # the logarithm of the odds at which a text is taken for foreign


def languages_of(keys: NDArray[np.int64]) -> NDArray[np.int64]:
    """For each stem, a bit for each language in which it is a function word."""
    numbering, languages = _table()
    return languages[numbering.find(keys)]


@cache
def _table() -> tuple[Numbering, NDArray[np.int64]]:
    lists = [
        list(filter(str.isprintable, stopwordsiso.stopwords(language)))
        for language in sorted(stopwordsiso.langs() - set(BUNDLED_NAMES))
    ]
    stems, numbering = stem(fold([word for words in lists for word in words])), Numbering()
    rows, _ = numbering.add(hash_strings(stems))
    bits = np.repeat(1 << np.arange(len(lists)), list(map(len, lists)))
    languages = np.zeros(len(numbering) + 1, np.int64)  # the last is for all other stems
    np.bitwise_or.at(languages, rows, bits * ~np.fromiter(map(str.isdigit, stems), np.bool_))
    return numbering, languages


@inner
def foreign_languages(words: Structs, start: int, stop: int, languages: NDArray[np.int64]) -> int:
    """The bits of the languages that explain `words[start:stop]` best, or 0 if the class models do."""
    odds, listed, candidates = -_CLEAR, 0, 0
    for at in range(stop - start):
        odds += words[start + at].rarity - _UNLISTED
        listed += languages[at] != 0
        candidates |= languages[at]
    if odds + listed * (_UNLISTED - _LISTED) <= 0:
        return 0
    best = most = 0
    while candidates:
        language, hits = candidates & -candidates, 0
        for at in range(stop - start):
            hits += languages[at] & language != 0
        if hits >= most:
            best, most = language | (best if hits == most else 0), hits
        candidates ^= language
    return best if odds + most * (_UNLISTED - _LISTED) > 0 else 0
