import threading
from contextlib import ExitStack, contextmanager

import pytest
from msgspec.structs import replace

from streamclust.domain.topic import TopicUnavailable
from streamclust.live import collector, folder, network, runner
from streamclust.live.addresses import local_addresses
from streamclust.store import sources
from tests.live.services import Site
from tests.servers import until


class Rig:
    """Collectors in threads, a real Redis, and a list in place of the topic."""

    def __init__(self, client, settings):
        self.client, self.settings = client, replace(settings, poll_every="0.05s")
        self.written, self.writes_left = [], float("inf")

    def write(self, messages):
        if self.writes_left <= 0:
            raise TopicUnavailable("the topic is away")
        self.writes_left -= 1
        self.written += messages
        return 0

    @contextmanager
    def running(self, **settings):
        one = collector.Collector(self.client, replace(self.settings, **settings), self)
        thread = threading.Thread(target=one.run)
        thread.start()
        try:
            yield
        finally:
            one.stop()
            thread.join()

    def add(self, typed, origin="command"):
        return sources.add(self.client, local_addresses(str(typed)), origin)[0]

    def status(self, entry=None):
        [status] = sources.statuses(self.client, entry and [entry])
        return status

    def until(self, condition):
        return until(condition, 30, lambda: (sources.statuses(self.client), self.written[-5:]))

    def takes(self, count):
        """Wait until just so many have been written and counted."""
        self.until(lambda: sum(one.posts for one in sources.statuses(self.client)) >= count)
        assert len(self.written) == count
        return self.written

    def error(self, entry=None):
        return self.until(lambda: self.status(entry).last_error)

    def polls(self, site, count=3):
        """Wait until the site has been asked a few more times."""
        asked = len(site.asked)
        self.until(lambda: len(site.asked) >= asked + count)


@pytest.fixture
def rig(redis_client, redis_settings, monkeypatch):
    monkeypatch.setattr(collector, "LOOK_EVERY", 0.02)
    monkeypatch.setattr(runner, "WRITE_AGAIN_AFTER", 0.02)
    monkeypatch.setattr(network, "SPACING", 0)
    monkeypatch.setattr(network, "GATHER_FOR", 0.02)
    monkeypatch.setattr(folder, "LOOK_EVERY", 0.02)
    monkeypatch.setattr(folder, "STILL_FOR", 0.05)
    return Rig(redis_client, redis_settings)


@pytest.fixture
def serve():
    """Keeps a server up until the test ends."""
    with ExitStack() as stack:
        yield stack.enter_context


@pytest.fixture
def site(serve):
    return serve(Site())
