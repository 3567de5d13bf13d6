import os
import re
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import httpx
import pytest
import redis

from streamclust.config import Settings
from streamclust.service.demo import NAME, SAMPLE
from tests.servers import free_port


@contextmanager
def demo():
    """Yield the process and the page's URL."""
    line = [sys.executable, "-m", "streamclust", "demo", "--listen", "127.0.0.1:0"]
    elsewhere = {"STREAMCLUST_REDIS": f"redis://127.0.0.1:{free_port()}"}  # must be ignored
    with subprocess.Popen(line, stdout=subprocess.PIPE, text=True, env=os.environ | elsewhere) as process:
        try:
            assert "invented" in process.stdout.readline()
            yield process, re.search(r"http://\S+", process.stdout.readline())[0]
        finally:
            process.kill()


def test_the_demo_shows_headlines_and_leaves_nothing():
    with demo() as (process, url):
        printed = ""
        while "--redis" not in printed:
            printed += process.stdout.readline() or pytest.fail(printed)
        settings = Settings(redis=printed.split()[-1])
        page = redis.Redis.from_url(settings.redis).get(f"streamclust:{{{NAME}}}:headlines").decode()
        assert f'"matched":{len(SAMPLE.read_bytes().splitlines())},' in page
        formed = [line for line in printed.splitlines() if line.startswith("+ ")]
        assert all(any(word in line for line in formed) for word in ("экскаватор", "Pennywhistle", "ипоте"))
        assert httpx.get(url).status_code == 200
        assert "streamclust_matched_total" in httpx.get(f"{url}/metrics").text

        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 0
        assert not Path(settings.redis.removeprefix("unix://")).parents[1].exists()
        with pytest.raises(httpx.ConnectError):
            httpx.get(url)
