"""A brief as a file, or as a letter."""

from typing import BinaryIO

import msgspec

from streamclust import names
from streamclust.brief.as_html import as_html
from streamclust.brief.as_tables import as_tables
from streamclust.brief.as_text import as_markdown, as_plain_text
from streamclust.brief.content import Brief, Format
from streamclust.brief.outline import outline
from streamclust.brief.words import Words
from streamclust.delivery import Attachment, Letter
from streamclust.export import MEDIA_TYPES, sheets

BRIEF_TYPES = {name: MEDIA_TYPES[name] for name in ("html", "xlsx", "json")}
BRIEF_TYPES["md"] = "text/markdown; charset=utf-8"


def write_brief(out: BinaryIO, format: Format, brief: Brief, say: Words) -> None:
    if format == "json":
        out.write(msgspec.json.encode(brief) + b"\n")
    elif format == "xlsx":
        sheets.write_workbook(out, as_tables(brief, say))
    else:
        out.write((as_html if format == "html" else as_markdown)(outline(brief, say)).encode())


def file_name(brief: Brief, say: Words, format: Format) -> str:
    return f"{names.file_name(brief.subject.name)}-brief-{say.local(brief.until):%Y-%m-%d}.{format}"


def as_letter(id: str, brief: Brief, say: Words, *, attached: bool) -> Letter:
    words, totals = outline(brief, say), brief.subject.totals
    counts = {"posts": totals.posts, "negative": totals.tone.negative}
    subject = say("mail_subject", name=brief.subject.name, day=say.day(brief.until), **counts)
    text, html = as_plain_text(words), as_html(words)
    return Letter(
        id=id,
        subject=subject,
        text=text,
        html=html,
        attachment=Attachment(file_name(brief, say, "html"), html.encode()) if attached else None,
        fields={"id": id, "type": "brief", "subject": subject, "text": text, "brief": brief},
    )
