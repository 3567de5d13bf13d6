"""The words for which a text matches a query, so that a reader can see why it was found."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from streamclust.text.matcher import QueryCompiler
from streamclust.text.query import Or, Words, leaves, parse
from streamclust.text.terms import ANY_KIND, TermIndex
from streamclust.text.tokens import Tokenizer, Tokens


def matched_words(query: str, texts: Sequence[str], tokenizer: Tokenizer) -> list[list[str]]:
    """For each text, the query's words and phrases as it spells them. Those that are ruled out do not count.

    >>> matched_words('refund "lost bag" -late', ["Refunds for lost bags, not a late bag"], Tokenizer())
    [['Refunds', 'lost bags']]
    """
    compiler = QueryCompiler(tokenizer)
    wanted = [leaf for leaf, is_wanted in leaves(parse(query)) if is_wanted and isinstance(leaf, Words)]
    compiler.compile([Or(tuple(wanted))])
    tokens, found = tokenizer(texts), []
    heads, lists = TermIndex(compiler.terms).find(tokens)
    hits = np.flatnonzero(lists[heads] >= 0)
    for text, (first, last) in zip(texts, pairwise(hits.searchsorted(tokens.offsets)), strict=True):
        terms = ((at, int(term)) for at in hits[first:last] for term in _listed(lists[heads[at] :]))
        words = []
        for spans in _phrases(compiler, tokens, terms):
            # Markup, or the spaces that cut Chinese into words, may stand inside a phrase.
            whole = tokens.text[spans[0][0] : spans[-1][1]]
            words += [whole] if whole in text else [tokens.text[start:stop] for start, stop in spans]
        found.append(list(dict.fromkeys(words)))
    return found


def _listed(terms: np.ndarray) -> np.ndarray:
    return terms[: np.argmax(terms < 0)]


def _phrases(
    compiler: QueryCompiler, tokens: Tokens, terms: Iterator[tuple[int, int]]
) -> Iterator[list[tuple[int, int]]]:
    """The spans of the words of each whole phrase, from one text's tokens with their terms."""
    begun: dict[int, list[tuple[int, int]]] = {}  # by the term that they have reached
    last_terms = set(compiler.phrases.values())
    for at, number in terms:
        term, spans = compiler.terms[number], [(int(tokens.starts[at]), int(tokens.stops[at]))]
        if term.kind not in (ANY_KIND, tokens.kinds[at]):
            continue
        if term.follows:
            before = begun.get(number - 1)
            if not before or any(map(str.isalnum, tokens.text[before[-1][1] : spans[0][0]])):
                continue
            spans = before + spans
        begun[number] = spans
        if number in last_terms:
            yield spans
