"""Each message's story in the file's own order, which is not the order in which they were clustered."""

import sqlite3
import weakref
from collections.abc import Iterable, Iterator

from streamclust.message import Message, version

Assignment = tuple[Message, int | None, int | None]  # with its story and macro-cluster


class FileOrder:
    """The ids wait in a temporary database, so memory stays flat however long the file is."""

    def __init__(self) -> None:
        self._database = sqlite3.connect("")
        weakref.finalize(self, self._database.close)
        self._database.execute("CREATE TABLE rows (version TEXT, id TEXT, is_number)")
        self._database.execute("CREATE TABLE taken (version TEXT PRIMARY KEY, story, macro) WITHOUT ROWID")

    def note(self, batch: list[Message]) -> None:
        rows = [(version(one), str(one.id), isinstance(one.id, int)) for one in batch if not one.deleted]
        self._database.executemany("INSERT INTO rows VALUES (?, ?, ?)", rows)

    def joined(
        self, assignments: Iterable[Assignment]
    ) -> Iterator[tuple[str, str | int, int | None, int | None]]:
        """Each message noted: its version, id, story and macro-cluster. A repeat gets those of its first."""
        rows = ((version(message), story, macro) for message, story, macro in assignments)
        self._database.executemany("INSERT OR IGNORE INTO taken VALUES (?, ?, ?)", rows)
        query = "SELECT rows.*, story, macro FROM rows LEFT JOIN taken USING (version) ORDER BY rows.rowid"
        for key, id, is_number, story, macro in self._database.execute(query):
            yield key, int(id) if is_number else id, story, macro
