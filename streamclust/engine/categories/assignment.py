"""Each message's category. A window that is asked again costs only its new messages."""

from collections.abc import Sequence
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from streamclust.domain.category import Categories
from streamclust.engine.categories.bags import Terms, bags_of, sample_rows
from streamclust.engine.categories.learning import Classifier
from streamclust.engine.facts.rows import in_pieces
from streamclust.engine.facts.window import Window
from streamclust.numbering import firsts_of
from streamclust.text.analyzer import Analyzer
from streamclust.text.category_rules import rule_of
from streamclust.text.matcher import Matcher

if TYPE_CHECKING:
    from streamclust.engine.view.story_view import StoryView

_FUNCTION_WORD = 5.5  # a rarity: "не" and "not" are below it
_REMEMBERED = 3  # sets of definitions for each window: in a comparison it may borrow another's
_AT_ONCE = 20_000  # messages

_caches = WeakKeyDictionary[Window, dict[Categories, "_CategoryCache"]]()


def categorise(view: "StoryView", categories: Categories) -> NDArray[np.int8]:
    """For each position of the view, an index of `categories`. Their length stands for "other"."""
    if not categories:
        return np.zeros(len(view), np.int8)
    window, caches = view.facts.window, _caches.setdefault(view.facts.window, {})
    cache = caches.pop(categories, None) or _CategoryCache(Categoriser(categories, window.analyzer))
    caches[categories] = cache
    if len(caches) > _REMEMBERED:
        del caches[next(iter(caches))]
    return cache.update(window, view.kept.places)


class Categoriser:
    """Learns from some rows of one window, and then tells the category of any rows of any window."""

    def __init__(self, categories: Categories, analyzer: Analyzer) -> None:
        rules = [rule_of(category.examples) for category in categories]
        self._examples = [_terms_of(rule.words, analyzer) for rule in rules]
        self._asking = [at for at, rule in enumerate(rules) if rule.query]
        queries = [query for rule in rules for query in (rule.query, rule.limit) if query]
        self._matcher = Matcher({str(at): query for at, query in enumerate(queries)}, analyzer.tokenizer)

    def allowed(self, window: Window, rows: NDArray[np.int64]) -> NDArray[np.bool_]:
        """For each row, the categories that it may have. A query that matches allows only its own."""
        allowed = np.ones((len(rows), len(self._examples) + 1), np.bool_)
        if not self._asking:
            return allowed
        found = np.zeros((len(rows), 2 * len(self._asking)), np.bool_)
        for piece in in_pieces(window.rows.all["length"][rows]):
            messages = [window.messages[row] for row in rows[piece].tolist()]
            for column, positions in self._matcher.match(messages).items():
                found[piece][positions, int(column)] = True
        allowed[:, self._asking] = found[:, 1::2]
        sure = np.flatnonzero(found[:, ::2].any(axis=1))
        allowed[sure] = False
        allowed[sure, np.take(self._asking, found[sure, ::2].argmax(axis=1))] = True
        return allowed

    def learn(self, window: Window, rows: NDArray[np.int64], allowed: NDArray[np.bool_]) -> None:
        centres = window.analyzer.vocabulary.centres
        self._classifier = Classifier(self._examples, centres, bags_of(window, rows), allowed)

    def apply(self, window: Window, rows: NDArray[np.int64], allowed: NDArray[np.bool_]) -> NDArray[np.int8]:
        found = np.zeros(len(rows), np.int8)
        for start in range(0, len(rows) if self._examples else 0, _AT_ONCE):
            piece = slice(start, start + _AT_ONCE)
            found[piece] = self._classifier(bags_of(window, rows[piece]), allowed[piece])
        return found


class _CategoryCache:
    """Remembers each message's category by its serial. An edited message gets a new serial."""

    def __init__(self, categoriser: Categoriser) -> None:
        self._categoriser = categoriser
        self._sample: NDArray[np.int64] | None = None
        self._serials, self._found = np.zeros(0, np.int64), np.zeros(0, np.int8)
        self._allowed: NDArray[np.bool_] | None = None

    def update(self, window: Window, rows: NDArray[np.int64]) -> NDArray[np.int8]:
        """The categories of `rows`, which are all the kept rows in order, so the known ones come first."""
        serials, sample = window.rows.all["serial"][rows], sample_rows(window)
        staying = np.isin(self._serials, serials)
        seen, found = int(staying.sum()), self._found[staying]
        allowed = self._categoriser.allowed(window, rows[seen:])
        if self._allowed is not None:
            allowed = np.concatenate([self._allowed[staying], allowed])
        sampled = window.rows.all["serial"][sample]
        if self._sample is None or not np.array_equal(sampled, self._sample):
            self._categoriser.learn(window, sample, allowed[rows.searchsorted(sample)])
            seen, found = 0, found[:0]
        found = np.append(found, self._categoriser.apply(window, rows[seen:], allowed[seen:]))
        self._sample, self._serials, self._allowed, self._found = sampled, serials, allowed, found
        return found


def _terms_of(words: Sequence[str], analyzer: Analyzer) -> Terms:
    """Function words are left out, unless there are no others."""
    found = analyzer(words).words
    found = found[firsts_of(found["key"])]
    if (is_telling := (found["rarity"] > _FUNCTION_WORD) | found["named"]).any():
        found = found[is_telling]
    return Terms(found["key"].copy(), found["rarity"].copy(), found["group"].copy())
