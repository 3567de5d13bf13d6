"""What queries look for in a message, and which of those things each word of the lexicon is."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from streamclust.numbering import firsts_of
from streamclust.text.folding import bare, fold_case
from streamclust.text.query import SHORTEST_PREFIX
from streamclust.text.spellings import is_distinctive, sounds, spellings
from streamclust.text.tokens import Lexicon, Tokens

ANY_KIND = -1


class Term(NamedTuple):
    """One word of a query. A term that `follows` is found only right after the term numbered before it.

    The form of an `exact` term is compared with accents, and that of a tag (a `kind`) without inflection.
    """

    form: str
    exact: bool = False
    prefix: bool = False
    kind: int = ANY_KIND
    follows: bool = False


class _Table:
    """Finds terms by a whole key, or by the beginning of one."""

    def __init__(self) -> None:
        self.whole: defaultdict[str, list[int]] = defaultdict(list)
        self._prefixes: defaultdict[str, list[tuple[str, int]]] = defaultdict(list)

    def add_prefix(self, prefix: str, term: int) -> None:
        self._prefixes[prefix[:SHORTEST_PREFIX]].append((prefix, term))

    def find(self, key: str) -> list[int]:
        found = self.whole.get(key, [])
        for prefix, term in self._prefixes.get(key[:SHORTEST_PREFIX], ()):
            if key.startswith(prefix):
                found = [*found, term]
        return found


class TermIndex:
    """Looks each word up once, when a batch first brings it. After that the number of terms costs nothing."""

    def __init__(self, terms: dict[int, Term]) -> None:
        self._by_form, self._by_spelling = _Table(), _Table()
        self._by_sound = {True: _Table(), False: _Table()}  # by whether the message's word is ASCII
        for number, term in terms.items():
            self._add(number, term)
        self._tags = {number for number, term in terms.items() if term.kind != ANY_KIND}
        self._start(Lexicon())

    def _add(self, number: int, term: Term) -> None:
        at_home, abroad = (
            self._by_spelling if term.exact else self._by_form,
            self._by_sound[not term.form.isascii()],
        )
        literal = term.exact or term.kind != ANY_KIND
        if term.prefix:
            at_home.add_prefix(term.form, number)
            [sound] = sounds([term.form])
            if not literal and is_distinctive(sound):
                abroad.add_prefix(sound, number)
            return
        forms, foreign = ({term.form}, ()) if literal else spellings(term.form)
        for form in forms:
            at_home.whole[form].append(number)
        for sound in foreign:
            abroad.whole[sound].append(number)

    def _start(self, lexicon: Lexicon) -> None:
        self._lexicon = lexicon
        self._heads = np.zeros(1, np.int32)  # for each word, where its list begins; -1 until it is looked up
        self._lists = np.full(1, -1, np.int32)

    def find(self, tokens: Tokens) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
        """Return where each token's terms begin in a table of lists, and the table. Lists end with -1."""
        if tokens.lexicon is not self._lexicon:
            self._start(tokens.lexicon)
        if len(self._heads) < len(self._lexicon):
            self._heads = np.append(self._heads, np.full(len(self._lexicon), -1, np.int32))
        heads = self._heads[tokens.words]
        if len(new := np.flatnonzero(heads < 0)):
            self._look_up(tokens, new[firsts_of(tokens.hashes[new])])
            heads = self._heads[tokens.words]
        return heads, self._lists

    def _look_up(self, tokens: Tokens, new: NDArray[np.int64]) -> None:
        words = tokens.words[new].tolist()
        self._heads[words] = 0
        forms = list(map(self._lexicon.form, words))
        spans = zip(tokens.starts[new].tolist(), tokens.stops[new].tolist(), strict=True)
        spelled = [fold_case(tokens.text[start:stop]) for start, stop in spans]
        lists: list[int] = []
        # The sound is that of the word as spelled, where a Russian ending on a Latin name is no look-alike.
        for word, form, spelling, sound in zip(words, forms, spelled, sounds(spelled), strict=True):
            terms = self._by_spelling.find(spelling) + self._find(form, sound, spelling.isascii())
            if form != spelling or "'" in form or "_" in form:
                others = list({form, bare(form), form.replace("'", "")})
                for other, other_sound in zip(others, sounds(others), strict=True):
                    found = self._find(other, other_sound, other.isascii())
                    terms += found if other == form else [term for term in found if term not in self._tags]
            if terms:
                self._heads[word] = len(self._lists) + len(lists)
                # Last first, so that one token cannot advance a phrase by two steps.
                lists += [*sorted(set(terms), reverse=True), -1]
        if lists:
            self._lists = np.append(self._lists, np.array(lists, np.int32))

    def _find(self, form: str, sound: str, is_ascii: bool) -> list[int]:
        return self._by_form.find(form) + self._by_sound[is_ascii].find(sound)
