"""Counts wrong tokens by where they come from, and says who must wait.

Behind a proxy everybody has one address, and only `X-Forwarded-For` tells them apart. But anybody can write
that header. So a wrong token counts against the connection's address, which has a large allowance, and
against each forwarded address, which has a smaller one. A guesser behind a proxy then locks out nobody else,
and one who invents addresses is still stopped by the allowance of the last address that is real.
"""

import time
from collections import OrderedDict
from collections.abc import Callable, Sequence
from ipaddress import IPv6Address, IPv6Network, ip_address

# Wrong tokens a minute: on connections from one address, for an address that it forwards, and for one beyond.
PER_MINUTE = (360, 60, 10)
_MOST_REMEMBERED = 30_000

Hops = tuple[str, ...]


def hops_of(peer: str, forwarded_for: Sequence[str]) -> Hops:
    """The addresses that a request has passed, the nearest first. Those that are not named are empty.

    >>> hops_of("10.0.0.1", ["2001:db8::7, 203.0.113.9:4711"])
    ('10.0.0.1', '203.0.113.9', '2001:db8::/64')
    """
    named = [peer, *reversed(",".join(forwarded_for).split(",")), ""]
    return tuple(map(_holder, named[: len(PER_MINUTE)]))


class Guesses:
    """Each allowance may be used at once, and comes back evenly over a minute."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._whole_at = OrderedDict[Hops, float]()  # when each allowance will have come back

    def wait(self, hops: Hops) -> float:
        """The seconds until a token that came this way may be looked at."""
        now = self._clock()
        return max(0, *(self._whole_at.get(way, 0) - now - (60 - cost) for way, cost in _costs(hops)))

    def count(self, hops: Hops) -> None:
        now = self._clock()
        for way, cost in _costs(hops):
            self._whole_at[way] = max(self._whole_at.pop(way, now), now) + cost
        while len(self._whole_at) > _MOST_REMEMBERED:
            self._whole_at.popitem(last=False)


def _costs(hops: Hops) -> list[tuple[Hops, float]]:
    return [(hops[: depth + 1], 60 / allowed) for depth, allowed in enumerate(PER_MINUTE)]


def _holder(text: str) -> str:
    """The address without its port; for IPv6 its /64, since one machine has all of that."""
    host = text.strip()
    host = host.partition(":")[0] if host.count(":") == 1 else host.removeprefix("[").partition("]")[0]
    try:
        address = ip_address(host)
    except ValueError:
        return ""
    if isinstance(address, IPv6Address):
        return str(address.ipv4_mapped or IPv6Network((int(address), 64), strict=False))
    return str(address)
