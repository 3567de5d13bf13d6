"""From a request's body to the topic. The whole body is read as a file before any post is written."""

import asyncio
import re
from collections import Counter
from collections.abc import AsyncIterator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, contextmanager
from functools import cached_property
from tempfile import TemporaryFile
from typing import BinaryIO, Literal, NamedTuple

import msgspec
from pydantic import BaseModel, Field
from starlette.datastructures import UploadFile
from starlette.formparsers import MultiPartException, MultiPartParser
from starlette.requests import ClientDisconnect, Request

from streamclust.config import Settings
from streamclust.domain.message import Message
from streamclust.domain.topic import TopicUnavailable, TopicWriter
from streamclust.errors import UserError

MOST_UNPACKED = 1 << 30  # bytes of one body, and of all the bodies that wait on disk
AT_ONCE = 4  # each sorts up to 100,000 messages in memory
EXAMPLES = 3

_POSTS = {"application/json": ".json", "application/x-ndjson": ".jsonl", "application/jsonl": ".jsonl"}
_SUFFIXES = _POSTS | {"text/csv": ".csv", "text/tab-separated-values": ".tsv"}
_FLAG = re.compile(r"--(field|encoding|date-order|timezone)\b( (?=\w+=|utf-|dmy))?")


class ReadOptions(BaseModel, extra="forbid"):
    name: str | None = Field(None, max_length=255, description="The file's name, whose ending may help.")
    field: list[str] = Field([], description="FIELD=NAME: the column or JSON path of text, id, ts and so on.")
    encoding: str | None = Field(None, max_length=64, description="Such as cp1251 or koi8-r.")
    date_order: Literal["dmy", "mdy"] | None = Field(None, description="Whether 01/02 has the day first.")
    timezone: str | None = Field(None, max_length=64, description="Of dates that name none. Default UTC.")
    dry_run: bool = Field(False, description="Read it and give the receipt, but take nothing.")


class Receipt(msgspec.Struct):
    """The posts that are now in the topic, the rows that were skipped by reason, and remarks for people.

    Attributes:
        rows: For each reason, the numbers of the first few lines or records that had it.
        undated: Posts without a time of their own.
        examples: The first few, as they were read.
        encoding: The one that was guessed, if it is no Unicode.
        left_out: The files of an archive that hold no posts.
        cut_off: It is a feed that lacks its end.
    """

    taken: int
    skipped: dict[str, int]
    notes: list[str]
    rows: dict[str, list[int]]
    undated: int
    examples: list[Message]
    encoding: str | None
    left_out: list[str]
    cut_off: bool


class _Watched:
    """The `TopicWriter` protocol. It notes what passes, on its way to another writer or to none."""

    place = ""

    def __init__(self, writer: TopicWriter | None) -> None:
        self._writer, self.undated, self.examples = writer, 0, list[Message]()

    def write(self, messages: Sequence[Message]) -> int:
        posts = [message for message in messages if not message.deleted]
        self.undated += sum([post.ts is None for post in posts])
        self.examples += posts[: EXAMPLES - len(self.examples)]
        return self._writer.write(messages) if self._writer else 0

    def close(self) -> None:
        pass


class _Body(NamedTuple):
    """A file that is sent twice counts once. Without `is_file`, each request holds new posts."""

    content: BinaryIO
    name: str
    is_file: bool


class Uploads:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._readers = ThreadPoolExecutor(AT_ONCE, "uploads")
        self._waiting = 0  # bytes

    async def take(self, request: Request, options: ReadOptions) -> Receipt:
        if not (size := int(request.headers.get("content-length", 0))):
            raise UserError("the body is empty; send posts as JSON, or a file", code="file_empty")
        if self._waiting + size > MOST_UNPACKED:
            raise TopicUnavailable("too many large uploads are under way; try again later")
        self._waiting += size
        try:
            async with _received(request, options.name) as body:
                return await asyncio.wrap_future(self._readers.submit(self._write, body, options))
        except ClientDisconnect:
            raise UserError("the body was cut short, and nothing was taken") from None
        except OSError as error:
            raise TopicUnavailable(f"cannot keep the upload in a temporary file: {error.strerror}") from None
        finally:
            self._waiting -= size

    @cached_property
    def _writer(self) -> TopicWriter:
        from streamclust.feeding import open_writer

        return open_writer(self._settings)

    def _write(self, body: _Body, options: ReadOptions) -> Receipt:
        from streamclust.feeding import send  # slow to import, and most servers only show
        from streamclust.files.message_file import open_file

        body.content.seek(0)
        # Only a file that is opened by a path gets the same ids each time. /dev/fd gives a path to a
        # file that has no name, and so cannot be left behind when the server is killed.
        source = f"/dev/fd/{body.content.fileno()}" if body.is_file else body.content
        with _naming_parameters():
            file = open_file(
                source,
                self._settings.fields,
                *(options.field, options.encoding, options.date_order, options.timezone),
                name=body.name,
                lasting_ids=True,
                max_bytes=MOST_UNPACKED,
            )
            watched = _Watched(None if options.dry_run else self._writer)
            taken = send(file, watched, lambda _: None)
        remarks = file.remarks
        return Receipt(
            taken=taken,
            skipped=remarks.skipped + Counter(erased=file.count - taken),
            notes=list(map(_with_parameters, [*remarks.columns, *remarks.notes()])),
            rows={reason: remarks.lines[reason] for reason in remarks.skipped},
            undated=watched.undated,
            examples=watched.examples,
            encoding=remarks.encoding,
            left_out=remarks.left_out,
            cut_off=remarks.is_cut_off,
        )


@asynccontextmanager
async def _received(request: Request, name: str | None) -> AsyncIterator[_Body]:
    kind = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    if kind == "multipart/form-data":
        upload = await _only_file(request)
        with upload.file as content:
            yield _Body(content, name or upload.filename or "the file", is_file=True)
        return
    with TemporaryFile() as content:
        async for part in request.stream():
            content.write(part)
        yield _Body(content, name or f"body{_SUFFIXES.get(kind, '')}", bool(name) or kind not in _POSTS)


async def _only_file(request: Request) -> UploadFile:
    try:
        form = await MultiPartParser(request.headers, request.stream(), max_files=1, max_fields=0).parse()
        [upload] = [part for part in form.values() if isinstance(part, UploadFile)]
    except (MultiPartException, ValueError):
        raise UserError("a form must hold one file and nothing else; options go in the address") from None
    return upload


@contextmanager
def _naming_parameters() -> Iterator[None]:
    try:
        yield
    except UserError as error:
        code = error.code if isinstance(error, TopicUnavailable) else error.code or "file_unreadable"
        raise type(error)(_with_parameters(str(error)), code, **error.values) from None


def _with_parameters(advice: str) -> str:
    """The readers' advice names flags of `feed`. This names the request's parameters in their place."""
    return _FLAG.sub(lambda flag: f"?{flag[1].replace('-', '_')}{'=' if flag[2] else ''}", advice)
