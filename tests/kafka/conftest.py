"""Fixtures of the tests of Kafka."""

import shutil
import subprocess
from typing import NamedTuple

import pytest


class Certificates(NamedTuple):
    """PEM files. `cert` names 127.0.0.1, and serves for a broker and a client alike."""

    ca: str
    cert: str
    key: str


@pytest.fixture(scope="session")
def certificates(tmp_path_factory):
    """The authority has no key usage, as most guides to Kafka make it."""
    if not shutil.which("openssl"):
        pytest.skip("needs openssl")
    folder = tmp_path_factory.mktemp("certificates")
    (folder / "names").write_text("subjectAltName=IP:127.0.0.1")
    for line in (
        "req -x509 -newkey rsa:2048 -nodes -subj /CN=authority -keyout ca.key -out ca.pem",
        "req -newkey rsa:2048 -nodes -subj /CN=test -keyout key.pem -out request.pem",
        "x509 -req -in request.pem -CA ca.pem -CAkey ca.key -set_serial 1 -extfile names -out cert.pem",
    ):
        subprocess.run(["openssl", *line.split()], cwd=folder, check=True, capture_output=True)
    return Certificates(*(str(folder / f"{name}.pem") for name in Certificates._fields))
