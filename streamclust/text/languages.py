"""The language of a post, by Compact Language Detector 2, which says so when a text is too short to tell."""

import re
import unicodedata

import pycld2

# The detector knows a hundred more, but on short texts those are mostly its mistakes: Galician for Spanish.
_CODES = (
    "am ar az be bg bn ca cs da de el en es et fa fi fr gu he hi hr hu hy id it ja ka kk km kn ko ky lt lv "
    "mk ml mn mr ms my ne nl no pa pl pt ro ru si sk sl sq sr sv sw ta te tg th tl tr uk ur uz vi zh"
)
_TRUSTED = frozenset(_CODES.split())
_OLD_CODES = {"iw": "he", "zh-Hant": "zh"}
_ENOUGH = 200  # characters
_NO_WORDS = re.compile(r"[@#]\w+|https?:\S+")
_ONLY_RUSSIAN = re.compile(r"[ыэё]|ь(?!о)|ий\b|\b(?:из|что|как|это)\b")
_NEVER_RUSSIAN = re.compile(r"[\u0450\u0452-\u052f]|ъ(?![еёюя])")
# It refuses control characters, surrogates and unassigned code points.
_REFUSED = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufdd0-\ufdef\ufffe-\U0010ffff]")


def language_of(*texts: str) -> str | None:
    """The ISO 639-1 code of what these texts are mostly written in, or None if that is not sure."""
    words = _NO_WORDS.sub(" ", " ".join([text[:_ENOUGH] for text in texts]))
    if not words.isprintable():
        words = _REFUSED.sub(" ", words)
    # Without the hint, one short Russian text in seven is unknown. It does not sway Ukrainian or Bulgarian.
    is_sure, _, ((_, code, _, _), *_) = pycld2.detect(words, isPlainText=True, hintLanguageHTTPHeaders="ru")
    code = _OLD_CODES.get(code, code)
    code = code if is_sure and code in _TRUSTED else None
    return "ru" if code in (None, "sr", "mk") and _is_spelled_as_russian(words.lower()) else code


def _is_spelled_as_russian(words: str) -> bool:
    """The detector misses some plain Russian, or takes it for Serbian. Their alphabets tell them apart."""
    is_mostly_cyrillic = _ONLY_RUSSIAN.search(words) and len(words.encode()) > 1.5 * len(words)
    return bool(is_mostly_cyrillic) and not _NEVER_RUSSIAN.search(words)


def script_of(text: str) -> str:
    """The script of most of the text's first letters, such as "LATIN"."""
    letters = list(filter(str.isalpha, _NO_WORDS.sub("", text[:_ENOUGH])))
    return unicodedata.name(sorted(letters)[len(letters) // 2], "").partition(" ")[0] if letters else ""
