"""TLS and passwords, on Redis itself and on a gate in front of the broker."""

import shutil
import socket
import socketserver
import ssl
import struct
import subprocess
import threading
from contextlib import suppress

import msgspec
import pytest

from streamclust.config import Settings
from tests.servers import RedisServer, Tansu, free_port
from tests.service.harness import Service, fails, succeeds

API_VERSIONS, SASL_HANDSHAKE, SASL_AUTHENTICATE = 18, 17, 36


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


class Gate(socketserver.BaseRequestHandler):
    """Demands TLS with a client certificate, then SASL/PLAIN, which Tansu cannot do by itself."""

    def handle(self):
        with (
            suppress(OSError, struct.error),
            self.server.tls.wrap_socket(self.request, server_side=True) as client,
            socket.create_connection(("127.0.0.1", self.server.target)) as broker,
        ):
            admitted = False
            while request := receive(client):
                key, version = struct.unpack_from(">hh", request)
                if key == SASL_HANDSHAKE:
                    send(client, request[4:8] + struct.pack(">hih5s", 0, 1, 5, b"PLAIN"))
                elif key == SASL_AUTHENTICATE and b"\0reader\0s3cret" in request:
                    admitted = True
                    success = b"\0\0\0\0\1" + bytes(9) if version >= 2 else b"\0\0\xff\xff" + bytes(12)
                    send(client, request[4:8] + success)
                elif admitted or key == API_VERSIONS:
                    send(broker, request)
                    send(client, receive(broker))
                else:
                    return


def receive(end):
    def exactly(count):
        data = b""
        while len(data) < count and (more := end.recv(count - len(data))):
            data += more
        return data

    return exactly(*struct.unpack(">i", exactly(4)))


def send(end, frame):
    end.sendall(struct.pack(">i", len(frame)) + frame)


def test_kafka_with_tls_and_sasl(certificate, redis_url, tmp_path):
    cert, key = certificate
    gate = socketserver.ThreadingTCPServer(("127.0.0.1", 0), Gate)
    gate.daemon_threads, gate.tls = True, ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=cert)
    gate.tls.load_cert_chain(cert, key)
    gate.tls.verify_mode = ssl.CERT_REQUIRED
    port = gate.server_address[1]
    tls = {"kafka_tls": True, "kafka_ca": cert, "kafka_cert": cert, "kafka_key": key}
    login = {"kafka_sasl": "PLAIN", "kafka_user": "reader", "kafka_password": "s3cret"}
    settings = Settings(kafka=f"127.0.0.1:{port}", redis=redis_url, **tls, **login)
    with gate, Tansu(tmp_path, advertised_port=port) as broker, Service(settings, tmp_path) as service:
        gate.target = broker.port
        threading.Thread(target=gate.serve_forever, daemon=True).start()
        service.subscribe()
        service.send_more(100)
        service.start()
        assert "kafka_password" in fails(msgspec.structs.replace(settings, kafka_password="wrong"), "run")
        service.counts_exactly(100)
        gate.shutdown()
