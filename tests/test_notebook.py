import pickle
from datetime import UTC, datetime, timedelta

import matplotlib
import pandas as pd
import polars as pl
import pytest

import streamclust
from streamclust import History, Message
from streamclust.errors import UserError

matplotlib.use("agg")

FERRY, TEA = "Ferry runs aground near Tallinn harbour", "Tea prices soar in Kenya after the drought"
NINE = datetime(2026, 1, 14, 9, tzinfo=UTC)
POSTS = {
    "Said": [f"{FERRY} in fog", None, TEA, FERRY, f"{FERRY} today"],
    "postedAt": [NINE + timedelta(hours=2), NINE, NINE + timedelta(hours=1), NINE, None],
    "user_screen_name": ["ann", "tom", None, "pat", "kim"],
    "followers": [10, None, 30, 40, 50],
}
LABELS = [1, -1, 2, 1, 1]
libraries = pytest.mark.parametrize("library", [pd, pl], ids=["pandas", "polars"])


@libraries
def test_a_frame_comes_back_with_its_stories(library, capsys):
    frame = library.DataFrame(POSTS)
    found = streamclust.cluster(frame)
    assert found.labels == LABELS
    [first] = [message for message, _, _ in found.history.assignments() if message.text == FERRY]
    assert (first.text, first.ts, first.author, first.reach) == (FERRY, NINE.timestamp(), "pat", 40)
    assert capsys.readouterr().err.splitlines() == [
        "streamclust: columns: text=Said, ts=postedAt, author=user_screen_name, reach=followers; no source",
        "streamclust: skipped 1 row: no text (row 1)",
    ]
    result = found.to_frame()
    assert type(result) is type(frame)
    assert list(result.columns) == [
        *frame.columns,
        "story",
        "macro",
        "story_headline",
        "hidden",
        "tone",
        "guessed_tone",
    ]
    assert (list(result["story"]), result["story_headline"][2]) == (LABELS, TEA)
    assert streamclust.cluster(result).to_frame().equals(result)
    table = found.story_table()
    assert (type(table), list(table["size"]), table["first_seen"][0]) == (type(frame), [3, 1], NINE)


@pytest.mark.parametrize(
    "frame",
    [
        pd.DataFrame(POSTS).convert_dtypes(),
        pd.DataFrame(POSTS).convert_dtypes(dtype_backend="pyarrow"),
        pd.DataFrame(POSTS).astype({"Said": "category", "user_screen_name": object}),
        pd.DataFrame(POSTS).set_index("postedAt").rename_axis(None),
        pd.DataFrame(POSTS, index=[7, 7, 3, 1, 0]).assign(story="mine"),
        pd.DataFrame(POSTS).assign(
            postedAt=lambda f: f.postedAt.dt.tz_convert("Asia/Tokyo").dt.as_unit("ns")
        ),
        pl.DataFrame(POSTS).with_columns(pl.col("postedAt").dt.epoch("us").cast(float)),
        pl.DataFrame(POSTS).lazy(),
    ],
)
def test_any_kind_of_column_or_index(frame):
    found = streamclust.cluster(frame)
    assert (found.labels, found.stories[0].first_seen) == (LABELS, NINE.timestamp())
    if isinstance(frame, pd.DataFrame):
        assert found.to_frame().iloc[:, :-6].equals(frame)
        assert list(found.to_frame().iloc[:, -6]) == LABELS


@libraries
def test_a_series_may_have_gaps(library):
    found = streamclust.cluster(library.Series(POSTS["Said"]))
    assert list(found.to_frame()["story"]) == found.labels == LABELS


def test_a_list_gives_frames_of_either_library_and_can_still_be_pickled():
    found = streamclust.cluster([FERRY, TEA])
    assert found.to_frame("polars")["text"].to_list() == found.to_frame()["text"].to_list() == [FERRY, TEA]
    assert pickle.loads(pickle.dumps(found)) == found
    assert streamclust.cluster([]).story_table().empty


def test_what_a_frame_leaves_open_is_asked_for():
    frame = pd.DataFrame({"a": ["x"], "date": ["01/02/2026 12:00"]})
    with pytest.raises(UserError, match=r"no text column among 'a', 'date'.*fields="):
        streamclust.cluster(frame)
    with pytest.raises(UserError, match=r"\(row 0\) is ambiguous.*date_order="):
        streamclust.cluster(frame, fields={"text": "a"})
    found = streamclust.cluster(frame, fields={"text": "a"}, date_order="mdy", timezone="+03:00")
    assert next(found.history.assignments())[0].ts == datetime(2026, 1, 2, 9, tzinfo=UTC).timestamp()


@libraries
def test_a_history_takes_overlapping_frames(library):
    frame, history = library.DataFrame(POSTS), History()
    assert [history.add(frame[:3]), history.add(frame[2:])] == [2, 2]
    messages = history.to_frame(library.__name__)
    assert (list(messages["story"]), list(messages["reach"])) == ([1, 2, 2, 2], [30, 10, 50, 40])
    assert list(history.story_table(1, library.__name__)["size"]) == [3]


@pytest.mark.parametrize("ts", [None, NINE.timestamp()])
def test_users_text_stays_text_in_the_view_and_the_plot(ts):
    text = r"Fares <img src=x onerror=alert(1)> go 1<2 from $\nonsense to $10 & more"
    found = streamclust.cluster([Message(text, n, ts) for n in range(3)] + [Message(TEA, 9, ts)])
    found.stories[0].headline = text
    assert "<img" not in found._repr_html_() and "1&lt;2" in found._repr_html_()
    assert TEA in found.history._repr_html_()
    axes = found.plot()
    axes.figure.canvas.draw()
    assert "$" in axes.get_legend().get_texts()[0].get_text()
    assert [sum(bar.get_height() for bar in bars) for bars in axes.containers] == [3, 1]
