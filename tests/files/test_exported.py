"""Tables of exported messages, and reading them back."""

import csv
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from streamclust.domain.message import Message
from streamclust.domain.story import FrontPage
from streamclust.export import rows, sheets, write_messages
from streamclust.export.rows import MessageRow, message_table
from streamclust.files.message_file import read_messages
from streamclust.formats.exported import guarded, unguarded

WRITERS = {"csv": sheets.write_csv, "xlsx": sheets.write_xlsx}
NAMES = [
    "Text",
    "title",
    "timestamp",
    "time",
    "story",
    "Tone",
    "deleted",
    "extra",
    "extra.a",
    "a",
    "=1+1",
    "@b",
]
AWKWARD = st.text("'=+-@;\n\r\t \"a(", max_size=8)


def saved(messages, format="csv"):
    out = io.BytesIO()
    WRITERS[format](out, message_table(MessageRow(message, 3, 4, "A headline") for message in messages))
    return out.getvalue()


def read_back(messages, format, folder):
    path = folder / f"messages.{format}"
    path.write_bytes(saved(messages, format))
    return [message for batch in read_messages(path) for message in batch]


def test_tone_reach_and_other_columns_follow_the_story():
    messages = [
        Message("a", tone="negative", reach=5),
        Message("b", extra={"=x": "1", "Text": "c", "lang": "en"}),
    ]
    header, first, second = csv.reader(io.StringIO(saved(messages).decode("utf-8-sig")))
    assert header[9:] == ["story_headline", "tone", "reach", "guessed_tone", "'=x", "extra.Text", "lang"]
    assert (first[10:], second[10:]) == (["negative", "5", "", "", "", ""], ["", "", "", "1", "c", "en"])


@pytest.mark.parametrize("format", WRITERS)
@pytest.mark.parametrize("columns", [3, 1000])
def test_an_export_reads_back_the_same(tmp_path, monkeypatch, format, columns):
    monkeypatch.setattr(rows, "MAX_EXTRA_COLUMNS", columns)
    messages = [
        Message("@united no ", "-9_5", 1e9, "NA", label="7", tone="neutral", reach=0),
        Message("-", "2", 1e9, extra={name: f"={name}" for name in NAMES}),
        Message("'=1", "3", 1e9, extra={"tone": "mixed", "Sentiment": "positive", "views": "5"}),
    ]
    assert read_back(messages, format, tmp_path) == messages


@settings(derandomize=True, deadline=None, max_examples=500)
@given(AWKWARD)
def test_a_guard_can_be_taken_off(text):
    assert unguarded(guarded(text)) == text
    assert not guarded(text).lstrip().startswith(tuple("=+-@"))


@settings(derandomize=True, deadline=None, max_examples=100)
@given(
    st.lists(st.dictionaries(st.sampled_from(NAMES) | AWKWARD, AWKWARD.filter(bool), max_size=3), max_size=3)
)
def test_any_other_columns_read_back_the_same(tmp_path_factory, extras):
    messages = [Message("a", str(id), extra=extra or None) for id, extra in enumerate(extras)]
    assert read_back(messages, "csv", tmp_path_factory.getbasetemp()) == messages


@pytest.mark.parametrize("format", ["csv", "xlsx", "json", "jsonl"])
def test_a_guessed_tone_is_not_read_back_as_a_label(tmp_path, format):
    taken = [
        MessageRow(Message("a", "1"), 3, 4, "A headline", "negative", is_guess) for is_guess in (True, False)
    ]
    with (path := tmp_path / f"messages.{format}").open("wb") as out:
        write_messages(out, format, FrontPage(subscription="", updated=0, matched=2, stories=[]), taken * 2)
    assert [(one.tone, one.extra) for batch in read_messages(path) for one in batch] == [
        (None, None),
        ("negative", None),
    ] * 2


@pytest.mark.parametrize(
    "table",
    [
        "text,tone,guessed_tone\nlate again,negative,negative\nlate but kind,positive,negative\n",
        '{"text":"late again","tone":"negative","guessed_tone":"negative"}\n'
        '{"text":"late but kind","tone":"positive","guessed_tone":"negative"}\n',
    ],
)
def test_a_tone_that_was_changed_in_an_export_is_a_label_even_without_its_other_columns(tmp_path, table):
    (path := tmp_path / "edited").write_text(table)
    assert [one.tone for batch in read_messages(path) for one in batch] == [None, "positive"]
