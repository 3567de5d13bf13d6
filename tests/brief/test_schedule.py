"""When a schedule is due."""

from datetime import datetime, time
from itertools import pairwise
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from streamclust.domain.schedule import Schedule

ZONES = ["Europe/Berlin", "America/Santiago", "Australia/Lord_Howe", "Asia/Kathmandu"]


def times(zone, at, start, count, weekday=None):
    schedule, zone = Schedule(names=("a",), at=at, weekday=weekday, timezone=zone), ZoneInfo(zone)
    now = datetime.fromisoformat(start).replace(tzinfo=zone).timestamp()
    for _ in range(count):
        now, before = schedule.following(now, zone), now
        assert schedule.latest(now - 1, zone) <= before < schedule.latest(now, zone) == now
        yield datetime.fromtimestamp(now, zone)


@pytest.mark.parametrize(
    ("start", "expected"),
    [
        ("2024-03-30", ["30 02:30+0100", "31 03:30+0200", "01 02:30+0200"]),
        ("2024-10-26", ["26 02:30+0200", "27 02:30+0200", "28 02:30+0100"]),
    ],
)
def test_a_time_that_the_clocks_skip_or_repeat_comes_once(start, expected):
    assert [f"{one:%d %H:%M%z}" for one in times("Europe/Berlin", time(2, 30), start, 3)] == expected


def test_a_weekly_one_keeps_its_day_and_hour():
    found = times("America/New_York", time(8), "2024-03-01", 3, "mon")
    assert [f"{one:%a %d %H:%M}" for one in found] == ["Mon 04 08:00", "Mon 11 08:00", "Mon 18 08:00"]


@settings(max_examples=8, deadline=None, derandomize=True)
@given(st.sampled_from(ZONES), st.integers(0, 23), st.sampled_from([0, 15, 30]))
def test_a_daily_one_comes_each_day_of_a_year(zone, hour, minute):
    found = list(times(zone, time(hour, minute), "2024-01-01", 366))
    assert all(23 <= (b.timestamp() - a.timestamp()) / 3600 <= 25 for a, b in pairwise(found))
    assert sum(one.time() != time(hour, minute) for one in found) <= 1
