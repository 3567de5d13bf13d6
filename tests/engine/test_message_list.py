import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from streamclust.domain.message import Message
from streamclust.engine.facts.message_list import MessageList, pack


@given(st.lists(st.tuples(st.text("ab"), st.booleans(), st.booleans())), st.integers(0, 9))
def test_a_list_that_is_closed_up_has_the_messages_and_the_size_of_a_new_one(rows, measured):
    packed = [pack(Message(text)) for text, _, _ in rows]
    messages = MessageList(packed[:measured])
    assert messages.size >= len(messages)
    messages.extend(packed[measured:])
    for row, (_, is_removed, _) in enumerate(rows):
        if is_removed:
            messages.blank(row)
            packed[row] = b""
    kept = np.array([is_kept for _, _, is_kept in rows], np.bool_)
    messages.keep(kept)
    expected = [packed[row] for row in np.flatnonzero(kept)]
    assert messages.packed(0, len(messages)) == expected
    assert messages.size == MessageList(expected).size
