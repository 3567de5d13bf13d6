"""Fixtures that all tests share."""

import os

import pytest

from streamclust.config import Settings
from tests.kafka.brokers import broker, require_kafka
from tests.receivers import Mailbox, Receiver
from tests.servers import RedisServer, make_topic, own_broker

FIRST = (
    # These mostly wait for servers to come back. One that started last would run alone.
    "tests/kafka/test_cluster.py",
    "tests/service/test_faults.py",
    "tests/kafka/test_security.py",
    "tests/service/test_scale.py",
    "tests/kafka/test_topics.py",
    "tests/service/test_worker.py",
)


def pytest_collection_modifyitems(items):
    """After `FIRST` come the files with a broker or a browser. Quick ones fill the gaps at the end."""
    slow = {item.path for item in items if {"kafka", "browser"} & set(getattr(item, "fixturenames", ()))}

    def rank(item):
        file = item.nodeid.partition("::")[0]
        return FIRST.index(file) if file in FIRST else len(FIRST) + (item.path not in slow)

    items.sort(key=rank)


def pytest_addoption(parser):
    parser.addoption("--long", action="store_true", help="run the fault and bound tests at full length")


@pytest.fixture
def long(request):
    return request.config.getoption("--long")


@pytest.fixture(autouse=True)
def _no_outside_settings(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "share"))  # so that no test finds your own `up`
    for name in list(os.environ):
        if name.startswith("STREAMCLUST_") and not name.startswith("STREAMCLUST_TEST_"):
            monkeypatch.delenv(name)


@pytest.fixture(scope="session")
def redis_server(tmp_path_factory):
    with RedisServer(tmp_path_factory.mktemp("redis")) as server:
        yield server


@pytest.fixture
def redis_url(redis_server):
    """An empty Redis."""
    redis_server.client.flushall()
    return redis_server.url


@pytest.fixture
def redis_client(redis_server, redis_url):
    return redis_server.client


@pytest.fixture
def redis_settings(redis_url):
    return Settings(redis=redis_url)


@pytest.fixture(scope="session")
def kafka(tmp_path_factory):
    """A broker's HOST:PORT."""
    with broker(tmp_path_factory.mktemp("broker")) as address:
        yield address


@pytest.fixture(scope="session")
def apache_kafka(kafka):
    """The same, for a test of what Tansu cannot do."""
    if not own_broker():
        require_kafka()
    return kafka


@pytest.fixture
def topic(kafka):
    """A new topic of one partition."""
    return make_topic(kafka)


@pytest.fixture
def receiver(monkeypatch):
    """A webhook. It also stands in for Telegram."""
    with Receiver() as server:
        monkeypatch.setattr("apprise.plugins.telegram.NotifyTelegram.notify_url", f"{server.url}/bot")
        yield server


@pytest.fixture
def mailbox():
    with Mailbox() as server:
        yield server
