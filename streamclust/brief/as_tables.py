"""A brief as the sheets of a workbook, whose counts are numbers to calculate with."""

from collections.abc import Iterable, Iterator

from streamclust.brief.content import Brief, BriefStory, Counts, Coverage
from streamclust.brief.outline import category_name, outline
from streamclust.brief.words import Words
from streamclust.export.rows import Cell, Table

_WIDTHS = {
    "brief": 110, "name": 24, "category": 30, "list": 24, "headline": 80, "first_time": 19,
    "first_author": 18, "first_url": 30, "spreaders": 40, "quote": 80,
}  # fmt: skip
_USUAL_WIDTH = 16
_TOTALS = ("posts", "negative", "neutral", "positive", "authors", "reach")
_STORY = (
    "list", "headline", "trend", *_TOTALS, "earlier", "first_time", "first_author", "first_url", "spreaders",
    "quote",
)  # fmt: skip

Row = tuple[Cell, ...]


def as_tables(brief: Brief, say: Words) -> Iterator[Table]:
    def table(name: str, columns: Iterable[str], rows: Iterable[Row]) -> Table:
        return Table(name, {say.columns[key]: _WIDTHS.get(key, _USUAL_WIDTH) for key in columns}, rows)

    words = outline(brief, say)
    figures = (f"{one.value} {one.label}: {one.remark}".removesuffix(": ") for one in words.figures)
    remarks = (
        f"{section.heading}: {' '.join(line.text for line in section.lines)}"
        for section in words.sections
        if section.lines
    )
    lines = [words.title, words.period, *words.notes, *figures, *remarks, *words.footnotes]
    yield table(say.columns["brief"], ["brief"], [(line,) for line in lines])
    yield table(
        say("stories"),
        _STORY,
        [(say(f"list_{one.name}"), *_story(story, say)) for one in brief.lists for story in one.stories],
    )
    yield table(
        say.columns["totals"],
        ("name", *_TOTALS, "voice", "earlier", "earlier_negative"),
        [_coverage(one, brief) for one in [brief.subject, *brief.competitors]],
    )
    if brief.categories:
        yield table(
            say("categories"),
            ("category", "posts", "negative", "share", "earlier", "earlier_share"),
            [
                (
                    category_name(one.name, say),
                    one.posts,
                    one.negative,
                    one.share,
                    one.earlier,
                    one.earlier_share,
                )
                for one in brief.categories
            ],
        )


def _totals(totals: Counts) -> Row:
    tone = totals.tone
    return (
        totals.posts,
        tone.negative,
        tone.neutral,
        tone.positive,
        totals.authors or None,
        totals.reach or None,
    )


def _story(story: BriefStory, say: Words) -> Row:
    first = story.first
    time = None if first.ts is None else say.local(first.ts).replace(tzinfo=None, microsecond=0)
    return (
        *(story.headline, story.trend and say(f"trend_{story.trend}"), *_totals(story.totals)),
        *(story.earlier if story.trend else None, time, first.author, first.url),
        *(", ".join(one.author for one in story.spreaders), story.quote.text if story.quote else None),
    )


def _coverage(coverage: Coverage, brief: Brief) -> Row:
    earlier = coverage.earlier
    return (
        *(coverage.name, *_totals(coverage.totals), brief.share_of_voice(coverage)),
        earlier.posts if coverage.is_comparable else None,
        earlier.tone.negative if coverage.is_comparable and not earlier.tone.unknown else None,
    )
