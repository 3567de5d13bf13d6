"""Word breaks for the scripts that are written without spaces."""

import re
import unicodedata

import numpy as np
from numpy.typing import NDArray

from streamclust.text.folding import is_invisible
from streamclust.text.negation import NEGATIONS
from streamclust.text.scan import PART_BREAK

_SOUTHEAST_ASIAN = "\u0e01-\u0eff\u1000-\u109f\u1780-\u17ff"  # Thai and Lao, Burmese, Khmer
_KANA = "\u3041-\u30fa\u30fc-\u30ff\uff66-\uff9f"
_HAN = "\u3005-\u3007\u3400-\u9fff"
_LETTERS = _SOUTHEAST_ASIAN + _KANA + _HAN
_EDGES = np.sort([[ord(first), ord(last) + 1] for first, last in re.findall("(.)-(.)", _LETTERS)], axis=None)

_RUN = re.compile(f"[{_LETTERS}][{_LETTERS}\xad\u200b-\u200f\u2060\ufeff]*")
# A link's path is left whole. People also write straight on after a link, and then no slash comes first.
_in_path = re.compile(rf"(?:://|\.[a-z]{{2,6}}/)[!-~]*(?<=[/=])[{_LETTERS}]\S*\Z").search
_in_hashtag = re.compile(r"[#＃](?<!\w.)[0-9A-Za-z]*\Z").search
_has_kana = re.compile(f"[{_KANA}]").search
_is_han = re.compile(f"[{_HAN}]+").fullmatch


def unspaced(codes: NDArray[np.uint32]) -> NDArray[np.int64]:
    """The positions of the code points that belong to such scripts."""
    high = np.flatnonzero(codes >= int(_EDGES[0]))
    return high[_EDGES.searchsorted(codes[high], "right") % 2 == 1]


def segment(text: str, *, japanese: bool = False) -> str:
    """Put spaces between words. Han characters are read as Chinese, unless the text has kana too."""

    def spaced(found: re.Match[str]) -> str:
        start, stop = found.span()
        before = text[max(start - 200, 0) : start].rpartition(" ")[2]
        if "/" in before and _in_path(before + text[start]):
            return found[0]
        gap = PART_BREAK if _in_hashtag(before) else " "
        return gap + gap.join(_words(found[0], japanese)) + gap * text[stop : stop + 1].isalnum()

    japanese = japanese or bool(_has_kana(text))
    return _RUN.sub(spaced, text)


def _words(run: str, japanese: bool) -> list[str]:
    # Both libraries load large dictionaries, and most streams need neither.
    if run in NEGATIONS:  # every process analyses these as it starts
        return [run]
    if not run.isprintable():
        run = "".join(character for character in run if not is_invisible(character))
    if not japanese and _is_han(run):
        import rjieba  # unlike ICU, it keeps names whole

        return rjieba.cut(run)
    from icu4py.breakers import WordBreaker

    # Half-width kana must be widened for the dictionary, but the same step would take Thai vowels apart.
    return list(WordBreaker(unicodedata.normalize("NFKC", run) if _has_kana(run) else run, "und"))
