"""What must hold for any stream."""

from collections import Counter
from itertools import pairwise

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import astuple

from streamclust.domain.message import Message
from streamclust.engine.clustering import sums
from streamclust.engine.clustering.clusterer import Clusterer
from streamclust.engine.clustering.index import NOBODY
from tests.engine.streams import Store, engine_of, revised, story_ids, stream

quick = settings(max_examples=25, deadline=None, derandomize=True)
streams = st.builds(stream, st.integers(0, 10**6), st.integers(0, 1500))
revised_streams = st.builds(revised, streams, st.integers(0, 10**6))
limits = st.fixed_dictionaries(
    {"capacity": st.sampled_from([100, 700, 150_000]), "retention": st.sampled_from(["1d", "30d"])}
)
cuts = st.lists(st.integers(0, 1500), max_size=8).map(sorted)


def batches(messages, cuts):
    return [messages[start:stop] for start, stop in pairwise([0, *cuts, len(messages)])]


@quick
@given(streams)
def test_sizes_add_up_to_the_messages_taken(messages):
    engine = engine_of(messages, retention="9999w")
    view, stats = engine.view(), engine.stats()
    distinct = len({n if one.id is None else (one.id, one.text) for n, one in enumerate(messages)})
    assert sum(view.story(story).size for story in set(story_ids(engine))) == stats.matched
    assert (stats.matched + stats.edited, stats.skipped.duplicates) == (distinct, len(messages) - distinct)


@quick
@given(revised_streams, limits)
def test_every_message_is_counted_somewhere(messages, limits):
    stats = engine_of(messages, **limits).stats()
    counted = stats.matched + stats.removed + stats.edited + sum(astuple(stats.skipped))
    assert counted == sum(not message.deleted for message in messages)


@quick
@given(revised_streams, limits, cuts)
def test_a_mirror_that_follows_the_commits_shows_what_the_engine_does(messages, limits, cuts):
    engine, store = engine_of(**limits), Store()
    for batch in batches(messages, cuts):
        engine.add(batch)
        page = engine.publish(10)
        mirrored, own = store.save(engine).view(), engine.view()
        assert mirrored.top(10, recent=True) == page
        assert (mirrored.messages, mirrored.story_ids.tolist()) == (own.messages, own.story_ids.tolist())
        assert mirrored.matched == engine.stats().matched
    reopened = store.open(**limits)
    assert (reopened.stats(), reopened.view().messages) == (engine.stats(), engine.view().messages)
    assert story_ids(reopened) == story_ids(engine)


@quick
@given(streams | revised_streams, limits, cuts)
def test_the_result_does_not_depend_on_batches(messages, limits, cuts):
    whole, pieces = engine_of(messages, **limits), engine_of(**limits)
    for batch in batches(messages, cuts):
        pieces.add(batch)
    assert story_ids(pieces) == story_ids(whole)
    assert pieces.stats() == whole.stats()
    assert pieces.view().top(10) == whole.view().top(10)


@quick
@given(streams, limits, cuts)
def test_a_restored_engine_carries_on_exactly(messages, limits, cuts):
    whole, store = engine_of(messages, **limits), Store()
    for batch in batches(messages, cuts):
        engine = store.open(**limits)
        engine.add(batch)
        store.save(engine)
    restored = store.open(**limits)
    assert story_ids(restored) == story_ids(whole)
    assert restored.stats() == whole.stats()
    assert restored.view().top(10) == whole.view().top(10)
    assert restored.view().merges() == whole.view().merges()


def contents(clusterer):
    """All that an index holds, by story id."""
    stories, index = clusterer.stories, clusterer.index
    cells = index.cells[index.cells["weight"] != 0]
    chains = {}
    for story in stories[stories["texts"] > 0]:
        chain = [story["newest"]]
        while chain[-1] != NOBODY:
            chain.append(index.members["older"][chain[-1]])
        totals = [story[name].tolist() for name in ("size", "texts", "square", "ticks", "meaning")]
        chains[story["id"]] = (chain, totals)
    weights = sorted(
        zip(stories["id"][cells["key"] >> 32], cells["key"] % 2**32, cells["weight"], strict=True)
    )
    return chains, weights, index.postings[: len(clusterer.window.terms)].tobytes()


@quick
@given(streams, limits)
def test_the_index_equals_one_built_afresh_from_the_stories(messages, limits):
    used = engine_of(messages, **limits)._indexed.clusterer
    fresh = Clusterer(used.window, 0.5)
    fresh.rebuild(used.story_ids(), used.next_id)
    assert contents(used) == contents(fresh)


@quick
@given(streams, cuts)
def test_an_id_is_never_reused_and_a_merged_one_leads_to_its_survivor(messages, cuts):
    engine, seen, gone = engine_of(retention="9999w"), set(), set()
    for batch in batches(messages, cuts):
        engine.add(batch)
        live = set(story_ids(engine))
        assert not live & gone
        gone |= seen - live
        seen |= live
    view = engine.view()
    assert all(view.story(story).id in live for story in gone)


@quick
@given(st.lists(st.text(st.characters() | st.sampled_from(list(" \n#@:/.[]()…*RTа中"))), max_size=30))
def test_any_text_gets_a_story_that_can_be_described(texts):
    engine = engine_of([Message(text) for text in texts])
    assert sum(story.size for story in engine.view().selected().stories(999)) == len(texts)


@quick
@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 5), st.integers(1, 3)), max_size=200))
def test_the_table_of_sums_agrees_with_a_dictionary(steps):
    cells, expected = sums.with_room(np.zeros(0, sums.CELL), 24), Counter()
    for story, term, weight in steps:
        change = -expected[story, term] if weight == 1 else weight
        assert sums.add_weight(cells, story, term, change) == expected[story, term]
        expected[story, term] += change
        assert all(sums.weight_in(cells, *key) == value for key, value in expected.items())
