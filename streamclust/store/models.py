"""The class models and the tone model that the workers use.

Tones, categories and hidden stories are worked out again by whoever reads a subscription. A reader takes the
models from here and not from its own settings, so its numbers are those of the workers.
"""

from hashlib import blake2b
from pathlib import Path
from tempfile import TemporaryDirectory

from msgspec import msgpack

from streamclust.config import Settings
from streamclust.store import keys
from streamclust.store.connection import Client
from streamclust.text.analyzer import Analyzer
from streamclust.text.classes import BUNDLED_NAMES


class WorkerModels:
    """A worker's models as they are stored: a bundled one by its name, and any other as its file's bytes."""

    def __init__(self, settings: Settings) -> None:
        classes = [name if name in BUNDLED_NAMES else Path(name).read_bytes() for name in settings.models]
        tone = Path(settings.tone_model).read_bytes() if settings.tone_model else None
        self._packed = msgpack.encode([tone, *classes])
        self._version = blake2b(self._packed, digest_size=8).hexdigest()

    def publish(self, client: Client) -> None:
        """Call it before claiming a subscription. A standby must not replace the active worker's models."""
        if version(client) != self._version:
            client.hset(keys.MODELS, mapping={"version": self._version, "models": self._packed})


def version(client: Client) -> str:
    """It changes whenever the models do, and is empty until a worker has stored any."""
    return (client.hget(keys.MODELS, "version") or b"").decode()


def analyzer(client: Client, settings: Settings) -> Analyzer:
    """A new analyzer with the workers' models, or with those of the settings if none are stored yet."""
    if not (packed := client.hget(keys.MODELS, "models")):
        return Analyzer.of(settings)
    tone, *classes = msgpack.decode(packed)
    with TemporaryDirectory() as folder:
        names = [_as_file(model, Path(folder, f"{at}.classes")) for at, model in enumerate(classes)]
        return Analyzer.load(names, tone and _as_file(tone, Path(folder, "tone")))


def _as_file(model: bytes | str, path: Path) -> str:
    if isinstance(model, str):
        return model
    path.write_bytes(model)
    return str(path)
