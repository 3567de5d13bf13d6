from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from streamclust.domain.topic import PlainRecord, RecordBatch
from streamclust.service import time_merge
from streamclust.service.lanes import Lanes
from streamclust.service.position import Position
from streamclust.service.time_merge import Arrival


@pytest.fixture(autouse=True, scope="module")
def _no_waiting():
    with patch.object(time_merge, "SETTLING", 0):
        yield


class Times:
    """A topic of nothing but times, read a few at a time from the partitions that `serve` picks."""

    def __init__(self, partitions, step, serve=list):
        self.partitions, self.step, self.serve = dict(enumerate(partitions)), step, serve

    def ends(self):
        return {number: len(times) for number, times in self.partitions.items()}

    def read(self, lane, offsets, wait):
        unread = [one for one, start in offsets.items() if start < len(self.partitions[one])]
        spans = {
            one: range(offsets[one], len(self.partitions[one]))[: self.step] for one in self.serve(unread)
        }
        return [
            RecordBatch(one, at.start, at.stop, [PlainRecord(n, 0, None) for n in at])
            for one, at in spans.items()
        ]

    def decode(self, batch):
        times = self.partitions[batch.partition][batch.start : batch.end]
        arrivals = [Arrival(batch.partition, batch.start + n, 0, time) for n, time in enumerate(times)]
        return arrivals, np.array(times, float)

    def lanes(self, positions=()):
        lanes = Lanes(self, self.decode)
        lanes.arrange(positions)
        return lanes

    def merged(self):
        position = Position(dict.fromkeys(self.partitions, 0), catching_up=True)
        drain(self, self.lanes([position]), [position])
        return [arrival.content for arrival in position.take().arrivals]


def turn(lanes, positions):
    """How many lanes gave anything."""
    runs = 0
    for run, readers_of_lane in lanes.read(positions):
        runs += bool(run.spans)
        for position in readers_of_lane:
            position.offer(run, run.arrivals)
    return runs


def drain(topic, lanes, positions):
    for _ in range(100_000):
        if not any(position.lag(topic.ends()) for position in positions):
            return
        turn(lanes, positions)
    pytest.fail("it is stuck")


joining = st.tuples(st.integers(0, 60), st.integers(0, 60), st.booleans())


@settings(derandomize=True, deadline=None)
@given(st.lists(joining | st.integers(0, 9), max_size=25), st.integers(1, 20))
def test_each_subscription_gets_every_record_from_its_start_once_and_in_order(actions, step):
    topic, starts = Times([[n % 7 for n in range(60)], list(range(60))], step), {}
    lanes = topic.lanes()
    for action in actions:
        if isinstance(action, int):
            topic.partitions[action % 2] += [action] * action
        else:
            starts[Position(dict(enumerate(action[:2])), action[2])] = action[:2]
            lanes.arrange(starts)
        turn(lanes, starts)
    drain(topic, lanes, starts)
    for position, start in starts.items():
        for partition, end in topic.ends().items():
            offsets = [one.offset for one in position.inbox.arrivals if one.partition == partition]
            assert offsets == list(range(start[partition], end))


@settings(derandomize=True, deadline=None, max_examples=30)
@given(st.randoms(use_true_random=False), st.integers(1, 500), st.sampled_from([1, 50]))
def test_the_merged_order_does_not_depend_on_the_reads(rng, step, equal):
    homes = np.random.default_rng(step).choice(4, 2000, p=[0.5, 0.3, 0.19, 0.01])
    partitions = [(np.flatnonzero(homes == one) // equal).tolist() for one in range(4)]
    serve = rng.choice([list, lambda unread: unread[:1], lambda unread: unread[-2:]])
    assert Times(partitions, step, serve).merged() == [n // equal for n in range(2000)]


def test_wrong_times_hold_up_no_partition():
    ahead = [*range(0, 1000, 2), *[1e9] * 50, *range(1000, 2000, 2)]
    assert [time for time in Times([ahead, list(range(1, 2000, 2))], 100).merged() if time < 1e9] == list(
        range(2000)
    )


def test_a_partition_that_gives_nothing_holds_up_the_others_only_for_a_while():
    topic = Times([list(range(500)), [0]], 100, lambda unread: [one for one in unread if one == 0])
    position = Position({0: 0, 1: 0}, catching_up=False)
    lanes = topic.lanes([position])
    assert not sum(turn(lanes, [position]) for _ in range(10))
    with patch.object(time_merge, "PATIENCE", 0):
        turn(lanes, [position])
    assert position.offsets == {0: 500, 1: 0}


def test_a_backfill_holds_up_neither_a_live_subscription_nor_a_late_one_and_then_joins_them():
    topic = Times([[0] * 50_000], 1000)
    live, late, backfill = Position({0: 50_000}, False), Position({0: 48_500}, False), Position({0: 0}, True)
    lanes, positions, late_turns = topic.lanes([live]), [live, late, backfill], 0
    while backfill.lag(topic.ends()):
        topic.partitions[0] += [0] * 5
        turn(lanes, positions)
        late_turns += bool(late.lag(topic.ends()))
        assert (live.lag(topic.ends()), live.take().catching_up) == (0, False)
    assert late_turns == 1
    backfill.take()
    topic.partitions[0] += [0] * 5
    assert turn(lanes, positions) == 1
    assert not backfill.take().catching_up
