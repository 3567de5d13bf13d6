"""Several subscriptions side by side: their shares of voice, in all and by day."""

from collections.abc import Mapping

from streamclust.domain.category import Breakdown, Comparison, Voice


def side_by_side(breakdowns: Mapping[str, Breakdown]) -> Comparison:
    """The breakdowns must all have the same period and days."""
    first = next(iter(breakdowns.values()))
    dailies = {name: [day.total for day in one.daily] for name, one in breakdowns.items()}
    whole = sum(one.tone.total for one in breakdowns.values())
    wholes = list(map(sum, zip(*dailies.values(), strict=True)))
    voices = [
        Voice(
            name=name,
            count=one.tone.total,
            share=one.tone.total / max(whole, 1),
            daily=dailies[name],
            daily_share=[own / max(all_, 1) for own, all_ in zip(dailies[name], wholes, strict=True)],
            breakdown=one,
        )
        for name, one in breakdowns.items()
    ]
    return Comparison(since=first.since, until=first.until, days=first.days, subscriptions=voices)
