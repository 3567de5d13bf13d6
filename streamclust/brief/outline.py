"""A brief in words, with no markup. HTML, Markdown, chats and the page all lay out the same outline."""

from collections.abc import Iterator

import msgspec

from streamclust.brief.content import FEWEST_POSTS, Brief, BriefStory, Counts, Coverage, Post, StoryList
from streamclust.brief.words import Words
from streamclust.domain.category import OTHER
from streamclust.domain.one_line import one_line
from streamclust.export.report import web_link

_FEWEST_FOR_PERCENT = 10  # posts in the period before; "300% more" than 2 says nothing
_CATEGORIES = 5  # rows. There are more if that is needed for all that moved and two others
_SCATTERED = 0.1  # if the listed stories hold less than this share of the posts, categories come first


class Figure(msgspec.Struct):
    """Such as "312", "posts", "24% more than the 251 of the period before"."""

    value: str
    label: str
    remark: str


class Chart(msgspec.Struct):
    posts: list[int]
    negative: list[int]
    description: str
    start: str
    end: str
    since: float
    until: float


class Line(msgspec.Struct):
    text: str
    link: str | None = None
    is_quote: bool = False


class Entry(msgspec.Struct):
    """A story: its headline, a line of counts, and then who spread it and what they said."""

    title: str
    lines: list[Line]
    story: int | None = None


class Section(msgspec.Struct):
    """The first row of `table` is its header."""

    heading: str
    remark: str = ""
    table: list[list[str]] = []
    entries: list[Entry] = []
    lines: list[Line] = []
    is_negative: bool = False


class Outline(msgspec.Struct, kw_only=True):
    """`notes` say what the numbers lack, and so come first. `link` is what a link to a post is called."""

    language: str
    title: str
    period: str
    notes: list[str]
    figures: list[Figure]
    chart: Chart | None
    sections: list[Section]
    footnotes: list[str]
    link: str


def outline(brief: Brief, say: Words) -> Outline:
    stories, categories = [*_stories(brief, say), *_loudest(brief, say)], list(_categories(brief, say))
    # Where people complain one by one, categories say more than the few small stories do.
    is_scattered = _listed_posts(brief) < _SCATTERED * brief.subject.totals.posts
    sections = categories + stories if is_scattered else stories + categories
    return Outline(
        language=say.language,
        title=say("title", name=brief.subject.name),
        period=say.period(brief.period),
        notes=list(_notes(brief, say)),
        figures=list(_figures(brief.subject, say)),
        chart=_chart(brief, say) if any(brief.volume) else None,
        sections=[*sections, *_competitors(brief, say)],
        footnotes=list(_footnotes(brief, say)),
        link=say("link"),
    )


def _listed_posts(brief: Brief) -> int:
    return sum(story.totals.posts for one in brief.lists if one.name != "late" for story in one.stories)


def _notes(brief: Brief, say: Words) -> Iterator[str]:
    if not brief.subject.totals.posts:
        yield say("note_empty", name=brief.subject.name)
    yield from _gaps(brief.subject, brief, say)
    if expired := brief.subject.totals.expired:
        yield say("note_expired", n=expired)
    if brief.late:
        yield say("note_late", n=brief.late.posts, negative=brief.late.tone.negative)


def _gaps(coverage: Coverage, brief: Brief, say: Words) -> Iterator[str]:
    name = coverage.name
    if silence := coverage.silence:
        yield say("note_silent", name=name, time=say.time(silence.since), ago=say.duration(silence.length))
    if coverage.undated:
        yield say("note_undated", name=name, n=coverage.undated)
    if coverage.ahead:
        yield say("note_ahead", name=name, n=coverage.ahead)
    if coverage.is_behind:
        yield say("note_behind", name=name)
    if (begins := coverage.begins) is not None:
        key = "note_begins" if begins < brief.since else "note_begins_inside"
        yield say(key if begins <= brief.until else "note_begins_after", name=name, time=say.time(begins))
    if pause := coverage.pause:
        yield say("note_pause", name=name, since=say.time(pause.since), until=say.time(pause.until))
    if coverage.lost_until is not None:
        yield say("note_lost", name=name, time=say.time(coverage.lost_until))


