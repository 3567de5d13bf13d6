"""Avro and JSON values in a Schema Registry's framing."""

import io
import json
import logging
from datetime import UTC, datetime

import fastavro
import pytest

from streamclust.config import Settings, load_settings
from streamclust.domain.topic import PlainRecord, TopicUnavailable
from streamclust.errors import UserError
from streamclust.kafka.registry import Registry
from streamclust.system.logs import JsonLines
from tests.kafka.stand_ins import SchemaRegistry
from tests.service.harness import Service, posts, value

POST = {
    "type": "record",
    "name": "Post",
    "fields": [
        {"name": "id", "type": "long"},
        {"name": "ts", "type": {"type": "long", "logicalType": "timestamp-millis"}},
        {"name": "text", "type": "string"},
        {"name": "author", "type": ["null", "string"]},
    ],
}


def avro(schema, datum):
    stream = io.BytesIO()
    fastavro.schemaless_writer(stream, schema, datum)
    return stream.getvalue()


def avro_post(post):
    return avro(POST, post | {"ts": datetime.fromtimestamp(post["ts"], UTC)})


@pytest.fixture
def server():
    with SchemaRegistry() as server:
        yield server


@pytest.fixture
def login(server):
    return {
        "schema_registry": server.url,
        "schema_registry_user": server.USER,
        "schema_registry_password": server.PASSWORD,
    }


@pytest.fixture
def unframe(login):
    registry = Registry(Settings(**login))
    yield lambda framed: registry.unframe(PlainRecord(0, 0, framed)).value
    registry.close()


def test_a_worker_reads_every_kind_and_waits_for_the_registry(
    server, login, kafka, topic, redis_url, tmp_path
):
    as_avro, as_json = server.register(POST), server.register({}, schemaType="JSON")
    with Service(Settings(kafka=kafka, topic=topic, redis=redis_url, **login), tmp_path) as service:
        service.subscribe()
        service.send(posts(100))
        service.send(as_avro + avro_post(post) for post in posts(100, 100))
        service.send([as_avro + b"\x02", b"\0\0\0\0\x09unknown"])
        worker = service.start()
        service.counts_exactly(200)

        server.outage = (503, {})
        service.send(as_json + value(post) for post in posts(100, 200))
        service.send(posts(100, 300))
        worker.logged("The Schema Registry answered 503")
        asked = len(server.asked)
        service.wait(lambda: len(server.asked) > asked + 2)
        assert (worker.get("/readyz")[0], service.status().matched) == (503, 200)

        server.outage = None
        service.counts_exactly(400)
        assert sorted(service.stories()) == [*range(400)]
        assert (
            sum(count for name, count in worker.metrics().items() if name.startswith("rejected_total")) == 2
        )
        service.wait(lambda: worker.get("/readyz")[0] == 200)


def test_avro_becomes_json_and_its_schema_is_asked_for_once(server, unframe):
    frame = server.register(POST)
    # As the specification spells it: zigzag numbers, a string's length, and the branch of a union.
    written = b"\x54" + b"\x80\xa0\xab\xfe\xf9\x62" + b"\x10" + "Банк".encode() + b"\x00"
    for _ in range(2):
        expected = {"id": 42, "ts": "2023-11-14T22:13:20Z", "text": "Банк", "author": None}
        assert json.loads(unframe(frame + written)) == expected
    assert server.asked == ["/schemas/ids/1"]


def test_schemas_that_refer_to_others(server, unframe):
    def record(name, /, **fields):
        return {"type": "record", "name": name, "fields": [{"name": n, "type": t} for n, t in fields.items()]}

    def references(*names):
        return [{"name": name, "subject": name, "version": 1} for name in names]

    server.register(record("User", name="string"), "User")
    server.register(record("Quote", by="User"), "Quote", references=references("User"))
    frame = server.register(record("Post", by="User", of="Quote"), references=references("Quote", "User"))
    assert json.loads(unframe(frame + b"\x02a\x02b")) == {"by": {"name": "a"}, "of": {"by": {"name": "b"}}}


def test_what_cannot_be_decoded_keeps_its_bytes(server, unframe):
    frame, whole = server.register(POST), avro_post(posts(1)[0])
    protobuf, invalid = server.register("", schemaType="PROTOBUF"), server.register({"type": "nothing"})
    damaged = [frame + whole[:-3], frame + whole + b"\0", frame + b"\0\0" + b"\xfe" * 8 + b"\x01"]
    for framed in [None, b"", b"\0\0", b"{}", protobuf + b"x", invalid + b"x", b"\0\1\2\3\4x", *damaged] * 2:
        assert unframe(framed) == framed
    assert len(server.asked) == 4


@pytest.mark.parametrize(
    "answer",
    [(500, {}), (401, {"error_code": 401}), (404, {"error_code": 404}), (404, "gone"), (200, "a page")],
)
def test_no_answer_about_a_schema_is_no_verdict_on_a_record(server, unframe, answer):
    frame, server.outage = server.register({}, schemaType="JSON"), answer
    with pytest.raises(TopicUnavailable):
        unframe(frame + b"{}")
    server.outage = None
    assert unframe(frame + b"{}") == b"{}"


def test_a_registry_that_is_down(server, unframe):
    server.shutdown()
    server.server_close()
    with pytest.raises(TopicUnavailable, match="does not answer"):
        unframe(b"\0\0\0\0\1{}")


def test_its_passwords_are_masked():
    login = {"schema_registry_user": "me", "schema_registry_password": "first"}
    lines = JsonLines(Settings(schema_registry="https://me:sec%6Fnd@registry.example", **login))
    line = lines.format(logging.makeLogRecord({"msg": "first sec%6Fnd second"}))
    assert json.loads(line)["message"] == "*** *** ***"


@pytest.mark.parametrize(
    "wrong",
    [{"schema_registry": "registry:8081"}, {"schema_registry_user": "me"}, {"kafka_token_url": "https://a"}],
)
def test_a_wrong_setting_is_named(wrong):
    with pytest.raises(UserError, match=next(iter(wrong))):
        load_settings(**wrong)
