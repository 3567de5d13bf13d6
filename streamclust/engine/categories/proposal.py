"""Categories for an analyst who has named none: groups of words that keep the same company."""

from collections import Counter
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from streamclust.domain.category import Categories, Category
from streamclust.engine.categories.bags import Floats, bags_of, on_one_thread, sample_rows
from streamclust.engine.facts.window import Window
from streamclust.text.category_rules import LONGEST_NAME
from streamclust.text.scan import NUMBER
from streamclust.text.spellings import dictionary_form
from streamclust.text.vocabulary import UNKNOWN_RARITY

if TYPE_CHECKING:
    from streamclust.engine.view.story_view import StoryView

MOST_PROPOSED = 19  # and "other"
OF_A_STORY = 12  # texts, at most
CANDIDATES, COMPANY = 400, 1000  # the commonest words that may be examples, and that tell those apart
LEAST_RARITY, LEAST_COMPANY_RARITY = 7.0, 5.0
FEWEST_TEXTS, UBIQUITOUS = 3, 0.25  # an example is in this many texts, and in less than this share
DIMENSIONS = 20
SHARPNESS = 0.75  # the power of a dimension's variance by which it counts
OWN_COMPANY = 2.0  # a word counts as its own best companion, this many times over
MEANING = 0.6  # the weight of a word's class beside that of its company
ALIKE = 0.35  # the cosine from which a word joins a group
EXAMPLES, NAMING = 4, 3  # words
WEAKEST_EXAMPLE, WEAKEST_GROUP = 0.1, 0.05  # as parts of the strongest
LEAST_NEW = 0.4  # the share of a group's texts that no stronger group has
UNIT = 0.3  # the share of its uses after a number from which a word is a unit
_ASKED, _SPELT = 5, 30  # texts that are read for each word, and uses that vote on its spelling


def propose(view: "StoryView") -> Categories:
    """The strongest first. A stream in which nothing recurs yet has none."""
    return propose_for(view.facts.window)


@on_one_thread
def propose_for(window: Window) -> Categories:
    rows = _few_of_each_story(window, sample_rows(window))
    matrix, terms = bags_of(window, rows)
    texts = matrix.sum(axis=0)
    is_word = (terms.groups > 0) | (terms.rarities >= UNKNOWN_RARITY)  # which leaves out numbers
    is_candidate = is_word & (terms.rarities > LEAST_RARITY) & (texts < max(UBIQUITOUS * len(rows), 10))
    words = _commonest(texts, is_candidate & (texts >= FEWEST_TEXTS), CANDIDATES)
    uses = matrix[:, words].tocsc()
    spellings = _spellings(window, rows, uses, terms.keys[words])
    if not (
        spelled := np.flatnonzero([spelling.isalpha() and len(spelling) > 1 for spelling in spellings])
    ).size:
        return ()
    words, uses = words[spelled], uses[:, spelled]
    company = _commonest(texts, terms.rarities > LEAST_COMPANY_RARITY, COMPANY)
    vectors, strengths = _by_company(uses, matrix[:, company], words[:, None] == company)
    meanings = window.analyzer.vocabulary.centres[terms.groups[words]] / 127
    groups = _groups(_unit(np.hstack([vectors, MEANING * meanings])), strengths, uses)
    categories = {}
    for group in groups:
        examples = [_plain(spellings[word], window) for word in spelled[group]]
        name = ", ".join(examples[:NAMING])[:LONGEST_NAME]
        categories[name.casefold()] = Category(name[0].upper() + name[1:], " ".join(examples))
    return tuple(categories.values())


def _few_of_each_story(window: Window, rows: NDArray[np.int64]) -> NDArray[np.int64]:
    """One event, however loud, is a story and not a category."""
    stories = window.rows.all["story"][rows]
    order = stories.argsort(kind="stable")
    ranks = np.arange(len(rows)) - stories[order].searchsorted(stories[order])
    return np.sort(rows[order[ranks < OF_A_STORY]])


