"""What a notebook shows for a result."""

from html import escape

from streamclust.domain.amount import amount
from streamclust.domain.story import Story
from streamclust.export.rows import moment

_HEADER = ("Story", "Messages", "Tone", "Headline", "Keywords", "First seen (UTC)")


def stories_html(stories: list[Story], messages: int) -> str:
    """The two classes keep MathJax from reading "$5 to $10" as a formula."""
    rows = [
        (
            story.id,
            f"{story.size:,}",
            story.tone,
            story.headline,
            ", ".join(story.keywords),
            _time(story.first_seen),
        )
        for story in stories
    ]
    body = "".join(_row("td", row) for row in rows)
    return (
        '<table class="tex2jax_ignore mathjax_ignore">'
        f"<caption>The best stories of {amount(messages, 'message')}</caption>"
        f"<thead>{_row('th', _HEADER)}</thead><tbody>{body}</tbody></table>"
    )


def _row(tag: str, cells: tuple[object, ...]) -> str:
    start = f'<{tag} dir="auto" style="text-align: start">'
    return f"<tr>{''.join(f'{start}{escape(str(cell))}</{tag}>' for cell in cells)}</tr>"


def _time(ts: float | None) -> str:
    return str(moment(ts) or "")[:16]
