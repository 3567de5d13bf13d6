"""The wheel, installed outside the checkout, as used by somebody who cannot write to the install.

Run it as root. WHEEL_PYTHON names the interpreter, which the user `nobody` must be able to run.
"""

import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import zipfile
from contextlib import contextmanager
from pathlib import Path

import httpx
import pytest

from streamclust.service.demo import SAMPLE
from tests.kafka.brokers import broker
from tests.servers import RedisServer, free_port, make_topic, until

ROOT = Path(__file__).parents[1]
MESSAGES = len(SAMPLE.read_bytes().splitlines())

pytestmark = pytest.mark.timeout(1500)


class Install:
    def __init__(self, place):
        self.home, self._bin = place / "home", place / "venv/bin"
        self.home.mkdir()
        shutil.chown(self.home, "nobody")
        shutil.copy(SAMPLE, self.home)
        # No Redis is on this PATH, so `up` must use the one that came with the wheel.
        (place / "path").mkdir()
        (place / "path" / "sh").symlink_to(shutil.which("sh"))
        self._environment = {"HOME": str(self.home), "PATH": str(place / "path")}

        build = [sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "-w", place, ROOT]
        subprocess.run(build, check=True)
        [self.wheel] = place.glob("*.whl")
        python = os.environ.get("WHEEL_PYTHON", "/usr/bin/python3")
        subprocess.run([python, "-m", "venv", place / "venv"], check=True)
        line = [self._bin / "pip", "install", "-q", "-c", ROOT / "constraints.txt", self.wheel]
        subprocess.run(line, check=True, umask=0o022)

    @contextmanager
    def started(self, *arguments, **environment):
        with subprocess.Popen(
            [self._bin / "streamclust", *arguments],
            env=self._environment | environment,
            cwd=self.home,
            user="nobody",
            group="nogroup",
            extra_groups=[],
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        ) as process:
            try:
                yield process
            finally:
                process.kill()

    def run(self, *arguments, **environment):
        with self.started(*arguments, **environment) as process:
            printed, logged = process.communicate()
        assert process.returncode == 0, logged
        return printed

    def compiled(self):
        return {file: file.stat().st_mtime_ns for file in self.home.rglob("*.nb[ic]")}


@pytest.fixture(scope="module")
def install():
    with tempfile.TemporaryDirectory() as place:
        Path(place).chmod(0o755)
        yield Install(Path(place))


def test_the_wheel_holds_its_licence_credits_and_types(install):
    names = zipfile.ZipFile(install.wheel).namelist()
    for ending in ("licenses/LICENSE", "licenses/streamclust/text/models/CREDITS.md", "streamclust/py.typed"):
        assert any(name.endswith(ending) for name in names), ending
    assert not [name for name in names if "__pycache__" in name or not name.startswith("streamclust")]
    assert install.run("--version").split() == install.wheel.name.split("-")[:2]
    assert "--install-completion" in install.run("--help")


def test_cluster_compiles_only_once(install):
    line = ["cluster", SAMPLE.name, "--query", "барсукбанк", "--json"]
    page = json.loads(install.run(*line))
    assert page["matched"] == MESSAGES
    assert page["stories"]
    compiled = install.compiled()
    assert compiled
    install.run(*line)
    assert install.compiled() == compiled


def test_run(install, tmp_path):
    with RedisServer(tmp_path / "redis") as redis, broker(tmp_path / "broker") as kafka:
        listen = f"127.0.0.1:{free_port()}"
        servers = {
            "STREAMCLUST_REDIS": redis.url,
            "STREAMCLUST_KAFKA": kafka,
            "STREAMCLUST_TOPIC": make_topic(kafka),
        }
        install.run("subscribe", "Barsukbank", **servers)
        install.run("feed", SAMPLE.name, **servers)
        with install.started("run", "--listen", listen, **servers) as worker:

            def has_read_all():
                assert worker.poll() is None, worker.stderr.read()
                return (
                    json.loads(redis.client.get("streamclust:{Barsukbank}:headlines"))["matched"] == MESSAGES
                )

            until(has_read_all, timeout=300)
            assert "<title>" in httpx.get(f"http://{listen}/", timeout=60).text
            worker.terminate()
            assert worker.wait(60) == 0


def test_up(install):
    with install.started("up", "--listen", "127.0.0.1:0") as up:
        assert "The page is at" in (up.stdout.readline() or up.stderr.read())
        install.run("feed", SAMPLE.name)
        install.run("subscribe", "Barsukbank")
        until(
            lambda: json.loads(install.run("headlines", "Barsukbank", "--json"))["matched"] == MESSAGES, 300
        )
        up.terminate()
        assert up.wait(60) == 0


def test_demo(install):
    with install.started("demo", "--listen", "127.0.0.1:0") as demo:
        printed = ""
        while "Ctrl-C" not in printed:
            printed += demo.stdout.readline() or pytest.fail(printed + demo.stderr.read())
        assert f"{MESSAGES} messages" in printed
        demo.send_signal(signal.SIGINT)
        assert demo.wait(60) == 0