def _figures(subject: Coverage, say: Words) -> Iterator[Figure]:
    now, earlier = subject.totals, subject.earlier
    yield Figure(say.number(now.posts), say("posts", n=now.posts), _change(subject, say))
    if not now.judged:
        return
    has_earlier = subject.is_comparable and earlier.judged
    for tone in ("negative", "positive"):
        count = getattr(now.tone, tone)
        if has_earlier and earlier.judged >= _FEWEST_FOR_PERCENT:
            remark = say("tone_against", n=count, earlier=say.percent(earlier.share(tone)))
        else:
            remark = say("tone_alone", n=count, kept=now.judged)
        yield Figure(say.percent(now.share(tone)), say(tone), remark)
    if now.authors and not now.expired:
        is_known = has_earlier and earlier.authors and not earlier.expired
        remark = say("against", earlier=say.number(earlier.authors)) if is_known else ""
        yield Figure(say.number(now.authors), say("authors", n=now.authors), remark)
    if now.reach:
        remark = say("against", earlier=say.rounded(earlier.reach)) if has_earlier and earlier.reach else ""
        yield Figure(say.rounded(now.reach), say("reach"), remark)


def _change(coverage: Coverage, say: Words) -> str:
    posts, earlier = coverage.totals.posts, coverage.earlier.posts
    if not coverage.is_comparable:
        return say("posts_alone")
    change = posts / max(earlier, 1) - 1
    if earlier < _FEWEST_FOR_PERCENT or coverage.pause or abs(change) <= 0.005 or change < -0.99:
        return say("posts_against", earlier=earlier)
    if change >= 1:
        return say("posts_times", times=round(posts / earlier, 1), earlier=earlier)
    return say("posts_up" if change > 0 else "posts_down", change=abs(change), earlier=earlier)


def _chart(brief: Brief, say: Words) -> Chart:
    start, end = (say.time(ts, brief.until) for ts in brief.period)
    return Chart(
        brief.volume, brief.negative_volume, say("chart", peak=max(brief.volume)), start, end, *brief.period
    )


def _stories(brief: Brief, say: Words) -> Iterator[Section]:
    names = {one.name for one in brief.lists}
    if brief.subject.totals.posts and not brief.subject.totals.expired and "negative" not in names:
        has_others = bool(names - {"faded", "late"})
        heading, lack = ("list_negative", "no_negative") if has_others else ("stories", "no_stories")
        yield Section(say(heading), lines=[Line(say(lack, least=FEWEST_POSTS))])
    for one in brief.lists:
        part = (
            say("list_part", shown=len(one.stories), total=one.total) if one.total > len(one.stories) else ""
        )
        entries = [_entry(story, one, brief, say) for story in one.stories]
        yield Section(say(f"list_{one.name}"), part, entries=entries, is_negative=one.name == "negative")


def _entry(story: BriefStory, listed: StoryList, brief: Brief, say: Words) -> Entry:
    totals = story.totals
    posts = say("story_posts", n=totals.posts)
    if story.trend in ("grown", "steady", "faded"):
        posts = say("story_against", posts=posts, earlier=story.earlier)
    counts = [
        story.trend and listed.name == "negative" and say(f"trend_{story.trend}"),
        posts,
        totals.tone.negative and say("story_negative", n=totals.tone.negative),
        totals.authors and say("story_authors", n=totals.authors),
        totals.reach and say("story_reach", reach=say.rounded(totals.reach)),
    ]
    lines = [Line(" · ".join(count for count in counts if count))]
    if listed.name != "faded":
        origin = [*_spreaders(story, say), say("first", who=_signature(story.first, brief, say))]
        lines.append(Line(" ".join(origin), web_link(story.first.url)))
    if story.quote:
        lines.append(Line(say.quoted(story.quote.text), web_link(story.quote.url), is_quote=True))
    return Entry(say.quoted(story.headline), lines, story.id)


