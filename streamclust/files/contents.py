"""From bytes to rows: what kind of file it is, and which reader takes it."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import chain
from typing import IO

from streamclust.errors import UserError
from streamclust.files import chats, delimited
from streamclust.files.blocks import Blocks, in_utf8, peek, suffix_of
from streamclust.files.documents import document_records, rows_in
from streamclust.files.json_files import event_records, read_json_lines, read_records
from streamclust.files.lines import RowBatch, kept, read_text_lines
from streamclust.files.remarks import NoPosts, Remarks
from streamclust.files.x_archive import XArchive
from streamclust.formats import feeds
from streamclust.formats.encodings import guess_encoding
from streamclust.formats.messages import Stamp, outcome
from streamclust.formats.records import Decoder, parse
from streamclust.formats.rejected import Rejected

_ZIP, _OLD_WORKBOOK, _PARQUET = b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"PAR1\x15"
_CONTROL = re.compile(rb"[\0-\x08\x0e-\x1a]")
_JSON_START = re.compile(rb'\s*(?:\[\s*(?:\[?\s*[{\]]|"[^\n]*"\s*[,\]])|\{\s*["}])')
_ONE_A_LINE = re.compile(rb'^\{\s*".*\}[ \t]*\r?$', re.MULTILINE)
_ASSIGNMENT = re.compile(rb"\s*(?:(?:var|let|const) \w+|\w+(?:\.\w+)+)\s*=\s*(?=\[\s*[{\]]|\{\s*\")")
_EVENTS = re.compile(rb'(?:\s*:.*\n)*\s*(?:event: ?[\w.]+\s+data:|data: ?\{")')
_MARKUP = re.compile(rb"\s*(?:<\?xml|<!doctype|<!--|<html|<table|<[a-z][\w:.-]*(?: [^<>]*)?>\s*<)", re.I)
# Formats that are not read, and that would otherwise be taken for plain lines of text.
_UNREAD = {
    "a PDF document": rb"%PDF-",
    "an RTF document": rb"\{\\rtf",
    "an SQL dump": rb"-- (?:MySQL|MariaDB|phpMyAdmin)|--\s+-- Postgre|(?:INSERT INTO|CREATE TABLE|PRAGMA) ",
    "a mailbox": rb"From \S+ +\w{3} \w{3} |(?:Return-Path|Received|Delivered-To|MIME-Version): ",
    "a calendar or address book": rb"BEGIN:V",
    "subtitles": rb"WEBVTT|\d+\s+[\d:,]{12} --> ",
    "YAML": rb"(?:---\s+)?(?:\w+:\s+)?- \w+: .*\n +\w+:",
    "Python's own notation, not JSON": rb"\[?\s*\{\s*'\w+': ",
}
_READ = "save it as CSV, xlsx or JSON"


class Contents:
    """The rows of one input, and of each file in it if it is an archive."""

    def __init__(
        self, source: Blocks, fields: Mapping[str, str], encoding: str | None, stamp: Stamp, remarks: Remarks
    ) -> None:
        self._source, self._fields, self._encoding = source, fields, encoding
        self._stamp, self._remarks = stamp, remarks
        self._x_archive = XArchive()

    def rows(self, blocks: Iterator[bytes], name: str) -> Iterator[RowBatch]:
        head, blocks = peek(blocks)
        if head.startswith((_ZIP, _OLD_WORKBOOK, _PARQUET)) or head[257:263] in (b"ustar\0", b"ustar "):
            return self._binary(head, blocks)
        encoding = self._encoding or guess_encoding(head)
        if not self._encoding and feeds.declared_encoding(head) and encoding != "utf_8":
            return self._feed(blocks)
        if not self._encoding and not encoding.startswith("utf"):
            self._remarks.general.append(f"read as {encoding}; if the letters look wrong, give --encoding")
            self._remarks.encoding = encoding
        return self._text(*peek(in_utf8(blocks, encoding)), suffix_of(name))

    def _binary(self, head: bytes, blocks: Iterator[bytes]) -> Iterator[RowBatch]:
        from streamclust.files import archives, workbooks

        if not head.startswith((_ZIP, _OLD_WORKBOOK, _PARQUET)):
            yield from self._archive(archives.tar_members(blocks))
            return
        with self._source.whole(blocks, is_inner=self._remarks.member is not None) as file:
            reading = (file, self._fields, self._stamp, self._remarks)
            if head.startswith(_PARQUET):
                from streamclust.files.parquet import read_parquet

                yield from read_parquet(*reading, self._source.spend)
            elif head.startswith(_OLD_WORKBOOK) or archives.is_workbook(file):
                self._source.spend(workbooks.unpacked_size(file))
                yield from workbooks.read_workbook(*reading)
            else:
                yield from self._archive(archives.zip_members(file))

    def _archive(self, members: Iterator[tuple[str, IO[bytes]]]) -> Iterator[RowBatch]:
        remarks, has_rows = self._remarks, False
        if remarks.member is not None:
            raise UserError("it is an archive inside an archive; unpack the outer one", code="file_packed")
        for name, stream in members:
            remarks.member, remarks.line, remarks.unit = name, 0, "line"
            try:
                for batch in self.rows(self._source.unpacked(stream), name):
                    has_rows = has_rows or bool(batch)
                    yield batch
            except NoPosts as why:
                remarks.general.append(f"left out {name!r}: {why}")
                remarks.left_out.append(name)
            except UserError as error:
                raise error.reworded(f"{name!r}: {error}") from None
        remarks.member = None
        if not has_rows:
            raise UserError(
                "; ".join(["the archive has no file of posts", *remarks.general[:3]]), code="file_format"
            )

    def _text(self, head: bytes, blocks: Iterator[bytes], suffix: str) -> Iterator[RowBatch]:
        remarks = self._remarks
        decoder = Decoder(self._fields, self._stamp, remarks.cut_extra)
        if len(_CONTROL.findall(head, 0, 512)) > 12:
            raise NoPosts(
                "not a text file, workbook, Parquet file or archive. For UTF-16, try --encoding utf-16-le"
            )
        if kind := next((kind for kind, start in _UNREAD.items() if re.match(start, head.lstrip())), None):
            raise NoPosts(f"it is {kind}, which is not read; {_READ}")
        if assignment := _ASSIGNMENT.match(head):
            next(blocks)
            records = document_records(chain([head[assignment.end() :]], blocks), remarks)
            yield from read_records(self._x_archive.posts(records), decoder, remarks)
        elif _MARKUP.match(head) or (head and suffix in (".xml", ".rss", ".atom", ".html", ".htm")):
            yield from self._feed(blocks)
        elif _EVENTS.match(head):
            yield from read_records(event_records(blocks, remarks), decoder, remarks)
        elif suffix in (".json", ".jsonl", ".ndjson") or _JSON_START.match(head):
            if _is_json_lines(head, suffix):
                yield from read_json_lines(blocks, decoder, remarks)
            else:
                yield from read_records(document_records(blocks, remarks), decoder, remarks)
            remarks.general += [f"no record has {self._fields[f]!r}" for f in sorted(decoder.mapping.unseen)]
        elif chats.is_chat(head):
            remarks.name_columns("columns: the time, author and text of a chat; no source")
            yield from chats.read_chat(blocks, self._stamp, remarks)
        elif (suffix in (".csv", ".tsv") and head.strip()) or delimited.is_table(head, self._fields):
            yield from delimited.read_csv(head, blocks, self._fields, self._stamp, remarks)
        elif _ONE_A_LINE.search(head):
            yield from read_json_lines(blocks, decoder, remarks)
        elif suffix in (".js", ".yaml", ".yml", ".sql") or (remarks.member is not None and suffix != ".txt"):
            raise NoPosts(f"it is not in a format that is read; {_READ}")
        else:
            remarks.name_columns("columns: none; each line is a text, with no time, author or source")
            yield from read_text_lines(blocks, remarks)

    def _feed(self, blocks: Iterator[bytes]) -> Iterator[RowBatch]:
        remarks, data = self._remarks, bytearray()
        for block in blocks:
            data += block
            if len(data) > feeds.MAX_FEED or not feeds.is_xml_feed(data):
                break
        try:
            entries, is_whole = feeds.read_entries(bytes(data))[1:]
        except feeds.NotAFeed:
            raise NoPosts(f"it is XML or HTML, but no RSS or Atom feed; {_READ}") from None
        remarks.name_columns("columns: those of the feed's entries")
        if not is_whole:
            remarks.general.append("the feed is cut off; the entries before the cut were read")
            remarks.is_cut_off = True
        remarks.unit = "entry"
        rows: RowBatch = []
        for remarks.line, values in enumerate(entries, 1):
            rows.append(kept(outcome(values, self._stamp), remarks))
        yield rows


def _is_json_lines(head: bytes, suffix: str) -> bool:
    if head.lstrip().startswith(b"["):
        return False
    first, *others = head.lstrip().splitlines() or [b""]
    if first.rstrip().endswith(b"},"):
        return False
    with suppress(Rejected):
        if not others and rows_in(parse(first)):
            return False
    if suffix in (".jsonl", ".ndjson"):
        return first.strip() != b"{"
    return first.rstrip().endswith(b"}") or (
        first.strip() != b"{" and any(map(_ONE_A_LINE.match, others[:5]))
    )
