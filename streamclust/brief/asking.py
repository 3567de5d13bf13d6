"""What somebody asks for, and the period that this comes to."""

from collections.abc import Sequence
from datetime import UTC, tzinfo
from typing import NamedTuple

from streamclust.brief.content import Period
from streamclust.domain.schedule import Bookmark
from streamclust.errors import UserError
from streamclust.formats.times import read_moment

LAST, USUAL = "last", "24h"
MOST_NAMES = 10


class Asked(NamedTuple):
    """The ends as the user wrote them, with dates in `zone`. `LAST` goes on from the `bookmark`, if any."""

    since: str = USUAL
    until: str | None = None
    zone: tzinfo = UTC
    bookmark: Bookmark | None = None

    def period(self, newest: float | None, now: float) -> Period:
        """Like a range of the page, it ends at the newest post unless `until` is given.

        If no post is newer than the bookmark, it ends now, and so says that nothing has come.
        """
        since, latest = self.since, now if newest is None else newest
        until = now if self.until == "now" else read_moment(self.until, latest, self.zone)
        if since == LAST and self.bookmark:
            start = self.bookmark.until
            ends = (until,) if until is not None else (latest, now, start + 1)
            period = Period.after(self.bookmark, next((end for end in ends if end > start), start))
        else:
            until = latest if until is None else until
            period = Period(
                read_moment(USUAL if since in (LAST, "") else since, until, self.zone) or 0.0, until
            )
        if period.length <= 0:
            raise UserError(
                "since must be earlier than until, which is the newest post unless it is given",
                code="backwards",
            )
        return period


def distinct(names: Sequence[str]) -> tuple[str, ...]:
    """The names without repeats, which would be counted twice in the share of voice."""
    if not 1 <= len(found := tuple(dict.fromkeys(names))) <= MOST_NAMES:
        raise UserError(
            f"a brief takes from 1 to {MOST_NAMES} names: its subject, then the competitors",
            code="brief_names",
            most=MOST_NAMES,
        )
    return found
