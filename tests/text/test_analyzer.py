import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from streamclust.numbering import Numbering
from streamclust.text import tokens
from streamclust.text.analyzer import Analyzer
from streamclust.text.extraction import MOST_TERMS
from tests.engine.streams import analyzer, word


def keys(text):
    return analyzer()([text]).words["key"].tolist()


@pytest.mark.parametrize(
    ("text", "plain"),
    [
        ("RT @port: Ferries &amp; #tugs https://example.org/a?b=1 t.me/port 🙂", "ferry tug"),
        ("ЁЛКИ Газпрома", "елка Газпром"),
        ("за́мок под\xadъезд", "замок подъезд"),
        ("𝐁𝐨𝐥𝐝 bank’s", "bold bank"),
        ("we don't", "we not"),
        ("паром,ferry", "паром ferry"),
    ],
)
def test_spellings_of_the_same_words_have_the_same_terms(text, plain):
    assert keys(text) == keys(plain) != []


def test_words_of_other_languages_count_as_themselves():
    assert len(set(keys("σεισμός זלזלה भूकंप"))) == 3
    assert len(keys("地震造成房屋倒塌")) == 4


def test_words_alike_in_meaning_have_classes_near_each_other():
    for text in ("boat ship mortgages", "катер лодка автокредит", "boat теплоходы автокредит"):
        one, alike, other = (
            analyzer().vocabulary.centres[analyzer()([text]).words["group"]].astype(float) / 127
        )
        assert one @ alike > 0.5 > one @ other


def test_a_long_text_gives_a_bounded_number_of_terms():
    assert len(keys(" ".join(map(word, range(5000))))) == MOST_TERMS


def test_a_full_lexicon_starts_again_with_the_same_results(monkeypatch):
    monkeypatch.setattr(tokens, "LEXICON_LIMIT", 10)
    small = Analyzer.load()
    for n in range(20):
        text = f"ferry {word(n)} паромы {word(n + 100)}"
        assert small([text]).words.tolist() == analyzer()([text]).words.tolist()
        assert len(small.tokenizer.lexicon) < 15


@settings(max_examples=100, deadline=None, derandomize=True)
@given(st.lists(st.text(st.characters() | st.sampled_from(list(" #@:/.'_a1"))), max_size=6))
def test_a_text_is_read_the_same_alone_and_in_a_batch(texts):
    tokenizer = tokens.Tokenizer()

    def stems(texts):
        tokens = tokenizer(texts)
        known = dict(zip(*tokens.lexicon.words(), strict=True))
        found = np.array([known.get(entry) for entry in tokens.words], object)
        return [part.tolist() for part in np.split(found, tokens.offsets[1:-1])] if texts else []

    assert stems(texts) == [stems([text])[0] for text in texts]


@settings(max_examples=50, deadline=None, derandomize=True)
@given(st.lists(st.lists(st.integers(-(2**63), 2**63 - 1) | st.integers(0, 9))))
def test_numbering_agrees_with_a_dictionary(batches):
    numbering, expected = Numbering(), {}
    for batch in batches:
        numbers, _ = numbering.add(np.array(batch, np.int64))
        assert numbers.tolist() == [expected.setdefault(key, len(expected)) for key in batch]
    assert numbering.find(np.array([*expected, 77], np.int64)).tolist() == [
        *expected.values(),
        expected.get(77, -1),
    ]
