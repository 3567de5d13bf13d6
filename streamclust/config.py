"""Every setting, with its default. A flag wins over a STREAMCLUST_* variable, and that over the TOML file."""

import os
import re
import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from streamclust.errors import UserError

HOUR, DAY = 3600, 86_400  # seconds
_UNIT_SECONDS = {"s": 1, "m": 60, "h": HOUR, "d": DAY, "w": 7 * DAY}
_SERVERS = {"redis", "kafka", "topic"}  # setting one of these means that the user has servers of their own

Topic = Annotated[str, Meta(pattern=r"^[A-Za-z0-9._-]{1,249}$")]
Url = Annotated[str, Meta(pattern=r"^https?://[^\s/]")]
DestinationName = Annotated[str, Meta(pattern=r"^\w[\w .-]{0,63}$")]
Version = Annotated[str, Meta(pattern=r"^\d+(\.\d+){1,2}$")]


def seconds(duration: str) -> float:
    """Read a duration such as `90s`, `15m`, `6h`, `30d` or `2w`."""
    match = re.fullmatch(r"(\d+(?:\.\d+)?) ?([smhdw])", duration.strip().lower())
    if not match or not float(match[1]):
        raise UserError(f"{duration!r} is not a duration; write one like 15m, 6h or 30d")
    return float(match[1]) * _UNIT_SECONDS[match[2]]


