"""Reaching Redis: one server, a Cluster, or the primary that Sentinels name."""

import logging
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeAlias

import redis
from redis.backoff import ConstantBackoff
from redis.connection import parse_url
from redis.exceptions import AuthenticationError, NoPermissionError, RedisClusterException, RedisError
from redis.retry import Retry

from streamclust.config import Settings
from streamclust.errors import UserError

log = logging.getLogger(__name__)

# A `Redis` or a `RedisCluster`. They share their commands but no base class that declares them.
Client: TypeAlias = Any

FAILURES = (RedisError, RedisClusterException)

REPLICA_MS = 2000  # that a write waits for a replica, if it must survive a failover

_SENTINEL_URL = re.compile(r"(rediss?)\+sentinel://(.*@)?([^/]+)/([^/?]+)(.*)")
_URL_HINT = "write redis://HOST:PORT, rediss://HOST:PORT or redis+sentinel://HOST:PORT,HOST:PORT/NAME"


def connect(settings: Settings) -> Client:
    """A client whose server has answered. It is thread-safe, returns bytes, and reconnects by itself."""
    options: dict[str, Any] = {
        "socket_connect_timeout": 3,
        "socket_timeout": 10,
        "retry": Retry(ConstantBackoff(0.05), 1),
    }
    if settings.redis_password:
        options["password"] = settings.redis_password
    with _explained(settings):
        try:
            client = _open(settings.redis, options)
            clustered = _facts(client).get("cluster_enabled")
        except (ValueError, TypeError):  # their text may quote a password
            raise UserError(f"the Redis URL is malformed; {_URL_HINT}") from None
        if not clustered:
            return client
        client.close()
        return redis.RedisCluster.from_url(settings.redis, **options)


@contextmanager
def connected(settings: Settings) -> Iterator[Client]:
    """For a command that runs once: any failure of Redis becomes one line."""
    with connect(settings) as client, _explained(settings):
        yield client


def require_safe(client: Client) -> None:
    """Refuse a server that could keep a subscription's offsets but drop its stories."""
    if isinstance(client, redis.RedisCluster):
        servers = [node.redis_connection for node in client.get_primaries()]
    else:
        servers = [client]
    for server in filter(None, servers):
        facts = _facts(server)
        if int(str(facts["redis_version"]).split(".")[0]) < 7:
            raise UserError(f"Redis {facts['redis_version']} is too old; use Redis 7 or later, or Valkey")
        if not (policy := facts.get("maxmemory_policy")):
            log.warning(
                "Cannot see whether maxmemory-policy is noeviction, as it must be. Allow INFO to check."
            )
        elif policy != "noeviction":
            raise UserError(
                f"Redis may evict keys (maxmemory-policy is {policy}), which would lose messages; set "
                "`maxmemory-policy noeviction` in redis.conf, or in the settings of your managed Redis"
            )


def hang_up(client: Client) -> None:
    """Drop the idle connections after a failure.

    After a failover they still lead to the old primary, which is now a replica.
    """
    if not isinstance(client, redis.RedisCluster):  # a Cluster redirects its clients itself
        client.connection_pool.disconnect(inuse_connections=False)


def run_and_replicate(
    client: Client, script: str, keys: Sequence[str], arguments: Sequence[Any]
) -> tuple[Any, bool]:
    """The script's reply, and whether a replica has its writes too. True where there is no replica."""
    server = client
    if isinstance(client, redis.RedisCluster):
        client.exists(keys[0])  # this makes the client learn of a failover, or of a slot that has moved
        server = client.get_redis_connection(client.get_node_from_key(keys[0]))
    replicas = (one for name, one in _facts(server).items() if name.startswith("slave") and type(one) is dict)
    if not any(replica["state"] == "online" for replica in replicas):
        return server.eval(script, len(keys), *keys, *arguments), True
    # WAIT covers only the writes of its own connection. The pipeline sends both over the same one.
    steps = server.pipeline(transaction=False).eval(script, len(keys), *keys, *arguments).wait(1, REPLICA_MS)
    reply, confirmations = raise_errors(steps.execute(raise_on_error=False))
    return reply, confirmations > 0


def raise_errors(replies: list[Any]) -> list[Any]:
    """Raise the first error among a pipeline's replies. The client's own would quote users' messages."""
    for reply in replies:
        if isinstance(reply, Exception):
            raise reply
    return replies


def address(settings: Settings) -> str:
    """The URL without its credentials and options, fit for a log."""
    url = re.sub(r"password=[^&]*", "", settings.redis)  # first, since it may hold an @
    return url.rpartition("@")[2].rpartition("://")[2].partition("?")[0]


def _facts(server: Client) -> dict[str, Any]:
    """What INFO says of the server. If an ACL forbids INFO, the little that HELLO says."""
    try:
        return server.info()
    except NoPermissionError:
        reply = server.execute_command("HELLO")
        hello = reply if isinstance(reply, dict) else dict(zip(reply[::2], reply[1::2], strict=True))
        return {"redis_version": hello[b"version"].decode(), "cluster_enabled": hello[b"mode"] == b"cluster"}


def _open(url: str, options: dict[str, Any]) -> Client:
    if not (parts := _SENTINEL_URL.fullmatch(url)):
        return redis.Redis.from_url(url, **options)
    scheme, credentials, sentinels, service, rest = parts.groups("")
    given = [parse_url(f"{scheme}://{credentials}{place}{rest}") for place in sentinels.split(",")]
    places = [(one.pop("host"), one.pop("port", 26379)) for one in given]
    options |= given[0]
    if options.pop("connection_class", None):
        options["ssl"] = True
    own = {name: value for name, value in options.items() if name not in ("db", "username", "password")}
    own["password"] = options.pop("sentinel_password", None)
    own.pop("sentinel_password", None)
    return redis.Sentinel(places, sentinel_kwargs=own | {"socket_timeout": 1}, **options).master_for(service)


@contextmanager
def _explained(settings: Settings) -> Iterator[None]:
    where = f"Redis at {address(settings)}"
    try:
        yield
    except AuthenticationError:
        raise UserError(f"{where} refused the login; set redis_password, or put it in the URL") from None
    except (redis.ConnectionError, redis.TimeoutError, RedisClusterException) as error:
        advice = "start it or `streamclust up`, or set --redis or STREAMCLUST_REDIS"
        advice = "the log of `streamclust up` says why" if settings.data else advice
        raise UserError(f"cannot reach {where} ({str(error).rstrip('.')}); {advice}") from None
    except RedisError as error:
        raise UserError(f"{where} refused: {error}") from None
