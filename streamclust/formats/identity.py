"""What a message without an id is known by."""

from hashlib import blake2b

import msgspec

from streamclust.message import Message


def content_id(message: Message) -> str:
    """A hash of the text, author, source and time. It is stored, so it must never change."""
    ts = None if message.ts is None else float(message.ts)
    content = msgspec.msgpack.encode((message.text, message.author, message.source, ts))
    return blake2b(content, digest_size=10).hexdigest()
