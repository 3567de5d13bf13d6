"""What a name's Russian and Latin spellings have in common."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from streamclust.compiled import compiled

_TO_LATIN = str.maketrans(
    dict(zip("абвгдезийклмнопрстуфхыэ", "abvgdeziiklmnoprstufhie", strict=True))
    | {"ж": "zh", "ц": "ts", "ч": "ch", "ш": "sh", "щ": "shch", "ю": "iu", "я": "ia", "ъ": "", "ь": ""}
)
# Spellings on which romanisations disagree, replaced in this order. A capital protects a result from later
# rules.
_SAME_SOUNDS = {
    "'s\n": "\n", "'": "", "shch": "W", "sch": "W", "ch": "C", "ce": "se", "ci": "si", "c": "k", "q": "k",
    "x": "ks", "w": "v", "ph": "f", "kh": "h", "dzh": "j", "ye": "e", "y": "i",
}  # fmt: skip
# Looser rules, for clustering only. One wrong match among a story's many words does little harm, but in a
# query it would.
_NEAR_SOUNDS = {
    "zh": "j", "tC": "C", "W": "sh", "tz": "s", "ts": "s", "z": "s", "th": "t", "gh": "g", "ou": "u",
    "oo": "u", "j": "i", "e": "i", "ia": "a", "iu": "u",
}  # fmt: skip
_ENDINGS = np.isin(np.arange(256), list(b"aioughmsv"))  # the letters of Russian cases and English plurals
_SHORTEST = 4  # letters. Shorter words sound alike by chance
_NEWLINE, _FIRST_LETTER = b"\nA"


def in_latin(forms: Sequence[str]) -> str:
    """Folded words, a line each."""
    return "\n".join([form if form.isascii() else form.translate(_TO_LATIN) for form in (*forms, "")])


def by_sound(lines: str, rules: dict[str, str] = _SAME_SOUNDS) -> str:
    for old, new in rules.items():
        lines = lines.replace(old, new)
    return lines


def sound_keys(forms: Sequence[str]) -> NDArray[np.int64]:
    """A hash that a name has in both alphabets and any case; 0 if it is short, or has other characters.

    Class models store these, so a change here needs a new format of theirs.

    >>> len(set(sound_keys(["pezeshkian", "пезешкианом"])))
    1
    """
    # A letter of another alphabet becomes a question mark.
    lines = bytearray(in_latin(forms), "ascii", "replace").decode()
    letters = np.frombuffer(bytearray(by_sound(by_sound(lines), _NEAR_SOUNDS), "ascii"), np.uint8)
    return _hash_roots(letters, len(forms), _ENDINGS)


@compiled
def _hash_roots(letters: NDArray[np.uint8], count: int, endings: NDArray[np.bool_]) -> NDArray[np.int64]:
    """Hash each line, leaving out doubled letters and its ending."""
    keys = np.zeros(count, np.int64)
    word = value = length = last = 0
    is_plain = True
    for letter in letters:
        if letter == _NEWLINE:
            keys[word] *= is_plain
            word, value, length, is_plain = word + 1, 0, 0, True
        elif letter != last:
            value, length = (value + letter) * 1099511628211, length + 1
            is_plain &= letter >= _FIRST_LETTER
            if length == _SHORTEST or (length > _SHORTEST and not endings[letter]):
                keys[word] = value
        last = letter
    return keys
