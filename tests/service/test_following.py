from hypothesis import given, settings
from hypothesis import strategies as st

from streamclust.kafka.topic import Batch
from streamclust.service.lanes import Follower, Lanes, Picked
from streamclust.store.commits import Checkpoint


class Offsets:
    """A topic whose records are their own offsets, read a few at a time."""

    def __init__(self, ends, step):
        self.end, self.step = ends, step

    def ends(self):
        return self.end

    def read(self, lane, offsets, wait):
        spans = {one: range(start, min(start + self.step, self.end[one])) for one, start in offsets.items()}
        return [Batch(one, span.start, span.stop, span) for one, span in spans.items() if span]


def follower(offsets, catching_up=False):
    made = Follower(None, Checkpoint({}, catching_up))
    made.offsets = dict(offsets)
    return made


def turn(lanes, followers):
    batches = lanes.read(followers)
    for batch in batches:
        for one in followers:
            one.offer(batch, Picked(list(batch.records), list(batch.records)))
    return batches


joining = st.tuples(st.integers(0, 60), st.integers(0, 60), st.booleans())


@settings(derandomize=True, deadline=None)
@given(st.lists(joining | st.integers(0, 9), max_size=25), st.integers(1, 20))
def test_each_follower_gets_every_record_from_its_start_once_and_in_order(actions, step):
    topic, starts = Offsets({0: 60, 1: 60}, step), {}
    lanes = Lanes(topic)
    for action in actions:
        if isinstance(action, int):
            topic.end[action % 2] += action
        else:
            starts[follower(enumerate(action[:2]), action[2])] = action[:2]
            lanes.arrange(starts)
        turn(lanes, starts)
    while turn(lanes, starts):
        pass
    for one, start in starts.items():
        for partition, end in topic.end.items():
            assert one.inbox.get(partition, Picked([], [])).items == list(range(start[partition], end))


def test_a_backfill_does_not_hold_up_a_live_subscription_and_then_joins_it():
    topic = Offsets({0: 1000}, 10)
    live, late = follower({0: 1000}), follower({0: 0}, catching_up=True)
    lanes = Lanes(topic)
    lanes.arrange([live, late])
    while late.lag(topic.end):
        topic.end[0] += 5
        turn(lanes, [live, late])
        assert live.lag(topic.end) == 0
        assert not live.catching_up
    late.catching_up = False
    topic.end[0] += 5
    assert len(turn(lanes, [live, late])) == 1
    assert not late.catching_up
