"""Checks on the stored state of alerts as it is opened. A damaged figure could crash or silence them."""

from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

from streamclust.domain.alert import Alert
from streamclust.engine.alerts.watches import Watch
from streamclust.engine.facts.soundness import MOST_COUNT, check_counts
from streamclust.growing import Structs


def check_gate(states: Structs) -> None:
    """Each figure is a count, a rate or a time, but for the three kinds that are set aside first."""
    plain = states.copy()
    plain["incidents"]["words"] = 0  # hashes
    levels, medians = plain["series"]["level"], plain["usual"]["medians"]
    levels[levels == np.inf] = medians[np.isnan(medians)] = 0  # not known yet
    figures = np.concatenate(list(_columns(plain)), axis=None)
    if not ((figures >= 0) & (figures <= MOST_COUNT)).all():
        raise ValueError("a figure of the alerts is out of range")


def check_watches(watches: Iterable[Watch]) -> None:
    for watch in watches:
        times = (watch.time or 0, watch.due or 0, *watch.stories.values())
        check_counts(watch.alert or 0, watch.posts, *watch.waiting, *times)


def check_alerts(alerts: Iterable[Alert], last: int) -> None:
    check_counts(last)
    for alert in alerts:
        check_counts(alert.number, most=last)
        check_counts(alert.story, alert.size, alert.posts, alert.ts or 0, alert.since or 0)


def _columns(table: NDArray) -> Iterator[NDArray]:
    if table.dtype.names is None:
        yield table
    for name in table.dtype.names or ():
        yield from _columns(table[name])
