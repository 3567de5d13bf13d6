"""The sentences that could be a headline. They depend only on a text, so subscriptions share a cache."""

import re
from collections.abc import Collection, Iterable, Iterator
from itertools import compress, islice, pairwise
from operator import not_
from typing import NamedTuple, cast
from weakref import WeakKeyDictionary

from streamclust.text.analyzer import Analyzer
from streamclust.text.languages import language_of
from streamclust.text.negation import DENIALS, words_of
from streamclust.text.sentences import sentences
from streamclust.text.shortening import LONGEST_SENTENCE
from streamclust.text.text_cache import TextCache

SENTENCES = 3  # from the start of each text
_LATER = 0.6  # each later sentence of a post scores this share of the one before

# A report speaks in the third person. Appeals, prayers and feelings do not.
_PERSONAL_WORDS = (
    "i i'm i’m im me my we we're us our you your u please pls let's omg lol "
    "pray praying prayers help donate god dios deus "
    "я мне меня мой моя мы нам нас наш ты тебе вы вам вас ваш пожалуйста "
    "yo estoy nuestro nuestra nuestros nuestras estou meu minha meus minhas nosso nossa "
    "io mio noi nostri je nous vous ich wir ako kami tayo natin"
)
_PERSONAL = frozenset([*_PERSONAL_WORDS.split(), *map(str.capitalize, _PERSONAL_WORDS.split())])
_CLUTTER = re.compile(r"[|{\[#!]|\.\.| - |:[()D']")
_PHONE = re.compile(r"\d\d\d(?:\d{4}|\d[ -]\d{4}\b(?<!20\d\d)|-\d{3}-\d{4})")
_LEADS_TO_A_LINK = (" to", " at", " here", " visit", " здесь", " тут", " по ссылке")
# "BREAKING:", "UPDATE 2-", "Срочно!"
_LABEL = re.compile(
    r"[A-ZА-ЯЁÀ-Ý ]{5,}(?:[:!]|\d-)|(?:Breaking(?: [Nn]ews)?|Just [Ii]n|Срочно|Молния|Важно)[:!]"
)


class Candidate(NamedTuple):
    """A sentence. `form` is how much it looks like a headline, from 0 to 1. The other fields are by term."""

    form: float
    keys: bytes
    spellings: list[str]


class Candidates:
    def __init__(self) -> None:
        self._openings, self._candidates = TextCache[dict[str, float]](), TextCache[Candidate]()
        self._languages = TextCache[tuple[str | None]]()

    def opening(self, text: str) -> dict[str, float]:
        return self._openings.get(text) or self._openings.put(text, opening(text))

    def language(self, text: str) -> str | None:
        return (self._languages.get(text) or self._languages.put(text, (language_of(text),)))[0]

    def prepare(self, texts: Iterable[str], analyzer: Analyzer) -> None:
        """Fill the cache for these texts in one batch, which is quicker than one at a time."""
        self.of({sentence for text in texts for sentence in self.opening(text)}, analyzer)

    def of(self, found: Collection[str], analyzer: Analyzer) -> list[Candidate]:
        """For each of these sentences."""
        known = list(map(self._candidates.get, found))
        if None in known:
            new = self._analysed(list(compress(found, map(not_, known))), analyzer)
            return [candidate or next(new) for candidate in known]
        return cast(list[Candidate], known)

    def _analysed(self, new: list[str], analyzer: Analyzer) -> Iterator[Candidate]:
        offsets, words, _, sources, tokens = analyzer(new, with_tone=False)
        spans = zip(tokens.starts[sources].tolist(), tokens.stops[sources].tolist(), strict=True)
        text, keys = tokens.text, words["key"].tobytes()
        spellings = [text[start:stop] for start, stop in spans]
        for sentence, (start, stop) in zip(new, pairwise(offsets.tolist()), strict=True):
            its_own = spellings[start:stop]
            found = Candidate(_form(sentence, its_own), keys[8 * start : 8 * stop], its_own)
            yield self._candidates.put(sentence, found)


_SHARED = WeakKeyDictionary[Analyzer, Candidates]()


def shared_by(analyzer: Analyzer) -> Candidates:
    """The cache that goes with this analyzer. Like the analyzer, it must be used by one thread only."""
    return _SHARED.get(analyzer) or _SHARED.setdefault(analyzer, Candidates())


def opening(text: str) -> dict[str, float]:
    """A post's first sentences, each with the odds that it is the one that tells the news."""
    found: dict[str, float] = {}
    odds = 1.0
    for sentence in islice(sentences(text), SENTENCES):
        if found and sentence.count(" ") < 5 and not DENIALS.isdisjoint(words_of(sentence)):
            # "This is false" must not be parted from what it denies.
            denied, its_odds = found.popitem()
            found[f"{denied}{'.' * denied[-1].isalnum()} {sentence}"] = its_odds
        # A later line that is only a link is a channel's footer.
        elif not (found and f"[{sentence}](" in text):
            found.setdefault(sentence, odds)
            odds *= _LATER if _words(sentence) > 2 else 1
    return found


def is_appeal(text: str) -> bool:
    """Whether a text is personal, or gives a phone number, as appeals and prayers do."""
    start = text[:LONGEST_SENTENCE]
    return not _PERSONAL.isdisjoint(start.split()) or bool(_PHONE.search(start))


def as_posted(text: str) -> str:
    """The headline of a text that has no sentence."""
    return " ".join(text[:LONGEST_SENTENCE].split())


def headlines_from(text: str) -> list[str]:
    """Every headline that could have been taken from this post."""
    return [*opening(text), as_posted(text)]


def _words(sentence: str) -> int:
    return sentence.count(" ") + 1 if sentence[:1] < "\u3400" else len(sentence) // 2


def _form(sentence: str, spellings: list[str]) -> float:
    words, length = _words(sentence), len(sentence)
    form = 0.3 if words < 3 else 0.6 if words < 4 else 1.0
    form *= 0.6 if length > LONGEST_SENTENCE else 0.92 if length > 100 else 1
    form *= 0.75 if sentence[-1] in "…?" else 1
    form *= 0.8 if sentence[0].islower() or sentence.isupper() or _LABEL.match(sentence) else 1
    form *= 1 if _PERSONAL.isdisjoint(spellings) else 0.5
    form *= 0.4 if _PHONE.search(sentence) else 1
    form *= 0.6 if sentence.endswith(_LEADS_TO_A_LINK) else 1
    form *= 0.85 if "@" in sentence else 1
    form *= 0.88 if _CLUTTER.search(sentence) else 1
    is_unpaired = sentence.count('"') % 2 or sentence.count("(") != sentence.count(")")
    return form * (0.85 if is_unpaired else 1)
