"""word2vec on the user's own texts, which pass through a temporary file and so may be of any size."""

import tempfile
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise

import numpy as np
from gensim.models import Word2Vec
from gensim.models.callbacks import CallbackAny2Vec
from numpy.typing import NDArray

from streamclust.config import Settings
from streamclust.domain.message import Message
from streamclust.errors import UserError
from streamclust.lab.stems import Stems
from streamclust.text.classes import ClassModel
from streamclust.text.scan import HANDLE, LINK
from streamclust.text.tokens import Tokenizer, stem

_MOST_SPELLINGS = 2_000_000  # counted at a time; past this the rarer half is forgotten
_ENOUGH_TOKENS = 5_000_000  # a smaller corpus is read more often, to make up for it


class Training:
    """Within a `with` block, `add` the texts and then `train`."""

    def __enter__(self) -> "Training":
        self._file = tempfile.NamedTemporaryFile("w", encoding="utf-8", prefix="streamclust-")
        self._spellings: Counter[str] = Counter()
        self._tokenizer = Tokenizer()
        self.tokens = 0
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()

    def add(self, batch: list[Message]) -> None:
        tokens = self._tokenizer([message.text for message in batch])
        wanted = (tokens.kinds != HANDLE) & (tokens.kinds != LINK)
        entries, places = np.unique(tokens.words[wanted], return_inverse=True)
        forms = np.array(tokens.lexicon.forms(entries), object)
        stems = np.array(stem(forms.tolist()), object)[places].tolist()
        offsets = np.concatenate([[0], wanted.cumsum()])[tokens.offsets].tolist()
        self._file.writelines(" ".join(stems[start:stop]) + "\n" for start, stop in pairwise(offsets))
        self._file.flush()
        self._spellings.update(forms[places].tolist())
        if len(self._spellings) > _MOST_SPELLINGS:
            self._spellings = Counter(dict(self._spellings.most_common(_MOST_SPELLINGS // 2)))
        self.tokens += len(places)

    @property
    def usual_epochs(self) -> int:
        return min(max(_ENOUGH_TOKENS // max(self.tokens, 1), 5), 40)

    def train(
        self,
        *,
        dimensions: int,
        epochs: int,
        min_count: int,
        limit: int,
        workers: int,
        seed: int,
        advance: Callable[[], object],
    ) -> Stems:
        """Skip-gram over stems. Only one worker gives the same vectors each time."""
        model = Word2Vec(vector_size=dimensions, sg=1, min_count=min_count, workers=workers, seed=seed)
        forms = [form for form, _ in self._spellings.most_common()]
        counts: Counter[str] = Counter()
        spelling: dict[str, str] = {}
        for form, root in zip(forms, stem(forms), strict=True):
            counts[root] += self._spellings[form]
            spelling.setdefault(root, form)
        vocabulary = {root: count for root, count in counts.most_common(limit) if count >= min_count}
        if len(vocabulary) < 2:
            raise UserError(f"too few words occur {min_count} times; give more texts, or lower --min-count")
        model.build_vocab_from_freq(vocabulary)
        model.train(
            corpus_file=self._file.name, total_words=self.tokens, epochs=epochs, callbacks=[_Epochs(advance)]
        )
        shares = np.array(list(vocabulary.values())) / self.tokens
        stems = Stems.of([spelling[root] for root in vocabulary], model.wv[list(vocabulary)], shares)
        return replace(stems, shares=(shares := _in_the_language(stems)), frequencies=shares)


def _in_the_language(stems: Stems) -> NDArray[np.float32]:
    """Each stem's share of the language as a whole, and not just of this corpus.

    A corpus on one subject uses its key words as often as "the", which would make them weigh as little.

    So a stem counts as no more frequent than it is in the bundled models. A stem that they lack is scaled
    down by how much of the corpus they do know, since it is then likely to be jargon.
    """
    usual = np.full(len(stems.keys), np.nan, np.float32)
    for model in map(ClassModel.load, Settings().models):
        rows = model.rows(stems.keys)
        usual = np.fmax(usual, np.where(rows >= 0, np.exp(-model.weights[rows]), np.nan))
    unknown = np.isnan(usual)
    foreign = stems.shares[unknown].sum() / stems.shares.sum()
    return np.where(unknown, stems.shares * foreign, np.fmin(stems.shares, usual))


class _Epochs(CallbackAny2Vec):
    def __init__(self, advance: Callable[[], object]) -> None:
        self._advance = advance

    def on_epoch_end(self, _: Word2Vec) -> None:
        self._advance()
