"""Servers on loopback that take what is delivered."""

import email
import email.policy
import json
import time
from http.server import BaseHTTPRequestHandler

from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

from tests.servers import WebServer, free_port


class Receiver(WebServer):
    """A webhook, Slack or Telegram. It gives the answers in `failures` first, and then takes what it is sent.

    A failure is a status, or a status with headers and a body.
    """

    def __init__(self):
        super().__init__(_Handler)
        self.url += "/hook/secret"
        self.failures, self.taken, self.keys, self.times = [], [], [], []


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.keys.append(self.headers["Idempotency-Key"])
        self.server.times.append(time.time())
        answer = self.server.failures.pop(0) if self.server.failures else 200
        status, headers, words = (answer, {}, "") if isinstance(answer, int) else answer
        if status == 200:
            self.server.taken.append(json.loads(body) if "json" in self.headers["Content-Type"] else body)
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(words.encode())

    def log_message(self, *_):
        pass


class Mailbox:
    """An SMTP server. It refuses recipients with the replies in `failures` first."""

    PASSWORD = "secret-word"

    def __init__(self):
        self.failures, self.taken, port = [], [], free_port()
        self.url = f"mailto://bot:{self.PASSWORD}@127.0.0.1:{port}?from=bot@a.example&to=press@a.example"
        self._server = Controller(
            self, "127.0.0.1", port, authenticator=self._check, auth_require_tls=False, ready_timeout=60
        )

    def __enter__(self):
        self._server.start()
        return self

    def __exit__(self, *_):
        self._server.stop()

    def _check(self, server, session, envelope, mechanism, given):
        return AuthResult(success=given.password == self.PASSWORD.encode(), handled=False)

    async def handle_RCPT(self, server, session, envelope, address, options):
        envelope.rcpt_tos.append(address)
        return self.failures.pop(0) if self.failures else "250 OK"

    async def handle_DATA(self, server, session, envelope):
        self.taken.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
        return "250 OK"
