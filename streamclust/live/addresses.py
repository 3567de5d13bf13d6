"""Turning what people type into the address of a source, and hiding its secrets."""

import re
from collections.abc import Callable
from pathlib import Path
from urllib.parse import unquote, urlsplit

from streamclust.config import Settings
from streamclust.errors import UserError
from streamclust.formats.fields import MAX_URL
from streamclust.live.links import MAX_OPML, opml_links
from streamclust.store.sources import Address

MASTODON_PATH = re.compile(r"/(?:tags/(?P<tag>[^/.]+)|public(?:/(?P<reach>local|remote))?)/?")

_HINT = "write a URL such as https://example.com/feed.xml, @channel, or the path of a folder or an OPML file"
_SCHEME = re.compile(r"[a-zA-Z][\w+.-]+://")
_SITE = re.compile(r"[\w-]+(\.[\w-]+)+(:\d+)?([/?].*)?")
_TELEGRAM_HOSTS = ("t.me", "www.t.me", "telegram.me", "www.telegram.me")
_TELEGRAM_PATH = re.compile(r"(?:/s)?/@?(?!(?:c|s|joinchat)(?:/|$))(\w+)(?:/\d*)?", re.ASCII)
_SECRET_NAME = re.compile(
    r"token|key(?!word)|secret|pass|pwd|auth(?!or(?!iz))|sig|session|jwt", re.IGNORECASE
)
_RANDOM = re.compile(r"(?=.*\d)(?=.*[a-zA-Z])[a-zA-Z0-9]{20,}")
# A shorter secret is not masked in other text, where it would match all over.
_SHORTEST_SECRET = 6


def _refuse(problem: str) -> None:
    raise UserError(problem, code="source_list")


def setting_addresses(settings: Settings) -> list[Address]:
    addresses = []
    for number, typed in enumerate(settings.sources, 1):
        try:
            addresses += local_addresses(typed) if typed else []
        except UserError as error:
            raise UserError(f"wrong setting sources, item {number}: {error}") from None
    return addresses


def local_addresses(typed: str, on_odd: Callable[[str], object] = _refuse) -> list[Address]:
    """The addresses for what a local user typed, which may also be a folder or an OPML file of feeds."""
    text = _trimmed(typed)
    if text.startswith("file://"):
        text = unquote(urlsplit(text).path)
    if not text or _SCHEME.match(text):
        return [web_address(text)]
    try:
        path = Path(text).expanduser().resolve()
        if path.is_file() or path.suffix.lower() == ".opml":
            with path.open("rb") as file:
                return opml_addresses(file.read(MAX_OPML + 1), on_odd)
        if path.is_dir() or text.startswith(("/", "./", "../", "~")):
            name = str(path).encode().decode()  # refuses one that is not UTF-8
            return [Address(name, name, name)]
    except (OSError, RuntimeError, ValueError) as error:
        raise UserError(f"cannot read that path: {getattr(error, 'strerror', None) or error}") from None
    return [web_address(text)]


def web_address(typed: str) -> Address:
    """The address for a typed URL. It never looks at the disk, and its errors never quote a secret."""
    text = re.sub(r"(?i)^feed:(//)?", "", _trimmed(typed))
    if re.fullmatch(r"@\w+", text):
        text = f"t.me/{text}"
    if len(text) > MAX_URL:
        raise UserError(f"an address may have {MAX_URL:,} characters at most", code="source_address")
    try:
        url = urlsplit(f"https://{text}" if _SITE.fullmatch(text) else text)
        is_valid = url.scheme in ("http", "https", "ws", "wss") and url.hostname and url.port != 0
    except ValueError:
        is_valid = False
    if not is_valid or " " in url.netloc or not text.isprintable():
        raise UserError(f"that is not the address of a source; {_HINT}", code="source_address")
    if url.hostname in _TELEGRAM_HOSTS:
        if not (channel := _TELEGRAM_PATH.fullmatch(url.path)):
            raise UserError(
                "only a public Telegram channel can be read; write it as @name or t.me/name",
                code="source_channel",
            )
        url = urlsplit(f"https://t.me/s/{channel[1].lower()}")
    login, at, host = url.netloc.rpartition("@")
    url = url._replace(netloc=login + at + host.lower(), path=url.path or "/", fragment="")
    pairs = url.query.split("&")
    masked = [f"{pair.partition('=')[0]}=***" if _is_secret(pair) else pair for pair in pairs]
    shown = url._replace(netloc=("***@" if at else "") + host.lower(), query="&".join(masked))
    if MASTODON_PATH.fullmatch(url.path):  # with another token, it is the same timeline
        pairs = [pair for pair in pairs if not pair.startswith("access_token=")]
    return Address(url.geturl(), shown.geturl(), url._replace(query="&".join(pairs)).geturl())


def opml_addresses(data: bytes, on_odd: Callable[[str], object] = _refuse) -> list[Address]:
    """The feeds of an OPML list. `on_odd` is told of entries with no web address, such as saved searches."""
    if len(data) > MAX_OPML:
        raise UserError(f"a list of feeds may have {MAX_OPML >> 20} MB at most")
    if not (links := opml_links(data)):
        raise UserError(
            "that is no OPML list of feeds; for a file of posts, use `feed`, or add its folder",
            code="source_list",
        )
    addresses, odd = [], []
    for number, link in enumerate(links, 1):
        try:
            addresses.append(web_address(link))
        except UserError:
            odd.append(str(number))
    if odd:
        on_odd(f"the list's feed number {', '.join(odd)} has no web address")
    return addresses


def without_secrets(text: str, address: str) -> str:
    """Mask the address's secrets in a text, since servers and libraries may repeat them in errors."""
    url = urlsplit(address)
    values = [pair.partition("=")[2] for pair in url.query.split("&") if _is_secret(pair)]
    values.append(url.password or url.username or "")
    for secret in sorted({*values, *map(unquote, values)}, key=len, reverse=True):
        if len(secret) >= _SHORTEST_SECRET:
            text = text.replace(secret, "***")
    return text


def _is_secret(pair: str) -> bool:
    name, _, value = pair.partition("=")
    looks_random = _RANDOM.fullmatch(value) and not name.lower().endswith("id")
    return bool(value and (looks_random or _SECRET_NAME.search(unquote(name))))


def _trimmed(typed: str) -> str:
    return typed.strip().strip("\"'<>\u200b\ufeff")
