"""A run through the engine's compiled code, so that no worker has to compile in the middle of its work."""

from streamclust.config import Settings
from streamclust.domain.edits import Merge
from streamclust.domain.message import Message
from streamclust.engine import Engine
from streamclust.service import demo
from streamclust.text.analyzer import Analyzer

_BURST = 60  # messages, a second apart


def rehearse(analyzer: Analyzer) -> Engine:
    """Cluster the demo's sample, follow it with a burst that raises an alert, and merge two stories."""
    engine, messages = Engine(analyzer, Settings()), demo.sample()
    engine.add(messages)
    first, second, *_ = engine.publish()
    end = max(message.ts or 0 for message in messages)
    engine.add([Message(f"{first.headline} {at}", ts=end + at) for at in range(_BURST)])
    engine.edit(Merge(first.id, second.id))
    engine.publish()
    return engine
