from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path

import httpx
import pytest

from streamclust.client import Client, Unavailable
from streamclust.errors import UserError
from streamclust.store import reader
from tests.servers import free_port
from tests.web.site import MUSEUM, TOKEN


def test_it_reads_headlines(site, shared):
    with Client(site.url) as client:
        assert [story.size for story in client.headlines(shared.name).stories] == [12, 8, 6]
        assert [
            story.size for story in client.stories(shared.name, since="1d", query="dividend").stories
        ] == [8]
        rest = client.stories(shared.name, hidden=False, order="size", offset=1)
        assert ([story.size for story in rest.stories], rest.totals.stories) == ([8, 6], 3)
        with pytest.raises(UserError, match="no subscription 'nobody'"):
            client.headlines("nobody")


def test_the_manuals_example_runs(site, capsys):
    site.watch("Barsukbank").fill()
    example = (Path(__file__).parents[2] / "docs/api.md").read_text().split("```python")[1].split("```")[0]
    example = example.replace("http://127.0.0.1:8080", site.url)
    exec(example.replace('client.follow("Barsukbank")', 'islice(client.follow("Barsukbank", after="0"), 1)'))
    printed = capsys.readouterr().out.splitlines()
    assert printed[0].startswith("12 Card payments fail")
    assert " published " in printed[3]


def test_it_explains_a_missing_token_and_a_missing_server(locked, shared):
    assert Client(locked, token=TOKEN).headlines(shared.name).matched == 26
    with pytest.raises(UserError, match="token"):
        next(Client(locked).follow(shared.name))
    with pytest.raises(Unavailable, match="cannot reach"):
        Client(f"127.0.0.1:{free_port()}").headlines(shared.name)


def test_events_resume_after_a_drop_with_none_lost_or_doubled(site, watch, line):
    before = reader.events(site.redis.client, watch.name)
    with Client(line.address) as client, ThreadPoolExecutor(1) as pool:
        entries = client.follow(watch.name, after="0")
        assert [one.event for one in islice(entries, len(before))] == [one.event for one in before]
        line.cut()
        missed = pool.submit(next, entries)
        watch.post(MUSEUM, 4).settle()
        line.open = True
        assert missed.result(60).id == reader.events(site.redis.client, watch.name)[len(before)].id


def test_a_browsers_last_event_id_wins_over_the_address(site, shared):
    first, second, *_ = reader.events(site.redis.client, shared.name)
    with shared.http.stream("GET", "events?after=0", headers={"last-event-id": first.id}) as response:
        ids = (line for line in response.iter_lines() if line.startswith("id: "))
        assert list(islice(ids, 2)) == [f"id: {first.id}", f"id: {second.id}"]


def test_a_stream_starts_from_now_and_ends_with_its_subscription(site, watch):
    with watch.http.stream("GET", "events") as response:
        lines = response.iter_lines()
        watch.post(MUSEUM, 4)
        # An older story may still spike, but its publication is in the past.
        assert "museum" in next(line for line in lines if '"published"' in line)
        httpx.delete(f"{site.url}/api/subscriptions/{watch.name}")
        assert not any("dividend" in line for line in lines)
