"""Why a record or a row gives no message."""


class Rejected(Exception):
    """A record or row that gives no message. `reason` is a key of `REASONS`."""

    def __init__(self, reason: str) -> None:
        self.reason = reason


REASONS = {
    "empty": "empty",
    "not_json": "not JSON",
    "not_utf8": "not UTF-8 (try --encoding)",
    "no_text": "no text",
    "too_large": "too large",
    "too_deep": "nested too deeply",
    "no_id": "a delete without an id",
    "unknown_post": "a delete of a Mastodon status that was not seen",
    "bare_repost": "a repost whose original was not seen",
    "private": "a direct message",
    "extra_cells": "more cells than the header has",
}
