"""A child process analyses texts ahead, and changes nothing but the speed."""

import random

import numpy as np
import pytest

from streamclust import second_core
from streamclust.domain.message import Message
from streamclust.second_core import BACKLOG, TwoCoreAnalyzer
from streamclust.text.analyzer import Analyzer
from tests.servers import until

TEXT = "Ferry runs aground near Tallinn awful delay #FerryChaos паром сел на мель ужасно thanks 42 :)"


def batch(rng):
    return [Message(" ".join(rng.choices(TEXT.split(), k=rng.randrange(60)))) for _ in range(BACKLOG)]


@pytest.fixture
def analyzer(monkeypatch):
    monkeypatch.setattr(second_core, "_cores", lambda: 2)
    monkeypatch.setattr(second_core, "WORTH_A_CHILD", BACKLOG)
    analyzer = TwoCoreAnalyzer.load()
    analyzer.expect(batch(random.Random(0)))
    until(lambda: analyzer._child.is_ready, 120)
    yield analyzer
    analyzer.close()


def assert_as_alone(analyzer, texts):
    for found, expected in zip(analyzer.words(texts), Analyzer.load().words(texts), strict=True):
        assert found.dtype == expected.dtype
        assert np.array_equal(found, expected)


def test_any_part_of_the_expected_texts_gets_the_same_words(analyzer):
    rng = random.Random(1)
    messages = [message for _ in range(3) for message in batch(rng)]
    analyzer.expect(messages)
    assert analyzer._pieces[0].asked.result() is not None
    texts = [message.text for message in messages]
    while texts:
        count = rng.choice([1, 50, 700])
        part, texts = texts[:count], texts[count:]
        part = [text for text in part if rng.random() < 0.9] if rng.random() < 0.5 else part
        assert_as_alone(analyzer, [*part, "An edit that nobody expected"] if rng.random() < 0.3 else part)


def test_it_goes_on_when_the_child_is_killed(analyzer):
    messages = batch(random.Random(2))
    analyzer._child._process.kill()
    analyzer.expect(messages)
    assert_as_alone(analyzer, [message.text for message in messages])


def test_the_child_ends_with_its_parents_end_of_the_pipe(analyzer):
    analyzer._child._process.stdin.close()
    assert analyzer._child._process.wait(30) == 0


def test_small_batches_start_no_child():
    analyzer = TwoCoreAnalyzer.load()
    for _ in range(100):
        analyzer.expect([Message("Ferry aground")] * (BACKLOG - 1))
    assert analyzer._child is None
