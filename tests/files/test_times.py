import csv
import json
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest

from streamclust.errors import UserError
from streamclust.files.message_file import open_file
from streamclust.formats.times import AmbiguousDate, read_moment, read_time

MOMENT = datetime(2015, 7, 31, 14, 5, tzinfo=UTC).timestamp()


@pytest.mark.parametrize(
    "written",
    [
        "2015-07-31T14:05:00Z",
        "2015-07-31 17:05:00+03:00",
        "2015-07-31 14:05:00 UTC",
        "2015-07-31 17:05 GMT+3",
        "2015/07/31 14:05",
        "31.07.2015 14:05:00",
        "31.07.15, 14:05",
        "31.07.2015 г. 17:05 МСК",
        "31/07/2015 14:05",
        "7/31/2015 2:05 PM",
        "7/31/2015 2:05:00\u202fpm",
        "31 июля 2015 г. в 14:05",
        "Jul 31, 2015 10:05 AM EDT",
        "Fri Jul 31 14:05:00 +0000 2015",
        "Fri, 31 Jul 2015 17:05:00 +0300",
        "20150731140500",
        "1438351500",
        "1438351500000",
        "1438351500,0",
    ],
)
def test_a_moment_in_any_spelling(written):
    assert read_time(written) == MOMENT


def test_the_zone_serves_only_for_dates_that_name_none():
    moscow = ZoneInfo("Europe/Moscow")
    assert read_time("31.07.2015 17:05", moscow) == read_time("2015-07-31T14:05Z", moscow) == MOMENT


@pytest.mark.parametrize(
    ("heading", "cells"),
    [
        ("date (UTC)", "2015-07-31 14:05"),
        ("created_utc", "2015-07-31 14:05"),
        ("Date,Time (GMT)", "31.07.2015,14:05"),
        ("Date (UTC+3)", "2015-07-31 17:05"),
        ("Date,Fetched (UTC)", "2015-07-31 17:05,no"),
        ("publishedUtc", "2015-07-31 14:05"),
        ("date,date_gmt", "2015-07-31 09:05,2015-07-31 14:05"),
        ("Date,Date (UTC)", "2015-07-31 09:05,2015-07-31 14:05"),
        ("date,date_gmt", "2015-07-31 17:05,0000-00-00 00:00:00"),
    ],
)
@pytest.mark.parametrize("form", ["csv", "json"])
def test_a_heading_that_says_utc_outranks_the_zone(heading, cells, form, tmp_path):
    lines = [f"text,{heading}", f"The ferry is aground,{cells}"]
    content = "\n".join(lines) if form == "csv" else json.dumps(list(csv.DictReader(lines)))
    (path := tmp_path / "posts").write_text(content)
    [[message]] = open_file(path, {}, timezone="Europe/Moscow").batches()
    assert message.ts == MOMENT


def test_day_and_month_are_not_guessed():
    with pytest.raises(AmbiguousDate):
        read_time("01/02/2024")
    assert read_time("01/02/2024", order="dmy") == read_time("01.02.2024") == read_time("2024-02-01")
    assert read_time("01/02/2024", order="mdy") == read_time("2024-01-02")


@pytest.mark.parametrize(
    "written",
    [
        *("yesterday", "вчера в 14:05", "14:05", "31 июля", "31.02.2015", "31.07.2015 25:61"),
        *("2015-07-31 14:05 XYZ", "0001-01-01T00:00+05:00", "1 May 2015 10:00 +9999", "May " + "9" * 40, -1),
    ],
)
def test_what_is_no_whole_date_is_refused(written):
    with pytest.raises(ValueError):
        read_time(written)


def test_an_end_of_a_range_is_a_date_or_a_duration():
    assert read_moment("1.5h", 10_000) == 4600
    assert read_moment("2015-07-31 2:05 pm", 0) == read_moment("1438351500", 0) == 1438351500
    assert read_moment("", 10_000) is None
    with pytest.raises(UserError, match="such as 12h"):
        read_moment("last month", 0)
