import os
import signal
import socket
import subprocess
import sys
import threading
from pathlib import Path

import httpx
import pytest

from streamclust.config import Settings
from streamclust.errors import UserError
from streamclust.web.server import serving
from tests.servers import until
from tests.web.site import alone


def is_open(url):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", int(url.rpartition(":")[2]))) == 0


@pytest.fixture
def serve(redis_url):
    command = [sys.executable, "-m", "streamclust", "serve", "--redis", redis_url, "--listen", "127.0.0.1:0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        url = process.stdout.readline().split()[1]
        assert httpx.get(f"{url}/readyz", timeout=60).text == "ok\n"
        yield process, url
        process.kill()


@pytest.mark.parametrize(
    ("listen", "reason"),
    [
        ("0.0.0.0:0", "needs a token"),
        ("[::]:0", "needs a token"),
        ("8080", "HOST:PORT"),
        ("localhost:99999", "HOST:PORT"),
    ],
)
def test_a_wrong_or_unsafe_address_is_refused(redis_url, listen, reason):
    with pytest.raises(UserError, match=reason), alone(redis_url, listen=listen):
        pass


def test_a_taken_port_is_refused(redis_url):
    with socket.create_server(("127.0.0.1", 0)) as other:
        listen = f"127.0.0.1:{other.getsockname()[1]}"
        with pytest.raises(UserError, match="in use"), alone(redis_url, listen=listen):
            pass


def test_a_stuck_or_failing_probe_spoils_no_later_answer():
    woken = threading.Event()

    def probes(name):
        if name == "healthz":
            woken.wait()
        return 200, {"metrics": b"metrics", "healthz": b"late"}[name]

    with serving(Settings(listen="127.0.0.1:0"), probes) as url:
        assert httpx.get(f"{url}/readyz", timeout=60).status_code == 500
        assert httpx.get(f"{url}/healthz", timeout=60).status_code == 503
        woken.set()
        assert httpx.get(f"{url}/metrics").text == "metrics"
    assert not is_open(url)


@pytest.mark.parametrize(
    ("number", "status"), [(signal.SIGINT, 0), (signal.SIGTERM, 0), (signal.SIGKILL, -9)]
)
def test_serve_leaves_nothing_running(serve, number, status):
    process, url = serve
    assert httpx.get(f"{url}/api/subscriptions").json() == []
    process.send_signal(number)
    assert process.communicate(timeout=60)[1] == ""
    assert process.returncode == status
    until(lambda: not is_open(url))


@pytest.mark.skipif(sys.platform != "linux", reason="finds the child through /proc")
def test_a_dead_http_process_is_replaced(serve):
    process, url = serve
    children = Path(f"/proc/{process.pid}/task/{process.pid}/children")
    os.kill(int(children.read_text()), signal.SIGKILL)
    until(lambda: not children.read_text())
    assert httpx.get(f"{url}/readyz", timeout=60).status_code == 200
