"""What `brief` and `share` count: subscriptions by their names, or files."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NamedTuple

from typer import Option

from streamclust.cli import reading
from streamclust.config import Settings
from streamclust.domain.category import AUTO, Categories
from streamclust.errors import UserError

if TYPE_CHECKING:
    from streamclust.offline.file_answers import Stream

Queries = Annotated[
    list[str] | None,
    Option("--query", metavar="Q", help="In files: the posts of one name. Repeat it for each competitor."),
]

_ENDINGS = (".csv", ".json", ".jsonl", ".xlsx", ".parquet")


class Subjects(NamedTuple):
    """The names of a command line, with its options for reading files."""

    names: list[str]
    queries: list[str] | None
    field: list[str] | None
    encoding: str | None
    date_order: reading.DateOrder
    timezone: str | None

    def files(self) -> list[Path]:
        """Empty if the names are those of subscriptions."""
        files, others = ([name for name in self.names if _is_file(name) == kind] for kind in (True, False))
        if files and others:
            raise UserError(f"{files[0]} is a file, and {others[0]} is not; give one kind")
        if others and (self.queries or self.field or self.encoding or self.date_order):
            raise UserError(f"there is no file {others[0]}; --query, --field and the like are for files")
        return list(map(Path, dict.fromkeys(files)))

    def counted_names(self) -> list[str]:
        """For files: the queries or, if there are none, a name for each file."""
        if self.queries:
            return list(dict.fromkeys(self.queries))
        stems = [path.stem for path in self.files()]
        return stems if len(set(stems)) == len(stems) else list(map(str, self.files()))

    def streams(self, settings: Settings) -> list["Stream"]:
        """With queries, all the files are read as one stream."""
        names, options = self.counted_names(), (self.field, self.encoding, self.date_order, self.timezone)
        if self.queries:
            opened = reading.open_files(self.files(), settings, *options)
            return [(reading.read_file(opened), {query: query for query in names})]
        return [
            (reading.read_file(reading.open_file(path, settings, *options)), {name: "*"})
            for name, path in zip(names, self.files(), strict=True)
        ]


def categories_in(source: str | None) -> Categories | str:
    """Those of the file that --categories names, or `AUTO`."""
    from streamclust.files.category_file import read_categories

    if not source:
        return ()
    return AUTO if source == AUTO else read_categories(Path(source))


def _is_file(name: str) -> bool:
    """A name with a usual ending is a file even if there is none, so that a typing mistake is reported.

    A file whose name has no dot does not hide the subscription of that name.
    """
    if name == "-" or name.lower().endswith(_ENDINGS):
        return True
    return ("." in name or "/" in name) and Path(name).exists()
