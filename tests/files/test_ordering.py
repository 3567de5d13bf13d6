import random
from unittest.mock import MagicMock, patch

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from streamclust.domain.message import Message
from streamclust.feeding import send
from streamclust.files import ordering, spool
from streamclust.files.changes import stage
from streamclust.files.message_file import MessageFile
from streamclust.files.remarks import Remarks


def in_order(messages, run=100_000, **options):
    remarks = Remarks()
    batches = (messages[start : start + 2] for start in range(0, len(messages), 2))
    with patch.object(ordering, "RUN", run), patch.object(spool, "_KEYS_IN_MEMORY", run):
        ordered = [
            message for batch in ordering.oldest_first(batches, remarks, **options) for message in batch
        ]
    return ordered, remarks.notes()


@pytest.mark.parametrize("run", [50, 100_000])
@pytest.mark.parametrize("may_not_end", [False, True])
def test_any_order_comes_out_oldest_first(run, may_not_end):
    def ordered(messages):
        return in_order(messages, run, may_not_end=may_not_end)[0]

    messages = [Message("a", number, float(number // 3)) for number in range(1000)]
    assert ordered(messages) == ordered(messages[::-1]) == messages
    shuffled = ordered(random.Random(0).sample(messages, len(messages)))
    assert [message.ts for message in shuffled] == [message.ts for message in messages]
    assert sorted(message.id for message in shuffled) == list(range(1000))


def test_a_message_without_time_stays_with_its_neighbour():
    ordered, _ = in_order([Message("a", ts=ts) for ts in (None, 1.0, 5.0, None, 2.0, 3.0)])
    assert [m.ts for m in ordered] == [None, 1.0, 2.0, 3.0, 5.0, None]
    assert [m.near for m in ordered] == [1.0, None, None, None, None, 5.0]


def test_undated_rows_find_a_neighbour_however_far_it_is():
    times = [None] * 120 + [7.0] + [None] * 120 + [9.0]
    ordered, _ = in_order([Message("a", id, ts) for id, ts in enumerate(times)], run=50)
    assert [(m.id, m.ts, m.near) for m in ordered] == [
        (id, ts, None if ts else 7.0) for id, ts in enumerate(times)
    ]


def test_a_file_without_dates_keeps_its_order_and_gets_no_times():
    assert in_order([Message("a", id) for id in range(120)], run=50)[0] == [
        Message("a", id) for id in range(120)
    ]


def test_a_long_pipe_that_goes_back_in_time_says_so():
    messages = [Message("a", ts=number * 9000.0) for number in range(200)] * 3
    ordered, [note] = in_order(messages, run=50, may_not_end=True)
    assert len(ordered) == 600
    assert "back in time" in note


def test_feed_sorts_a_long_file_whose_later_part_goes_back_in_time(tmp_path, monkeypatch):
    monkeypatch.setattr(ordering, "RUN", 50)
    times = [*range(10**9, 10**9 + 9000), *range(10**8, 10**8 + 9000)]
    path = tmp_path / "joined.jsonl"
    path.write_bytes(msgspec.json.Encoder().encode_lines(Message("a", ts, ts) for ts in times))
    sent = []
    send(MessageFile(path), MagicMock(write=lambda batch: sent.extend(batch) or 0), lambda count: None)
    assert [message.ts for message in sent] == sorted(times)


def test_a_delete_at_the_end_of_a_newest_first_file_follows_its_post_at_once():
    posts = [Message("a", id, float(id)) for id in (4, 3, 2, 1)]
    deletes = [Message("", 2, 2.0, deleted=True), Message("", 3, deleted=True)]
    ordered, _ = in_order(posts + deletes)
    assert [-m.id if m.deleted else m.id for m in ordered] == [1, 2, -2, 3, -3, 4]


MESSAGES = st.builds(
    Message,
    st.just("a"),
    st.integers(1, 3),
    st.sampled_from([None, 1.0, 2.0, 3.0]),
    source=st.sampled_from([None, "x", "y"]),
    edited=st.booleans(),
    deleted=st.booleans(),
)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(MESSAGES, max_size=12), st.sampled_from([2, 100]))
def test_no_change_comes_before_its_post_and_nothing_is_lost(messages, run):
    for number, message in enumerate(messages):
        message.label = number
    ordered, _ = in_order(messages, run)
    assert sorted(message.label for message in ordered) == list(range(len(messages)))
    for at, change in enumerate(ordered):
        same = [m for m in ordered[at:] if m.id == change.id and change.source in (None, m.source)]
        assert min(map(stage, same)) == stage(change)
    times = [m.ts for m in ordered if m.ts and not stage(m)]
    assert times == sorted(times)
