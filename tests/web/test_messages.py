"""POST /api/messages, into the stream of `up` and into Kafka."""

import gzip
import io
import json
import socket
from contextlib import contextmanager

import httpx
import pytest
import xlsxwriter
import zstandard
from msgspec.structs import replace

from streamclust.config import Settings
from streamclust.formats.records import Decoder
from streamclust.store import erasing, keys
from streamclust.store.stream import chunks
from streamclust.web.guards import UPLOAD_LIMIT
from streamclust.web.server import serving
from tests.servers import RedisServer
from tests.service.harness import Service, posts

TABLE = "Дата;Текст\n02.01.2024 10:00;Второй пост\n01.01.2024 10:00;Первый пост\n03.01.2024 10:00;\n"
TOKEN = {"authorization": "Bearer secret"}


@contextmanager
def served(settings):
    with (
        serving(replace(settings, listen="127.0.0.1:0", token="secret"), lambda _: (200, b"")) as url,
        httpx.Client(base_url=f"{url}/api/", headers=TOKEN, timeout=120) as http,
    ):
        yield http


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("messages")
    with RedisServer(folder) as redis, served(settings := Settings().for_up(folder, redis.url)) as http:
        yield redis.client, settings, http


@pytest.fixture
def http(server):
    client, _, http = server
    client.flushall()
    chunks.create(client, 1 << 30)
    return http


@pytest.fixture
def stored(server):
    def stored():
        found = chunks.fetch(server[0], entries) if (entries := chunks.entries(server[0], 0)) else []
        return [Decoder().decode(record)[0] for chunk in found for record in chunks.unpack(chunk)]

    return stored


def workbook():
    with xlsxwriter.Workbook(file := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        for number, line in enumerate(TABLE.splitlines()):
            sheet.write_row(number, 0, line.split(";"))
    return file.getvalue()


@pytest.mark.parametrize(
    "body",
    [
        {"content": TABLE.encode("cp1251")},
        {"content": gzip.compress(TABLE.encode("utf-16")), "headers": {"content-encoding": "gzip"}},
        {"content": workbook()},
        {"files": {"file": ("посты.csv", TABLE.encode("utf-8-sig"))}},
        {"files": {"any": ("book.xlsx", workbook())}},
    ],
    ids=["cp1251", "gzip", "xlsx", "form", "form with xlsx"],
)
def test_a_file_is_stored_oldest_first_and_its_skipped_rows_are_told(http, stored, body):
    answer = http.post("messages", params={"date_order": "dmy", "timezone": "+03:00"}, **body).json()
    assert (answer["taken"], answer["skipped"]) == (2, {"no_text": 1})
    assert any("line 4" in note for note in answer["notes"])
    assert [(one.text, one.ts) for one in stored()] == [
        ("Первый пост", 1704092400),
        ("Второй пост", 1704178800),
    ]


def test_a_dry_run_gives_the_same_receipt_and_takes_nothing(http, stored):
    table, options = f"{TABLE};Без даты\n", {"date_order": "dmy"}
    tried = http.post("messages", params=options | {"dry_run": True}, content=table).json()
    assert (tried["taken"], tried["rows"], tried["undated"], stored()) == (3, {"no_text": [4]}, 1, [])
    assert {one["text"] for one in tried["examples"]} == {"Первый пост", "Второй пост", "Без даты"}
    assert http.post("messages", params=options, content=table).json() == tried


def test_posts_come_as_an_object_an_array_or_lines(http, stored):
    lines = "\n".join([json.dumps(post) for post in posts(2, 3)] + ["{oops"])
    assert http.post("messages", json=posts(1)[0]).json()["taken"] == 1
    assert http.post("messages", json=posts(2, 1)).json()["taken"] == 2
    assert http.post("messages", json=[]).json()["taken"] == 0
    assert http.post("messages", content=lines).json()["skipped"] == {"not_json": 1}
    http.post("messages", json={"id": 5, "post": {"words": "Mine"}}, params={"field": "text=post.words"})
    assert [one.id for one in stored()] == list(range(6))


def test_a_file_sent_twice_has_the_same_ids_but_a_bare_post_is_new_each_time(http, stored):
    for _ in range(2):
        http.post("messages", content="The app is down")
        http.post("messages", json={"text": "The app is down"})
    file, post, file_again, post_again = (one.id for one in stored())
    assert (file == file_again, post == post_again) == (True, False)


@pytest.mark.parametrize(
    ("request_", "says"),
    [
        ({}, "the body is empty"),
        ({"content": "{oops", "headers": {"content-type": "application/json"}}, "JSON"),
        ({"json": [{"id": 1, "count": 2}]}, "?field=text=NAME"),
        ({"content": gzip.compress(json.dumps(posts(9000)).encode())[:-999]}, "cannot read"),
        ({"content": bytes(range(256)) * 9}, "not a text file"),
        ({"json": ["A post"], "params": {"tz": "UTC"}}, "tz"),
        ({"json": ["A post"], "params": {"timezone": "Mars"}}, "unknown time zone"),
        ({"files": {"a": b"One", "b": b"Two"}}, "one file"),
        ({"files": {"a": b"One"}, "data": {"timezone": "UTC"}}, "options go in the address"),
        ({"content": "One", "headers": {"content-type": "multipart/form-data; boundary=x"}}, "one file"),
    ],
)
def test_what_cannot_be_read_is_explained_and_none_of_it_is_taken(http, stored, request_, says):
    response = http.post("messages", **request_)
    assert (response.status_code, stored()) == (422, [])
    assert says in response.json()["detail"]


def test_a_small_body_that_unpacks_past_the_limit_is_refused(http, stored):
    packer = zstandard.ZstdCompressor(1).compressobj()
    bomb = b"".join(packer.compress(b" " * (1 << 20)) for _ in range(1100)) + packer.flush()
    response = http.post("messages", content=bomb)
    assert (response.status_code, stored()) == (422, [])
    assert "unpacks to over 1,024 MB" in response.json()["detail"]


def test_it_is_guarded_and_bounded(http, stored):
    assert http.post("messages", json=["A post"], headers={"authorization": ""}).status_code == 401
    assert (
        http.post("messages", content="A post", headers={"origin": "http://other.example"}).status_code == 403
    )
    with socket.create_connection((http.base_url.host, http.base_url.port)) as connection:
        connection.sendall(b"POST /api/messages HTTP/1.1\r\nContent-Length: %d\r\n\r\n" % (UPLOAD_LIMIT + 1))
        assert b" 413 " in connection.recv(99)
    assert not stored()


def test_erased_posts_are_skipped_and_a_full_stream_is_worth_trying_again(server, http):
    client, settings, _ = server
    erasing.erase(client, settings, id="1")
    assert http.post("messages", json=posts(3)).json()["skipped"] == {"erased": 1}
    client.hset(keys.STREAM_STATE, "limit", 1)
    response = http.post("messages", json=posts(3))
    assert (response.status_code, response.headers["retry-after"]) == (503, "5")
    assert "the stream is full" in response.json()["detail"]


def test_through_kafka_to_a_worker(kafka, topic, redis_url, tmp_path):
    with Service(Settings(kafka=kafka, topic=topic, redis=redis_url), tmp_path) as service:
        service.subscribe()
        worker = service.start()
        worker.logged("Serving the page")
        answer = httpx.post(f"http://{worker.listen}/api/messages", json=posts(5000), timeout=120).json()
        assert (answer["taken"], answer["skipped"]) == (5000, {})
        service.counts_exactly(5000)
