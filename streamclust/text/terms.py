"""The terms that queries look for, and an index from each word to the terms that it matches."""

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

Found = list[tuple[int, int]]  # pairs of a word's place in a list, and a term that it matches


class Term(NamedTuple):
    """One word of a query. A term that `follows` is found only right after the term numbered before it.

    Attributes:
        exact: For an exact search, the word as `fold_case` gives it.
        kind: That of a hashtag, handle or cashtag. These have no other forms.
    """

    form: str
    exact: str = ""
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

    def __bool__(self) -> bool:
        return bool(self.whole or self._prefixes)

    def find(self, keys: list[str]) -> Found:
        found = [(at, term) for at, key in enumerate(keys) if key in self.whole for term in self.whole[key]]
        for at, key in enumerate(keys if self._prefixes else ()):
            for prefix, term in self._prefixes.get(key[:SHORTEST_PREFIX], ()):
                if key.startswith(prefix):
                    found.append((at, term))
        return found


class TermIndex:
    """Looks each word up once, when a batch first brings it. After that the number of terms costs nothing."""

    def __init__(self, terms: dict[int, Term]) -> None:
        self._terms, self._by_form = terms, _Table()
        self._by_sound = {True: _Table(), False: _Table()}  # by whether the message's word is ASCII
        for number, term in terms.items():
            self._add(number, term)
        self._start(Lexicon())

    def _add(self, number: int, term: Term) -> None:
        abroad = self._by_sound[not term.form.isascii()]
        literal = term.exact or term.kind != ANY_KIND
        if term.prefix:
            self._by_form.add_prefix(term.form, number)
            [sound] = sounds([term.form])
            if not literal and is_distinctive(sound):
                abroad.add_prefix(sound, number)
            return
        forms, foreign = ({term.form}, ()) if literal else spellings(term.form)
        for form in forms:
            self._by_form.whole[form].append(number)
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
        words = tokens.words[new]
        self._heads[words], forms = 0, self._lexicon.forms(words)
        spans = zip(tokens.starts[new].tolist(), tokens.stops[new].tolist(), strict=True)
        typed = [tokens.text[start:stop] for start, stop in spans]
        matched = defaultdict[int, set[int]](set)
        for at, term in self._find(forms) + self._find_loosely(forms, typed):
            if self._is_spelled(term, typed[at]):
                matched[words.item(at)].add(term)
        lists: list[int] = []
        for word, terms in matched.items():
            self._heads[word] = len(self._lists) + len(lists)
            # Last first, so that one token cannot advance a phrase by two steps.
            lists += [*sorted(terms, reverse=True), -1]
        if lists:
            self._lists = np.append(self._lists, np.array(lists, np.int32))

    def _find(self, forms: list[str]) -> Found:
        found = self._by_form.find(forms)
        for is_ascii, table in self._by_sound.items():
            if table and (places := [at for at, form in enumerate(forms) if form.isascii() == is_ascii]):
                found += [(places[at], term) for at, term in table.find(sounds([forms[at] for at in places]))]
        return found

    def _find_loosely(self, forms: list[str], typed: list[str]) -> Found:
        """Try a word without what is joined to it, and as typed: "Yandexа" has a Russian ending."""
        others = [
            (at, other)
            for at, (form, spelling) in enumerate(zip(forms, typed, strict=True))
            if "'" in form or "_" in form or (form.isascii() and not spelling.isascii())
            for other in {bare(form), form.replace("'", ""), fold_case(spelling)}
        ]
        found = self._find([other for _, other in others])
        return [(others[at][0], term) for at, term in found if self._terms[term].kind == ANY_KIND]

    def _is_spelled(self, number: int, spelling: str) -> bool:
        term = self._terms[number]
        return not term.exact or fold_case(spelling)[: len(term.exact) if term.prefix else None] == term.exact
