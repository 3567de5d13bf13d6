"""A brief as a file."""

from typing import BinaryIO

import msgspec

from streamclust.brief.as_html import as_html
from streamclust.brief.as_tables import as_tables
from streamclust.brief.as_text import as_markdown
from streamclust.brief.content import Brief, Format
from streamclust.brief.outline import outline
from streamclust.brief.words import Words
from streamclust.domain import names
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
