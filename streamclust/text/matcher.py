"""Many queries against a batch of messages, at a cost that hardly depends on how many they are.

Each query becomes a chain of steps: "was this term found? then go here, else there". A term wakes the queries
that could match because of it, and a message runs only the queries that its terms wake.
"""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from streamclust.compiled import compiled, inner
from streamclust.domain.message import TONES, Message
from streamclust.text.folding import APOSTROPHES, fold_case
from streamclust.text.query import EVERYTHING, FIELDS, And, Field, Not, Or, Query, Words, parse
from streamclust.text.scan import CASHTAG, HANDLE, HASHTAG, PART
from streamclust.text.terms import ANY_KIND, Term, TermIndex
from streamclust.text.tokens import Tokenizer

_YES, _NO = -1, -2  # where a chain of steps ends
_ALWAYS = 0  # a term that every message has. It wakes queries such as `-spam`, which need no word
_UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue"})  # as Germans write them on a foreign keyboard

Ints = NDArray[np.int32]


class _Program(NamedTuple):
    kinds: Ints  # of each term
    follows: Ints
    wake_offsets: Ints  # term t wakes the queries `wakes[wake_offsets[t]:wake_offsets[t + 1]]`
    wakes: Ints
    first_steps: Ints  # of each query
    steps: Ints  # rows of: term, next step if it was found, next step if not


class Matcher:
    """Tells which messages each of some named queries selects. It is not thread-safe.

    >>> matcher = Matcher({"bank": "Sberbank -кредит"}, Tokenizer())
    >>> matcher.match([Message("Привет"), Message("Сбой Сбербанка")])
    {'bank': [1]}
    """

    def __init__(self, queries: Mapping[str, str | Query], tokenizer: Tokenizer) -> None:
        parsed = {name: parse(query) if isinstance(query, str) else query for name, query in queries.items()}
        self._tokenizer = tokenizer
        self._take_all = [name for name, query in parsed.items() if query == EVERYTHING]
        self._names = [name for name, query in parsed.items() if query != EVERYTHING]
        compiler = QueryCompiler(tokenizer)
        self._program = compiler.compile([parsed[name] for name in self._names])
        self._fields = compiler.fields
        self.needs_tones, self._needs_texts = "tone" in compiler.fields, bool(compiler.terms)
        self._index = TermIndex(compiler.terms)

    def match(
        self, messages: Sequence[Message], tones: NDArray[np.integer] | None = None
    ) -> dict[str, list[int]]:
        """For each query that matches anything, the positions of its messages, ascending.

        Where it `needs_tones`, give those that count, as indexes of `TONES`.
        """
        if not messages:
            return {}
        found = {name: list(range(len(messages))) for name in self._take_all}
        if self._names:
            tokens = self._tokenizer([message.text if self._needs_texts else "" for message in messages])
            heads, lists = self._index.find(tokens)
            hits = _run(
                self._program, tokens.offsets, tokens.kinds, heads, lists, self._given(messages, tones)
            )
            hits.sort()
            queries, positions = hits >> 32, (hits & 0xFFFFFFFF).tolist()
            starts = np.flatnonzero(np.diff(queries, prepend=-1))
            spans = pairwise([*starts.tolist(), len(hits)])
            for query, (start, stop) in zip(queries[starts].tolist(), spans, strict=True):
                found[self._names[query]] = positions[start:stop]
        return found

    def _given(self, messages: Sequence[Message], tones: NDArray[np.integer] | None) -> Ints:
        """The terms that each message has apart from its text."""
        given = np.full((len(messages), 1 + len(FIELDS)), _ALWAYS, np.int32)
        for column, (field, terms) in enumerate(self._fields.items(), start=1):
            if field == "tone":
                assert tones is not None, "a query with tone: needs the messages' tones"
                given[:, column] = np.array([terms.get(tone, _ALWAYS) for tone in TONES])[tones]
            else:
                values = [getattr(message, field) or "" for message in messages]
                given[:, column] = [terms.get(name, _ALWAYS) for name in _plain_names(values)]
        return given


def _plain_names(names: Sequence[str]) -> list[str]:
    return [fold_case(" ".join(name.split()).removeprefix("@")) for name in names]


