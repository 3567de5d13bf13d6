"""An outline as one HTML file. It is also the email, so it has no SVG, no grid and no CSS variables."""

from collections.abc import Iterator
from html import escape

from streamclust.brief.outline import Chart, Figure, Line, Outline, Section
from streamclust.export.report import head

_CHART_HEIGHT = 56  # pixels

_STYLE = """
body { margin: 0; color: #1b1f24; background: #fff; font: 16px/1.45 system-ui, "Segoe UI", Arial, sans-serif }
.brief { max-width: 680px; margin: 0 auto; padding: 28px 16px; overflow-wrap: break-word }
h1 { margin: 0; font-size: 26px; line-height: 1.2 }
h2 { margin: 28px 0 8px; padding-bottom: 4px; border-bottom: 1px solid #dfe3e8; font-size: 17px }
h2 span { font-size: 14px; font-weight: 400 }
h3 { margin: 0; font-size: 16px; font-weight: 600 }
p { margin: 2px 0; font-size: 14px }
a { color: #1f5fbf; white-space: nowrap }
.dim { color: #5b6470 }
.note { margin: 12px 0 0; padding: 8px 12px; background: #fff4d6; font-size: 15px }
.figures { margin-top: 8px }
.figure { display: inline-block; width: 120px; margin: 10px 16px 0 0; vertical-align: top }
.figure b { display: block; font-size: 26px; line-height: 1.15; white-space: nowrap }
.figure p { font-size: 13px; line-height: 1.3 }
.entry { margin: 12px 0 }
.negative .entry { padding-left: 12px; border-left: 3px solid #c9372c }
.quote { margin: 4px 0; font-size: 15px; font-style: italic }
table { width: 100%; border-collapse: collapse; font-size: 14px }
.numbers { margin-bottom: 8px }
.numbers th { color: #5b6470; font-size: 13px; font-weight: 400; vertical-align: bottom }
.numbers th, .numbers td { padding: 3px 0 3px 6px; text-align: right }
.numbers .name { padding-left: 0; text-align: left; overflow-wrap: anywhere }
.chart { margin-top: 18px; table-layout: fixed; border-bottom: 1px solid #dfe3e8 }
.chart td { padding: 0 1px; vertical-align: bottom }
.rest { background: #a9b4c2 }
.bad { background: #c9372c }
.end { float: right }
.foot { margin-top: 28px; font-size: 13px }
@media (max-width: 420px) {
  .numbers, .numbers th { font-size: 12px }
}
@media (prefers-color-scheme: dark) {
  body { color: #e6e9ed; background: #14171c }
  h2, .chart { border-color: #303741 }
  a { color: #7db0ff }
  .dim, .numbers th { color: #9aa4b1 }
  .note { background: #3a3114 }
  .rest { background: #566170 }
  .bad { background: #f0716a }
  .negative .entry { border-color: #f0716a }
}
"""


def as_html(outline: Outline) -> str:
    parts = [
        head(outline.title, _STYLE, outline.language),
        f'<div class="brief"><h1>{escape(outline.title)}</h1><p class="dim">{escape(outline.period)}</p>',
        *(f'<p class="note">{escape(note)}</p>' for note in outline.notes),
        f'<div class="figures">{"".join(map(_figure, outline.figures))}</div>',
        _chart(outline.chart) if outline.chart else "",
        *(part for section in outline.sections for part in _section(section, outline.link)),
        f'<p class="dim foot">{escape(" ".join(outline.footnotes))}</p></div>\n',
    ]
    return "\n".join(parts)


def _figure(figure: Figure) -> str:
    value, label, remark = map(escape, (figure.value, figure.label, figure.remark))
    return f'<div class="figure"><b>{value}</b> {label}<p class="dim">{remark}</p></div>'


def _chart(chart: Chart) -> str:
    def bar(kind: str, count: int) -> str:
        height = max(round(_CHART_HEIGHT * count / max(chart.posts)), 1)
        return f'<div class="{kind}" style="height:{height}px"></div>' if count else ""

    bars = "".join(
        f"<td>{bar('rest', posts - negative)}{bar('bad', negative)}</td>\n"
        for posts, negative in zip(chart.posts, chart.negative, strict=True)
    )
    description, start, end = map(escape, (chart.description, chart.start, chart.end))
    return (
        f'<table class="chart" role="img" aria-label="{description}"><tr>{bars}</tr></table>'
        f'<p class="dim">{start} <span class="end">{end}</span></p><p class="dim">{description}</p>'
    )


def _section(section: Section, link: str) -> Iterator[str]:
    yield '<div class="negative">' if section.is_negative else "<div>"
    yield f'<h2>{escape(section.heading)} <span class="dim">{escape(section.remark)}</span></h2>'
    if section.table:
        header, *rows = section.table
        yield f'<table class="numbers">{_row("th", header)}{"".join(_row("td", row) for row in rows)}</table>'
    for entry in section.entries:
        lines = "".join(_line(line, link, "dim") for line in entry.lines)
        yield f'<div class="entry"><h3 dir="auto">{escape(entry.title)}</h3>{lines}</div>'
    yield from (_line(line, link, "plain") for line in section.lines)
    yield "</div>"


def _row(tag: str, cells: list[str]) -> str:
    name, *numbers = map(escape, cells)
    return f'<tr><{tag} class="name">{name}</{tag}>{"".join(f"<{tag}>{n}</{tag}>" for n in numbers)}</tr>\n'


def _line(line: Line, label: str, style: str) -> str:
    link = f' <a href="{escape(line.link)}" rel="noreferrer">{escape(label)}</a>' if line.link else ""
    return f'<p class="{"quote" if line.is_quote else style}">{escape(line.text)}{link}</p>'
