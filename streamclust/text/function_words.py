"""The function words of languages that have no class model, and would otherwise pass for rare words.

"die", "war" and "son" are English too, so such a word loses its weight only in a text of its language.
"""

from functools import cache

import numpy as np
import stopwordsiso
from numpy.typing import NDArray

from streamclust.compiled import inner
from streamclust.numbering import Numbering
from streamclust.text.classes import BUNDLED_NAMES
from streamclust.text.tokens import fold, hash_strings, stem

FOREIGN = 1  # flips the key of a function word, so that it is another term than the English word
FUNCTION_RARITY = 3.0  # about that of "the"

# A text's language is judged by naive Bayes. These are the rarities of words in a foreign language.
_LISTED, _UNLISTED = 6.5, 13.0
_CLEAR = 5.0  # the logarithm of the odds at which a text is taken for foreign
# The segmenter cuts a Japanese verb's endings off as words of their own, which no list has.
_ENDINGS = {
    "ja": [*map(chr, range(ord("ぁ"), ord("ん") + 1)), "した", "まし", "ませ", "ません", "でし", "って"]
}


def languages_of(keys: NDArray[np.int64]) -> NDArray[np.int64]:
    """For each stem, a bit for each language in which it is a function word."""
    numbering, languages = _table()
    return languages[numbering.find(keys)]


@cache
def _table() -> tuple[Numbering, NDArray[np.int64]]:
    lists = [
        [*filter(str.isprintable, stopwordsiso.stopwords(language)), *_ENDINGS.get(language, ())]
        for language in sorted(stopwordsiso.langs() - set(BUNDLED_NAMES))
    ]
    stems, numbering = stem(fold([word for words in lists for word in words])), Numbering()
    rows, _ = numbering.add(hash_strings(stems))
    bits = np.repeat(1 << np.arange(len(lists)), list(map(len, lists)))
    languages = np.zeros(len(numbering) + 1, np.int64)  # the last is for all other stems
    np.bitwise_or.at(languages, rows, bits * ~np.fromiter(map(str.isdigit, stems), np.bool_))
    return numbering, languages


@inner
def foreign_languages(languages: NDArray[np.int64], count: int, rarity: float) -> int:
    """The bits of the languages that explain a text best, or 0 if the class models do.

    It has `count` stems, with these `languages` and this sum of rarities.
    """
    odds = rarity - count * _UNLISTED - _CLEAR
    # Count for all languages at once. Each variable holds one binary digit of every language's count.
    ones = twos = fours = eights = many = 0
    for at in range(count):
        carry = languages[at]
        ones, carry = ones ^ carry, ones & carry
        twos, carry = twos ^ carry, twos & carry
        fours, carry = fours ^ carry, fours & carry
        eights, many = eights ^ carry, many | eights & carry
    best, most = ones | twos | fours | eights | many, 0
    for digit in (many, eights, fours, twos, ones):
        most = 2 * most + (best & digit != 0)
        best = best & digit or best
    return best if odds + most * (_UNLISTED - _LISTED) > 0 else 0