class QueryCompiler:
    """Numbers the terms of all queries, each phrase once, and lays out the steps."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self.terms: dict[int, Term] = {}
        self.fields: dict[str, dict[str, int]] = {}
        self._tokenizer = tokenizer
        self._count = _ALWAYS + 1
        self.phrases: dict[tuple[Term, ...], int] = {}
        self._steps: list[tuple[int, int, int]] = []
        self._uses: Counter[Query] = Counter()

    def compile(self, queries: Sequence[Query]) -> _Program:
        self._uses.update(part for query in queries if isinstance(query, And) for part in query.parts)
        firsts = [self._chain(query, _YES, _NO) for query in queries]
        wakes: list[list[int]] = [[] for _ in range(self._count)]
        for query, first in enumerate(firsts):
            for term in self._wakers(first):
                wakes[term].append(query)
        terms = [self.terms.get(number, Term("")) for number in range(self._count)]
        return _Program(
            kinds=np.array([term.kind for term in terms], np.int32),
            follows=np.array([term.follows for term in terms], np.int32),
            wake_offsets=np.cumsum([0, *map(len, wakes)], dtype=np.int32),
            wakes=np.array([query for woken in wakes for query in woken], np.int32),
            first_steps=np.array(firsts, np.int32),
            steps=np.array(self._steps, np.int32).reshape(-1, 3),
        )

    def _wakers(self, step: int) -> set[int]:
        """The terms that wake a query: those that it tests on a message that has none of its terms.

        To get another result than such a message, a message must have one of them.
        """
        terms = set()
        while step >= 0:
            term, _, step = self._steps[step]
            terms.add(term)
        return terms if step == _NO else {_ALWAYS}

    def _chain(self, query: Query, yes: int, no: int) -> int:
        """Add steps that lead to `yes` if the query holds and to `no` if not. Return the first."""
        match query:
            case Not(part):
                return self._chain(part, no, yes)
            case And(parts):
                # The first part wakes the query, so let it be the one that the fewest queries share.
                for part in sorted(parts, key=lambda part: self._uses[part])[::-1]:
                    yes = self._chain(part, yes, no)
                return yes
            case Or(parts):
                for part in reversed(parts):
                    no = self._chain(part, yes, no)
                return no
        for term in [self._field(query)] if isinstance(query, Field) else self._words(query):
            self._steps.append((term, yes, no))
            no = len(self._steps) - 1
        return no

    def _field(self, field: Field) -> int:
        terms, [name] = self.fields.setdefault(field.name, {}), _plain_names([field.value])
        if name not in terms:
            terms[name] = self._count
            self._count += 1
        return terms[name]

    def _words(self, query: Words) -> list[int]:
        """Split as messages are split, so that "Альфа-Банк" is a phrase. It is also tried as one word."""
        text = " ".join(query.words)
        ways = {text}
        if not query.exact:
            ways |= {text.replace("-", ""), re.sub(f"[{APOSTROPHES}]", "", text), text.translate(_UMLAUTS)}
            if len(query.words) > 1 and all(map(str.isalnum, query.words)):
                ways.add("#" + "".join(query.words))
        # Han characters alone do not tell their language.
        languages = (False,) if text.isascii() else (False, True)
        phrases = {self._split(way, query.exact, japanese) for way in ways for japanese in languages}
        return [self._phrase(terms) for terms in sorted(phrases) if terms]

    def _split(self, text: str, exact: bool, japanese: bool) -> tuple[Term, ...]:
        tokens = self._tokenizer([text], japanese=japanese)
        terms, forms = list[Term](), tokens.lexicon.forms(tokens.words)
        for at in np.flatnonzero(tokens.kinds != PART):
            kind, start, stop = int(tokens.kinds[at]), tokens.starts[at], tokens.stops[at]
            form, spelling = forms[at], fold_case(tokens.text[start:stop])
            tag = kind if kind in (HASHTAG, HANDLE, CASHTAG) else ANY_KIND
            terms.append(Term(form, spelling if exact else "", tokens.text[stop] == "*", tag, bool(terms)))
        return tuple(terms)

    def _phrase(self, terms: tuple[Term, ...]) -> int:
        """The number of its last term, which is found only where the whole phrase is."""
        if terms not in self.phrases:
            self.terms.update(enumerate(terms, start=self._count))
            self._count += len(terms)
            self.phrases[terms] = self._count - 1
        return self.phrases[terms]


@compiled
def _run(
    program: _Program,
    offsets: NDArray[np.int64],
    kinds: NDArray[np.uint8],
    heads: Ints,
    lists: Ints,
    given: Ints,
) -> NDArray[np.int64]:
    """Return `query << 32 | message` for each match."""
    term_kinds, follows, wake_offsets, wakes, first_steps, steps = program
    in_message = np.full(len(follows), -1)  # where each term was last found
    # A hashtag with parts is two ways through a phrase, so a term's last place is kept for each way.
    at_token = np.full((len(follows), 2), -2)
    ran_on = np.full(len(first_steps), -1)  # the last message for each query
    found = np.empty(len(follows), np.int64)
    hits = [np.int64(0) for _ in range(0)]  # empty, and of a type that Numba knows
    for message in range(len(given)):
        count = 0
        for term in given[message]:
            if in_message[term] != message:
                in_message[term], found[count] = message, term
                count += 1
        for token in range(offsets[message], offsets[message + 1]):
            if lists[heads[token]] < 0:
                continue
            before, last = _neighbours(kinds, token)
            for at in range(heads[token], len(lists)):
                term = lists[at]
                if term < 0:
                    break
                if term_kinds[term] != ANY_KIND and term_kinds[term] != kinds[token]:
                    continue
                if follows[term] and (
                    before < offsets[message] or before not in (at_token[term - 1, 0], at_token[term - 1, 1])
                ):
                    continue
                at_token[term, int(last > token)] = last
                if in_message[term] != message:
                    in_message[term], found[count] = message, term
                    count += 1
        for i in range(count):
            for wake in range(wake_offsets[found[i]], wake_offsets[found[i] + 1]):
                query = wakes[wake]
                if ran_on[query] != message:
                    ran_on[query], step = message, first_steps[query]
                    while step >= 0:
                        step = steps[step, 1] if in_message[steps[step, 0]] == message else steps[step, 2]
                    if step == _YES:
                        hits.append(np.int64(query) << 32 | message)
    return np.array(hits)


@inner
def _neighbours(kinds: NDArray[np.uint8], token: int) -> tuple[int, int]:
    """The token that comes before this one in reading, and the last one that it covers."""
    last = token
    while kinds[token] == HASHTAG and last + 1 < len(kinds) and kinds[last + 1] == PART:
        last += 1
    return token - 1 - (kinds[token] == PART and kinds[token - 1] == HASHTAG), last