def _spreaders(story: BriefStory, say: Words) -> Iterator[str]:
    if story.spreaders:
        who = ", ".join(f"{one.author} ({say.rounded(one.reach or one.posts)})" for one in story.spreaders)
        yield say("spread_by_reach" if story.spreaders[0].reach else "spread_by_posts", who=who)


def _signature(post: Post, brief: Brief, say: Words) -> str:
    parts = [post.author and one_line(post.author), post.ts is not None and say.time(post.ts, brief.until)]
    return ", ".join(part for part in parts if part) or "–"


def _loudest(brief: Brief, say: Words) -> Iterator[Section]:
    if post := brief.loudest:
        reach = say("story_reach", reach=say.rounded(post.reach or 0))
        lines = [
            Line(say.quoted(post.text), is_quote=True),
            Line(f"{_signature(post, brief, say)} · {reach}", web_link(post.url)),
        ]
        yield Section(say("loudest"), lines=lines)


def category_name(name: str, say: Words) -> str:
    return say("other") if name == OTHER else one_line(name)


def _categories(brief: Brief, say: Words) -> Iterator[Section]:
    if not brief.categories:
        return
    moved = sum(one.has_moved for one in brief.categories)
    table = [[say.columns[key] for key in ("category", "posts", "share", "earlier", "negative")]]
    for one in brief.categories[: max(_CATEGORIES, moved + 2)]:
        arrow = " ▲" if one.share > (one.earlier_share or 0) else " ▼"
        shares = (one.share, one.earlier_share, one.negative / one.posts if one.posts else None)
        name = category_name(one.name, say) + arrow * one.has_moved
        table.append([name, say.number(one.posts), *map(say.percent, shares)])
    is_compared = brief.categories[0].earlier_share is not None
    remarks = [
        len(table) <= len(brief.categories)
        and say("list_part", shown=len(table) - 1, total=len(brief.categories)),
        is_compared and say("categories_moved", moved=moved),
    ]
    yield Section(say("categories"), "; ".join(remark for remark in remarks if remark), _filled(table))


def _competitors(brief: Brief, say: Words) -> Iterator[Section]:
    lines = [Line(say("note_removed", name=name)) for name in brief.removed]
    table = [[say.columns[key] for key in ("name", "posts", "earlier", "voice", "negative")]]
    for one in [brief.subject, *brief.competitors]:
        earlier = say.number(one.earlier.posts) if one.is_comparable else "–"
        shares = map(say.percent, (brief.share_of_voice(one), one.totals.share("negative")))
        table.append([one_line(one.name), say.number(one.totals.posts), earlier, *shares])
    for one in brief.competitors:
        if one.top:
            headline, posts = say.quoted(one.top.headline), _posts(one.top.totals, say)
            lines.append(Line(say("largest", name=one.name, headline=headline, posts=posts)))
    for one in brief.competitors:
        lines += map(Line, _gaps(one, brief, say))
    if brief.competitors or brief.removed:
        yield Section(say("competitors"), table=_filled(table) if brief.competitors else [], lines=lines)


def _filled(table: list[list[str]]) -> list[list[str]]:
    """The table without its columns that have no value."""
    columns = [column for column in zip(*table, strict=True) if set(column[1:]) != {"–"}]
    return list(map(list, zip(*columns, strict=True)))


def _posts(totals: Counts, say: Words) -> str:
    posts = say("story_posts", n=totals.posts)
    return f"{posts}, {say('story_negative', n=totals.tone.negative)}" if totals.tone.negative else posts


def _footnotes(brief: Brief, say: Words) -> Iterator[str]:
    totals = brief.subject.totals
    yield say("foot_before", period=say.period(brief.subject.earlier_period))
    if expired := brief.subject.earlier.expired:
        yield say("foot_expired", n=expired)
    if listed := _listed_posts(brief):
        yield say("foot_listed", n=listed, posts=totals.posts)
    if brief.hidden:
        yield say("foot_hidden", n=brief.hidden)
    if totals.judged:
        yield say("foot_tone", name=brief.subject.name)
    if totals.posts > totals.expired:
        yield from (say(f"foot_no_{field}") for field in ("authors", "reach") if not getattr(totals, field))
