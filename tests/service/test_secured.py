"""Redis with TLS, a password, and a user with few rights."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

from streamclust.config import Settings
from tests.servers import RedisServer, free_port, redis_cluster
from tests.service.harness import Service, fails, succeeds

DOCS = Path(__file__).parents[2] / "docs"


@pytest.fixture
def certificate(tmp_path):
    if not shutil.which("openssl"):
        pytest.skip("needs openssl")
    cert, key = tmp_path / "cert.pem", tmp_path / "key.pem"
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*request.split(), "-out", cert, "-keyout", key], check=True, capture_output=True)
    return str(cert), str(key)


def test_redis_with_tls_and_a_password(certificate, tmp_path):
    (cert, key), port = certificate, free_port()
    tls = ["--tls-port", port, "--tls-cert-file", cert, "--tls-key-file", key, "--tls-auth-clients", "no"]
    with RedisServer(tmp_path, *tls, "--requirepass", "p@ss"):
        url = f"rediss://127.0.0.1:{port}?ssl_ca_certs={cert}"
        succeeds(Settings(redis=url, redis_password="p@ss"), "subscribe", "bank")
        assert "bank" in succeeds(Settings(redis=url.replace("//", "//:p%40ss@")), "status")
        assert "refused the login" in fails(Settings(redis=url), "status")
        assert "certificate" in fails(Settings(redis=url.partition("?")[0]), "status")


def as_user(nodes, rules):
    for node in nodes:
        node.client.execute_command("ACL SETUSER", "worker", "reset", "on", ">s3cret", *rules.split())
    return nodes[0].url.replace("//", "//worker:s3cret@")


def test_the_documented_rights_are_enough(kafka, topic, tmp_path):
    [rules] = re.findall(r"ACL SETUSER .* (~.*)", (DOCS / "configuration.md").read_text(encoding="utf-8"))
    with RedisServer(tmp_path / "redis") as server:
        settings = Settings(kafka=kafka, topic=topic, redis=as_user([server], rules))
        with Service(settings, tmp_path) as service:
            succeeds(settings, "subscribe", "all", "--query", "*")
            worker = service.start()
            service.send([b"not json"])
            service.send_more(100)
            service.counts_exactly(100)
            assert worker.get("/api/subscriptions")[0] == 200
            succeeds(settings, "export", "all", "-o", str(tmp_path / "stories.csv"))
            succeeds(settings, "unsubscribe", "all")
            assert "noeviction" not in worker.log()
        assert [one for one in server.client.acl_log() if not one["object"].startswith("client|")] == []


def test_a_user_without_info_finds_the_cluster_and_is_warned(kafka, topic, tmp_path):
    with redis_cluster(tmp_path) as nodes:
        settings = Settings(kafka=kafka, topic=topic, redis=as_user(nodes, "~* +@all -@dangerous"))
        with Service(settings, tmp_path) as service:
            service.subscribe()
            assert "all" in succeeds(settings, "status")
            service.start().logged("Cannot see whether maxmemory-policy is noeviction")
            service.send_more(100)
            service.counts_exactly(100)