def _commonest(texts: Floats, eligible: NDArray[np.bool_], most: int) -> NDArray[np.int64]:
    terms = np.flatnonzero(eligible)
    return terms[np.argsort(-texts[terms], kind="stable")[:most]]


def _by_company(uses: csr_array, company: csr_array, same: NDArray[np.bool_]) -> tuple[Floats, Floats]:
    """Each word's direction, by the words that it meets more often than by chance, and how marked that is."""
    lengths = np.maximum(company.sum(axis=1), 1)
    meetings = (uses.T @ (company * (lengths.mean() / lengths)[:, None])).toarray().astype(float) * ~same
    expected = np.outer(meetings.sum(axis=1), meetings.sum(axis=0)) / max(meetings.sum(), 1)
    surprises = np.sqrt(meetings + 0.4) - np.sqrt(expected + 0.4)  # roots give all counts the same noise
    surprises = np.where(same, OWN_COMPANY * surprises.max(axis=1, keepdims=True), surprises)
    variances, axes = np.linalg.eigh(surprises @ surprises.T)
    variances, axes = variances[-DIMENSIONS:].clip(0), axes[:, -DIMENSIONS:]
    return _unit(axes * variances**SHARPNESS), axes**2 @ variances


def _groups(vectors: Floats, strengths: Floats, uses: csr_array) -> list[NDArray[np.int64]]:
    """Each group is the free word with the most weight of similar words, together with those words."""
    cosines, groups = vectors @ vectors.T, list[NDArray[np.int64]]()
    free, taken, strongest = strengths > 1e-9, np.zeros(uses.shape[0], np.bool_), 0.0
    while free.any() and len(groups) < MOST_PROPOSED:
        followings = np.maximum(cosines - ALIKE, 0) @ (strengths * free) * np.sqrt(strengths) * free
        leader = followings.argmax()
        members = np.flatnonzero((cosines[leader] > ALIKE) & free)
        free[members] = free[leader] = False
        scores = strengths[members] * cosines[leader, members] ** 2
        best = np.argsort(-scores, kind="stable")[:EXAMPLES]
        examples = members[best[scores[best] >= WEAKEST_EXAMPLE * scores.max(initial=0)]]
        texts, strength = uses[:, examples].sum(axis=1) > 0, strengths[members].sum()
        strongest = strongest or strength
        if (texts & ~taken).sum() >= LEAST_NEW * texts.sum() and strength > WEAKEST_GROUP * strongest:
            groups.append(examples)
            taken |= texts
    return groups


def _spellings(
    window: Window, rows: NDArray[np.int64], uses: csr_array, keys: NDArray[np.int64]
) -> list[str]:
    """Each term's commonest spelling in some of its texts.

    It is empty for one that often follows a number: "hours" and "млн" measure things of any category.
    """
    some = (uses.indices[start:stop][:_ASKED] for start, stop in pairwise(uses.indptr))
    asked = rows[np.unique(np.concatenate([rows[:0], *some]))]
    _, words, _, sources, tokens = window.analyzer([one.text for one in window.messages.at(asked.tolist())])
    spellings = []
    for key in keys.tolist():
        found = np.flatnonzero(words["key"] == key)
        at, counts = sources[found], Counter[str]()
        for token, is_name in zip(at[:_SPELT].tolist(), words["named"][found].tolist(), strict=False):
            spelling = tokens.text[tokens.starts[token] : tokens.stops[token]]
            counts[spelling if is_name else spelling.lower()] += 1
        is_unit = np.count_nonzero(tokens.kinds[at - 1] == NUMBER) > UNIT * len(at)
        spellings.append("" if is_unit else max(counts, key=counts.__getitem__, default=""))
    return spellings


def _plain(spelling: str, window: Window) -> str:
    """Its dictionary form, if that is the same term: "рынка" becomes "рынок"."""
    form = dictionary_form(spelling)
    keys = window.analyzer([spelling, form]).words["key"]
    return form if len(keys) == 2 and keys[0] == keys[1] else spelling


def _unit(vectors: Floats) -> Floats:
    return vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-9)
