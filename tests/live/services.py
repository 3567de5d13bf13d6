"""Stand-ins on loopback for the services that sources read. They follow public samples and protocol notes."""

import gzip
import json
import ssl
import subprocess
import threading
import time
import zlib
from contextlib import suppress
from email.utils import formatdate
from html import escape
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from typing import NamedTuple
from urllib.parse import parse_qsl, urlsplit

from websockets.exceptions import ConnectionClosed
from websockets.sync.server import serve

NOON = 1_780_000_000
V2 = "/xrpc/network.bsky.jetstream.subscribeEvents"


def iso(ts):
    return time.strftime("%Y-%m-%dT%H:%M:%S+00:00", time.gmtime(ts))


class Asked(NamedTuple):
    path: str
    query: dict
    headers: object
    at: float

    @classmethod
    def of(cls, target, headers):
        url = urlsplit(target)
        return cls(url.path, dict(parse_qsl(url.query)), headers, time.monotonic())


class Answer(NamedTuple):
    """`body` is text, bytes, or an iterator of bytes."""

    body: object = b""
    status: int = 200
    headers: tuple = ()


def redirect(to):
    return Answer(status=302, headers={"Location": to})


def self_signed(folder, name):
    """A server's TLS context, and the certificate for its clients to trust."""
    key, certificate = folder / "key.pem", folder / "certificate.pem"
    making = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test"
    options = ["-addext", f"subjectAltName={name}", "-keyout", key, "-out", certificate]
    subprocess.run([*making.split(), *options], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    return tls, certificate


class Site(ThreadingTCPServer):
    """`pages` maps a path to an `Answer`, a body, or a function of what was `Asked` that gives either."""

    request_queue_size, allow_reuse_address, daemon_threads = 512, True, True

    def __init__(self, host="127.0.0.1", port=0, tls=None):
        super().__init__((host, port), _Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.port = self.server_address[1]
        self.url = f"http{'s' * bool(tls)}://{host}:{self.port}"
        self.pages, self.asked, self.connections = {}, [], 0
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def verify_request(self, *_):
        self.connections += 1
        return True

    def answer(self, asked):
        return self.pages.get(asked.path, Answer("<html>Not found</html>", 404))

    def asked_for(self, path):
        return [asked for asked in self.asked if asked.path == path]


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(asked := Asked.of(self.path, self.headers))
        page = self.server.answer(asked)
        page = page(asked) if callable(page) else page
        body, status, headers = page if isinstance(page, Answer) else Answer(page)
        body = body.encode() if isinstance(body, str) else body
        with suppress(OSError):
            self.send_response(status)
            for name, value in dict(headers).items():
                self.send_header(name, value)
            self.end_headers()
            for part in [body] if isinstance(body, bytes) else body:
                self.wfile.write(part)

    def log_message(self, *_):
        pass


def item(number, title=None, body=""):
    return (
        f"<item><title>{escape(title or f'Story number {number}')}</title><link>/story/{number}</link>"
        f"<guid>urn:{number}</guid><description><![CDATA[{body}]]></description>"
        f"<pubDate>{formatdate(NOON + 60 * number)}</pubDate></item>"
    )


def rss(items):
    items = "\n".join(item(one) if isinstance(one, int) else one for one in items)
    return f'<?xml version="1.0"?><rss version="2.0"><channel><title>The Daily</title>{items}</channel></rss>'


class Feed:
    """A page that is packed, and answers conditional requests. `items` are numbers or markup."""

    def __init__(self, *items):
        self.items = list(items)

    def __call__(self, asked):
        body = rss(self.items[::-1]).encode()
        if asked.headers["If-None-Match"] == (tag := f'"{zlib.crc32(body)}"'):
            return Answer(status=304)
        return Answer(gzip.compress(body), headers={"ETag": tag, "Content-Encoding": "gzip"})


def telegram_post(number, text, before_text="", classes=""):
    body = f'<div class="tgme_widget_message_text js-message_text" dir="auto">{text}</div>' if text else ""
    return f"""<div class="tgme_widget_message_wrap js-widget_message_wrap">
      <div class="tgme_widget_message {classes} js-widget_message"
           data-post="RiverNews/{number}" data-view="e30"><div class="tgme_widget_message_bubble">
        <div class="tgme_widget_message_author accent_color"><a class="tgme_widget_message_owner_name"
           href="https://t.me/RiverNews"><span dir="auto">Речные вести</span></a></div>
        {before_text}<time class="message_video_duration js-message_video_duration">0:17</time>{body}
        <div class="tgme_widget_message_footer compact js-message_footer">
          <span class="tgme_widget_message_views">12.5K</span><span class="copyonly"> views</span><span
            class="tgme_widget_message_meta"><a class="tgme_widget_message_date"><time
            datetime="{iso(NOON + number)}" class="time">12:00</time></a></span>
        </div></div></div></div>"""


class Channel:
    """A page of Telegram's preview. `posts` maps a number to a text."""

    def __init__(self, numbers, page=20):
        self.posts, self.page = {}, page
        self.post(numbers)

    def post(self, numbers):
        self.posts = self.posts | {number: f"Пост номер {number}" for number in numbers}

    def __call__(self, asked):
        posts = self.posts
        older = sorted(number for number in posts if number < int(asked.query.get("before", 10**9)))
        shown = older[-self.page :]
        more = f'<a class="tme_messages_more" data-before="{shown[0]}"></a>' if older != shown else ""
        body = "".join(telegram_post(number, posts[number]) for number in shown)
        return f'<html><section class="tgme_channel_history js-message_history">{more}{body}</section></html>'


class Sockets:
    """A WebSocket server. Each client gets `frames` from where `start` says, and then those that follow."""

    def __init__(self, host="127.0.0.1"):
        self.frames, self.asked, self.clients = [], [], []
        self.refuse = lambda asked: None
        self._server = serve(self._send, host, 0, process_request=self._admit, compression=None)
        self.url = f"ws://{host}:{self._server.socket.getsockname()[1]}"
        threading.Thread(target=self._server.serve_forever, daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.drop()
        self._server.shutdown()

    def start(self, asked):
        return len(self.frames)

    def drop(self):
        while self.clients:
            with suppress(OSError):
                self.clients.pop().socket.shutdown(2)

    def _admit(self, client, request):
        asked = Asked.of(request.path, request.headers)
        client.sent, refusal = self.start(asked), self.refuse(asked)
        self.asked.append(asked)
        if not refusal:
            return None
        response = client.respond(refusal.status, refusal.body or "")
        response.headers.update(dict(refusal.headers))
        return response

    def _send(self, client):
        self.clients.append(client)
        with suppress(ConnectionClosed):
            while client in self.clients:
                for frame in self.frames[client.sent :]:
                    client.send(frame if isinstance(frame, str) else json.dumps(frame))
                    client.sent += 1
                with suppress(TimeoutError):
                    client.recv(0.01)


class Jetstream(Sockets):
    """It replays from a cursor, which is inclusive, and which is a time if it is large."""

    def __init__(self, version):
        super().__init__()
        self.version, self.path, self._marks = version, V2 if version == 2 else "/subscribe", []
        self.refuse = lambda asked: None if asked.path == self.path else Answer(status=404)

    def start(self, asked):
        if "cursor" not in asked.query:
            return len(self.frames)
        cursor = int(asked.query["cursor"])
        return next((at for *marks, at in self._marks if marks[cursor >= 10**15] >= cursor), len(self.frames))

    def commit(self, key, text=None, operation="create", collection="app.bsky.feed.post", ts=NOON):
        seq = len(self._marks) + 1
        now = max(time.time_ns() // 1000, self._marks[-1][1] + 1 if self._marks else 0)
        commit = {"rev": "3k", "operation": operation, "collection": collection, "rkey": str(key)}
        if operation != "delete":
            record = {"$type": collection, "createdAt": iso(ts), "text": text or f"Skeet number {key}"}
            commit |= {"record": record, "cid": "bafyrei" + "a" * 52}
        event = {"did": "did:plc:ann", "time_us": now, "kind": "commit", "commit": commit}
        if self.version == 2:
            payload = {"$type": f"{V2[6:]}#commit", "seq": seq, "did": "did:plc:ann", "time": iso(now / 1e6)}
            event = {"$type": "message", "payload": payload | commit}
        self._marks.append((seq, now, len(self.frames)))
        self.frames.append(event)


class Mastodon(Site):
    """Its timelines, and on another port its stream, which needs the token."""

    token = "tOkEn-of-the-test-0123456789"

    def __init__(self):
        super().__init__()
        self.statuses, self.unlisted, self.stream = {}, set(), Sockets()
        self.stream.refuse = lambda asked: (
            None if asked.headers.get("Authorization") == f"Bearer {self.token}" else Answer(status=401)
        )
        self.pages = {
            "/api/v1/timelines/tag/rivers": self._timeline,
            "/api/v1/timelines/public": self._timeline,
            "/api/v2/instance": json.dumps({"configuration": {"urls": {"streaming": self.stream.url}}}),
        }

    def __exit__(self, *_):
        self.stream.__exit__()
        super().__exit__()

    def answer(self, asked):
        if not asked.path.startswith("/api/v1/statuses/"):
            return super().answer(asked)
        status = self.statuses.get(int(asked.path.rpartition("/")[2]))
        return json.dumps(status) if status else Answer('{"error":"Record not found"}', 404)

    def post(self, number, text=None):
        is_edit = number in self.statuses
        status = {
            "id": str(number),
            "uri": f"https://social.example/users/ann/statuses/{number}",
            "url": f"https://social.example/@ann/{number}",
            "created_at": iso(NOON + number),
            "edited_at": iso(NOON + 9000) if is_edit else None,
            "content": f"<p>{f'Toot number {number}' if text is None else text}</p>",
            "account": {"acct": "ann", "url": "https://social.example/@ann", "followers_count": 7},
        }
        self.statuses = self.statuses | {number: status}
        self._announce("status.update" if is_edit else "update", json.dumps(status))

    def delete(self, number):
        self.statuses = {key: status for key, status in self.statuses.items() if key != number}
        self._announce("delete", str(number))

    def _announce(self, event, payload):
        self.stream.frames.append({"stream": ["public"], "event": event, "payload": payload})

    def _timeline(self, asked):
        statuses, limit = self.statuses, min(int(asked.query.get("limit", 20)), 40)
        numbers = sorted(n for n in statuses.keys() - self.unlisted if n > int(asked.query.get("min_id", 0)))
        page = numbers[:limit] if "min_id" in asked.query else numbers[-limit:]
        return json.dumps([statuses[number] for number in reversed(page)])
