"""`streamclust up` as a user runs it, and its folder and Redis."""

import json
import os
import signal
import stat
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest
import redis
from redis.backoff import ConstantBackoff
from redis.retry import Retry

from streamclust.config import Settings, load_settings
from streamclust.errors import UserError
from streamclust.store import embedded, keys
from streamclust.store.embedded import private_redis
from streamclust.store.stream.erasing import rewrite_file
from streamclust.system.data_folder import DataFolder
from tests.servers import until
from tests.service.harness import START, Up, posts


def without_flags(*arguments):
    line = [sys.executable, "-m", "streamclust", *map(str, arguments)]
    return subprocess.run(line, capture_output=True, text=True, timeout=120)


def test_from_a_file_to_headlines_with_no_flags_and_across_a_restart(tmp_path):
    secret = {"id": "s", "ts": START, "text": "Quennell says that acme is sold", "author": "kim"}
    file = tmp_path / "posts.jsonl"
    file.write_text("\n".join(map(json.dumps, [secret, *posts(600)])))
    with Up(tmp_path, tmp_path / ("мои данные #1? 100% " + "long " * 30) / "data") as up:
        process = up.start()
        assert "Sent 601 messages" in without_flags("feed", file).stdout
        assert "Subscribed" in without_flags("subscribe", "acme").stdout
        up.counts_exactly(101, "acme")
        assert process.get("/")[0] == process.get("/readyz")[0] == 200

        second = without_flags("up", "--data", up.folder.path, "--listen", "127.0.0.1:0")
        assert (second.returncode, "another `streamclust up` is running" in second.stderr) == (1, True)
        assert up.client.config_get("port") == {"port": "0"}
        assert stat.S_IMODE(up.folder.private.stat().st_mode) == 0o700

        def on_disk():
            return b"".join(one.read_bytes() for one in up.folder.path.rglob("*.aof"))

        chunk = up.client.hget(keys.STREAM_CHUNKS, 601)
        assert (b"Quennell" in on_disk(), chunk in on_disk()) == (True, True)
        assert "Erased 1 from the stream" in without_flags("erase", "--author", "kim").stdout
        assert (b"Quennell" in on_disk(), chunk in on_disk()) == (False, False)

        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 0
        assert not Path(up.client.connection_pool.connection_kwargs["path"]).parents[1].exists()
        process = up.start()
        assert json.loads(without_flags("headlines", "acme", "--json").stdout)["matched"] == 100
        process.terminate()
        assert process.wait(60) == 0


def test_which_up_a_command_goes_to(tmp_path, monkeypatch):
    def found(**flags):
        settings = load_settings(**{"redis": None} | flags)
        return settings.redis, settings.data

    def pretend(path):
        stack.enter_context((folder := DataFolder(path)).claimed())
        folder.announce(url := f"unix://{folder.private}/none.sock")
        return url, str(folder.path)

    own = (Settings().redis, None)
    with ExitStack() as stack:
        assert found() == own
        first = pretend(tmp_path / "first")
        assert found() == first
        assert found(redis=own[0]) == found(kafka="elsewhere:9092") == found(finds_up=False) == own
        with monkeypatch.context() as patch:
            patch.setenv("STREAMCLUST_KAFKA", "elsewhere:9092")
            assert found() == own
            patch.setenv("STREAMCLUST_DATA", first[1])
            assert (found(), found(redis=own[0]), found(finds_up=False)) == (first, own, own)

        pretend(tmp_path / "second")
        with pytest.raises(UserError, match=r"first and .*second; set STREAMCLUST_DATA"):
            found()
        assert load_settings() == Settings()  # a command that needs no server
        default = pretend(None)
        assert found() == default
    assert found() == own
    with pytest.raises(UserError, match="no `streamclust up` is running"):
        found(data=first[1])


def test_a_folder_that_cannot_be_made_is_explained(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(UserError, match="Not a directory"), DataFolder(tmp_path / "file").claimed():
        pass


@pytest.mark.parametrize("whole_guard", [False, True], ids=["alone", "with the guard"])
def test_after_a_kill_redis_ends_or_is_replaced_with_its_data(tmp_path, whole_guard):
    script = """
import pathlib, sys
from streamclust.store.embedded import private_redis
with private_redis(pathlib.Path(sys.argv[1])) as url:
    input(url + "\\n")
"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script, tmp_path], text=True, **pipes) as parent:
        client = redis.Redis.from_url(parent.stdout.readline().strip(), retry=None)
        client.set("kept", 1)
        server = client.info()["process_id"]
        if whole_guard:
            group = subprocess.check_output(["ps", "-A", "-o", "pid=,pgid="], text=True).split()
            for pid, leader in zip(map(int, group[::2]), map(int, group[1::2]), strict=True):
                if leader == os.getpgid(server) and pid != server:
                    os.kill(pid, signal.SIGKILL)
        parent.kill()
    if whole_guard:
        assert client.ping()
    else:
        until(lambda: not (tmp_path / "redis.sock").exists())
    with private_redis(tmp_path) as url, redis.Redis.from_url(url) as again:
        assert (again.get("kept"), again.info()["process_id"] != server) == (b"1", True)


def test_a_redis_that_dies_is_started_again(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(embedded, "_RESTART_SECONDS", 0.05)
    with private_redis(tmp_path) as url:
        client = redis.Redis.from_url(url, retry=Retry(ConstantBackoff(0.05), 600))
        client.set("kept", 1)
        os.kill(client.info()["process_id"], signal.SIGKILL)
        until(lambda: "Redis has stopped" in caplog.text)
        assert client.get("kept") == b"1"


def test_the_bundled_server_stands_in_for_an_old_one_and_each_reads_the_others_data(tmp_path, monkeypatch):
    def count():
        with private_redis(tmp_path) as url, redis.Redis.from_url(url) as client:
            client.xadd("stream", {"a": 1})
            rewrite_file(client)
            return client.xlen("stream"), "valkey_version" in client.info()

    assert count()[0] == 1
    with monkeypatch.context() as patch:
        for name in ("redis-server", "valkey-server"):
            (tmp_path / name).write_text("#!/bin/sh\necho Redis server v=6.0.16\n")
            (tmp_path / name).chmod(0o755)
        patch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
        assert count() == (2, True)
    assert count()[0] == 3


def test_a_damaged_file_is_left_alone_and_explained(tmp_path):
    with private_redis(tmp_path) as url, redis.Redis.from_url(url) as client:
        client.set("kept", 1)
    [file] = tmp_path.rglob("*.incr.aof")
    file.write_bytes(damaged := b"rubbish\n" + file.read_bytes())
    with (
        pytest.raises(UserError, match=r"did not start.*redis-check-aof|valkey-check-aof"),
        private_redis(tmp_path),
    ):
        pass
    assert file.read_bytes() == damaged
