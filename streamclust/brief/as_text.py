"""An outline as Markdown, and as plain text for a chat or a webhook."""

import re
from collections.abc import Iterator
from urllib.parse import quote

from streamclust.brief.outline import Figure, Line, Outline, Section

# Markup anywhere in a line, and what would begin a list or a rule at its start.
_MARKUP = re.compile(r"[\\`*_\[\]<>#|~&$]|^[-+=]")
_NUMBERED = re.compile(r"^(\d+)([.)] )")


def as_markdown(outline: Outline) -> str:
    figures = (_figure(one, f"**{_escape(f'{one.value} {one.label}')}**") for one in outline.figures)
    blocks = [
        f"# {_escape(outline.title)}",
        _escape(outline.period),
        *(f"> **{_escape(note)}**" for note in outline.notes),
        "\n".join(figures),
        *(block for section in outline.sections for block in _markdown_section(section, outline.link)),
        "---",
        _escape(" ".join(outline.footnotes)),
    ]
    return "\n\n".join(blocks) + "\n"


def as_plain_text(outline: Outline, *, short: bool = False) -> str:
    """It has no title, which is the message's subject, and no links, for which a chat has no room.

    The `short` form gives each story only its headline and its counts.
    """
    figures = "\n".join(_figure(one, f"{one.value} {one.label}") for one in outline.figures)
    sections = ("\n".join(_plain_section(section, short)) for section in outline.sections)
    return "\n\n".join([outline.period, *outline.notes, figures, *sections, " ".join(outline.footnotes)])


def _escape(text: str) -> str:
    return _NUMBERED.sub(r"\1\\\2", _MARKUP.sub(r"\\\g<0>", text))


def _figure(figure: Figure, lead: str) -> str:
    return f"- {lead}: {figure.remark}" if figure.remark else f"- {lead}"


def _heading(section: Section) -> str:
    return f"{section.heading} ({section.remark})" if section.remark else section.heading


def _markdown_section(section: Section, label: str) -> Iterator[str]:
    def written(line: Line) -> str:
        link = f" [{label}]({quote(line.link, safe=':/?#@!$&+,;=%')})" if line.link else ""
        return "> " * line.is_quote + _escape(line.text) + link

    yield f"## {_escape(_heading(section))}"
    if section.table:
        header, *rows = (f"| {' | '.join(map(_escape, row))} |" for row in section.table)
        yield "\n".join([header, "|---|" + "--:|" * (len(section.table[0]) - 1), *rows])
    for entry in section.entries:
        # Two spaces at the end of a line break it.
        yield "  \n  ".join([f"- **{_escape(entry.title)}**", *map(written, entry.lines)])
    yield from map(written, section.lines)


def _plain_section(section: Section, short: bool) -> Iterator[str]:
    yield _heading(section).upper()
    for name, *cells in section.table[1:]:
        pairs = zip(section.table[0][1:], cells, strict=True)
        yield f"- {name}: {', '.join(f'{column.lower()} {cell}' for column, cell in pairs)}"
    for entry in section.entries:
        yield "\n  ".join([f"- {entry.title}", *(line.text for line in entry.lines[: 1 if short else None])])
    yield from (line.text for line in section.lines)
