"""What an analyst may ask of a story."""

import msgspec

from streamclust.domain.message import Tone


class Mute(msgspec.Struct, tag="mute"):
    """Keep a story off the front page, or let it back."""

    story: int
    muted: bool = True


class Merge(msgspec.Struct, tag="merge"):
    """Join two stories. Upkeep will not part them again.

    A merged story's id leads to its survivor. With `exact`, the merge is refused instead, so that it never
    takes in a third story.
    """

    story: int
    into: int
    exact: bool = False


class Unmerge(msgspec.Struct, tag="unmerge"):
    """Undo a `Merge`: that of this story, or else the latest one into it."""

    story: int


class NotSpam(msgspec.Struct, tag="not_spam"):
    """Show a story although it looks like spam or chatter, or leave that to the engine again."""

    story: int
    not_spam: bool = True


class Pin(msgspec.Struct, tag="pin"):
    """Fix a story's headline. `None` hands the choice back to the engine."""

    story: int
    headline: str | None


class SetTone(msgspec.Struct, tag="set_tone"):
    """Correct the tone of the message with this number, and with `copies` that of its text's kept copies.

    `None` takes a correction back. `story` is where the analyst saw the message.
    """

    story: int
    message: int
    tone: Tone | None
    copies: bool = False


Edit = Mute | Merge | Unmerge | NotSpam | Pin | SetTone
