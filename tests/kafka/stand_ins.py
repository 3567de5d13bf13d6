"""A Schema Registry and a token service on loopback, with as much of their APIs as a reader uses."""

import base64
import json
import time
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qsl, unquote_plus

from tests.servers import WebServer


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0))).decode()
        login = base64.b64decode(self.headers.get("authorization", "").removeprefix("Basic ")).decode()
        self.server.asked.append(self.path)
        status, answer = self.server.outage or self.server.answer(self.path, login, body)
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(answer).encode())

    do_POST = do_GET

    def log_message(self, *_):
        """Not to standard error."""


class _StandIn(WebServer):
    """While `outage` is a status and a body, every request gets them."""

    def __init__(self):
        super().__init__(_Handler)
        self.asked, self.outage = [], None


class SchemaRegistry(_StandIn):
    USER, PASSWORD = "reader", "registry-s3cret"

    def __init__(self):
        super().__init__()
        self._schemas = {}

    def register(self, schema, subject=None, **more):
        """Returns the frame that its values begin with."""
        number = len(self._schemas) + 1
        entry = self._schemas[f"/schemas/ids/{number}"] = {"schema": json.dumps(schema), **more}
        if subject:
            self._schemas[f"/subjects/{subject}/versions/1"] = entry
        return b"\0" + number.to_bytes(4)

    def answer(self, path, login, body):
        if login != f"{self.USER}:{self.PASSWORD}":
            return 401, {"error_code": 401, "message": "Unauthorized"}
        if found := self._schemas.get(path.partition("?")[0]):
            return 200, found
        return 404, {"error_code": 40403, "message": "Schema not found"}


class TokenService(_StandIn):
    """Its tokens are unsigned JWTs, which a broker takes unless it is given keys to check them by."""

    SECRET = "client s3cret:+%"

    def __init__(self, lifetime):
        super().__init__()
        self.lifetime, self.given = lifetime, []

    def answer(self, path, login, body):
        client, secret = map(unquote_plus, login.split(":"))
        form = dict(parse_qsl(body))
        if (secret, form["grant_type"]) != (self.SECRET, "client_credentials"):
            return 401, {"error": "invalid_client"}
        now = time.time()
        claims = {"sub": client, "scope": form.get("scope", ""), "iat": now - 1, "exp": now + self.lifetime}
        parts = (base64.urlsafe_b64encode(json.dumps(part).encode()) for part in ({"alg": "none"}, claims))
        self.given.append("".join(part.decode().rstrip("=") + "." for part in parts))
        return 200, {"access_token": self.given[-1], "token_type": "Bearer", "expires_in": self.lifetime}