class Settings(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    # Stories
    granularity: Annotated[float, Meta(ge=0, le=1)] = 0.5  # 0 is near-duplicates, 1 is broad topics
    retention: str = "30d"  # how long a message is kept, by the stream's own time
    capacity: Annotated[int, Meta(ge=100)] = 150_000  # messages kept for one subscription, at most
    history: str = "400d"  # how long counts and front-page stories outlive their messages
    models: tuple[str, ...] = ("ru", "en")  # bundled names or files; the first that knows a word wins
    tone_model: str | None = None  # a file from `model train-tone`, in place of the bundled model

    # Input
    fields: dict[str, str] = {}  # message field -> column name, or dotted path in a JSON record
    sources: tuple[str, ...] = ()  # addresses of live sources, beside those of `source add`
    poll_every: str = "5m"  # how often a feed is asked

    # One machine
    data: str | None = None  # the folder of `up`; with it, a command goes there and not to Kafka and Redis
    stream_megabytes: Annotated[int, Meta(ge=1)] = 256  # of compressed posts that its stream holds, at most

    # Kafka
    kafka: str = "127.0.0.1:9092"  # brokers, comma-separated
    topic: Topic = "messages"
    routed_topic: Topic | None = None  # to scale out: `route` writes matches here, and `run` reads them
    group: str = "streamclust"  # the workers' consumer group; routers add "-route"
    failover: str = "6s"  # how long a silent worker keeps its share (Kafka's session timeout)
    kafka_tls: bool = False
    kafka_ca: str | None = None  # PEM file of authorities to trust, in place of the system's
    kafka_cert: str | None = None  # PEM file of the client's certificate
    kafka_key: str | None = None  # PEM file of its key
    kafka_sasl: Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512", "OAUTHBEARER"] | None = None
    kafka_user: str | None = None  # with OAUTHBEARER, the client's id
    kafka_password: str | None = None  # and its secret
    kafka_token_url: Url | None = None  # where OAUTHBEARER gets its tokens
    kafka_scope: str | None = None  # what it asks for there
    kafka_extensions: dict[str, str] = {}  # what it sends to the broker beside the token
    kafka_compression: Literal["none", "gzip", "snappy", "lz4", "zstd"] = "lz4"  # of what we write
    kafka_version: Version | None = None  # such as "2.3", for a broker that misreports its protocol
    schema_registry: Url | None = None  # to read Avro and JSON values in its framing
    schema_registry_user: str | None = None
    schema_registry_password: str | None = None

    # Redis
    redis: str = "redis://127.0.0.1:6379"
    redis_password: str | None = None

    # The page and the API
    listen: str = "127.0.0.1:8080"
    token: str | None = None  # required unless `listen` is a loopback address
    view_megabytes: Annotated[int, Meta(ge=1)] = 4096  # of subscriptions held in memory for readers, at most

    # Alerts
    destinations: dict[DestinationName, str] = {}  # name -> address of a mailbox, a chat or a webhook
    webhooks: tuple[str, ...] = ()  # URLs that get each alert as plain JSON
    slack_webhooks: tuple[str, ...] = ()  # URLs that get it in Slack's shape
    public_url: Url | None = None  # where readers open the page, for the links in what is sent

    def __post_init__(self) -> None:
        for name in ("retention", "history", "failover", "poll_every"):
            try:
                seconds(getattr(self, name))
            except UserError as error:
                raise UserError(f"wrong setting {name}: {error}") from None
        if self.routed_topic == self.topic:
            raise UserError("routed_topic must differ from topic")
        if len({not self.kafka_sasl, not self.kafka_user, not self.kafka_password}) > 1:
            raise UserError("kafka_sasl, kafka_user and kafka_password go together; set all three")
        if (self.kafka_sasl == "OAUTHBEARER") != bool(self.kafka_token_url):
            raise UserError('kafka_sasl = "OAUTHBEARER" and kafka_token_url go together; set both')
        if bool(self.schema_registry_user) != bool(self.schema_registry_password):
            raise UserError("schema_registry_user and schema_registry_password go together; set both")
        if (self.kafka_ca or self.kafka_cert) and not self.kafka_tls:
            raise UserError("kafka_ca and kafka_cert are for TLS, which is off; set kafka_tls = true")
        if self.kafka_key and not self.kafka_cert:
            raise UserError("kafka_key needs its certificate in kafka_cert")

    def for_up(self, data: Path, redis: str) -> "Settings":
        return msgspec.structs.replace(self, data=str(data), redis=redis, redis_password=None, topic="stream")


def load_settings(file: Path | None = None, *, finds_up: bool = True, **flags: Any) -> Settings:
    """Combine the file (`file`, else $STREAMCLUST_CONFIG), the environment and the flags that were given.

    A command that has a flag for a server goes to the running `up`, unless it is told of other servers.
    """
    file = file or (Path(name) if (name := os.environ.get("STREAMCLUST_CONFIG")) else None)
    given = {name: value for name, value in flags.items() if value is not None}
    values = (_read_file(file) if file else {}) | _read_environment() | given
    settings = _checked(values)
    if not flags.keys() & _SERVERS:
        return settings
    if finds_up and not given.keys() & _SERVERS and (settings.data or not values.keys() & _SERVERS):
        return _of_running_up(settings)
    return msgspec.structs.replace(settings, data=None)


def _of_running_up(settings: Settings) -> Settings:
    from streamclust.system.data_folder import DataFolder, running

    folder = DataFolder(settings.data) if settings.data else running()
    if folder and (redis := folder.redis()):
        return settings.for_up(folder.path, redis)
    if folder:
        raise UserError(f"no `streamclust up` is running on {folder.path}; start it")
    return settings


def _checked(values: dict[str, Any]) -> Settings:
    try:
        return msgspec.convert(values, Settings, strict=False)
    except msgspec.ValidationError as error:
        problem, _, name = str(error).partition(" - at `$.")
        setting = f" {name.rstrip('`')}" if name else ""
        raise UserError(f"wrong setting{setting}: {problem}; docs/configuration.md lists them all") from None


def _read_file(file: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(file.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise UserError(f"cannot read the settings in {file}: {error}") from None


def _read_environment() -> dict[str, Any]:
    """Lists are comma-separated, and tables are `key=value,key=value`."""
    values: dict[str, Any] = {}
    for name, default in msgspec.structs.asdict(Settings()).items():
        text = os.environ.get(f"STREAMCLUST_{name.upper()}")
        if not text:
            continue
        items = [item.strip() for item in text.split(",")]
        if isinstance(default, dict):
            values[name] = dict(item.partition("=")[::2] for item in items)
        else:
            values[name] = items if isinstance(default, tuple) else text
    return values
