"""A post, as every source delivers it."""

from typing import Literal

import msgspec

Tone = Literal["positive", "neutral", "negative"]


class Message(msgspec.Struct, gc=False, omit_defaults=True):
    """One post.

    Attributes:
        id: With the text, it tells a repeat from a new message. `7` and `"7"` are the same id.
        ts: When it was posted, in Unix seconds.
        geo: A place name, or "latitude,longitude".
        label: The true story, where one is known. Only evaluation reads it.
        reach: How many people may have seen it.
        extra: The other columns of its row or record, by their own names.
        edited: It is a later version of the post with this id and source.
        deleted: It is no post, but word that the post with this id is gone. The text may be empty.
        near: For an undated row of a file, the time of its neighbours, which gives it a place in the stream.
    """

    text: str
    id: str | int | None = None
    ts: float | None = None
    author: str | None = None
    source: str | None = None
    url: str | None = None
    geo: str | None = None
    label: str | int | None = None
    tone: Tone | None = None
    reach: int | None = None
    extra: dict[str, str] | None = None
    edited: bool = False
    deleted: bool = False
    near: float | None = None
