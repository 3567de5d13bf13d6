"""A post, as every source delivers it."""

import msgspec


class Message(msgspec.Struct, gc=False, omit_defaults=True):
    """One post.

    Attributes:
        id: Messages with the same id count once. `7` and `"7"` are the same id.
        ts: When it was posted, in Unix seconds.
        geo: A place name, or "latitude,longitude".
        label: The true story, where one is known. Only evaluation reads it.
    """

    text: str
    id: str | int | None = None
    ts: float | None = None
    author: str | None = None
    source: str | None = None
    url: str | None = None
    geo: str | None = None
    label: str | int | None = None
