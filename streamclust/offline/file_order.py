"""Each message's story in the file's own order, which is not the order in which they were clustered."""

import sqlite3
import weakref
from collections.abc import Iterable, Iterator

from streamclust.message import Message

Assignment = tuple[Message, int | None, int | None]  # with its story and macro-cluster


class FileOrder:
    """The ids wait in a temporary database, so memory stays flat however long the file is."""

    def __init__(self) -> None:
        self._database = sqlite3.connect("")
        weakref.finalize(self, self._database.close)
        self._database.execute("CREATE TABLE ids (id TEXT, is_number)")
        self._database.execute("CREATE TABLE places (id TEXT PRIMARY KEY, story, macro) WITHOUT ROWID")

    def note(self, batch: list[Message]) -> None:
        ids = [(str(message.id), isinstance(message.id, int)) for message in batch]
        self._database.executemany("INSERT INTO ids VALUES (?, ?)", ids)

    def joined(self, places: Iterable[Assignment]) -> Iterator[tuple[str | int, int | None, int | None]]:
        """Each id noted, with its story and macro-cluster. A repeated one gets those of its first message."""
        rows = ((str(message.id), story, macro) for message, story, macro in places)
        self._database.executemany("INSERT OR IGNORE INTO places VALUES (?, ?, ?)", rows)
        query = "SELECT id, is_number, story, macro FROM ids LEFT JOIN places USING (id) ORDER BY ids.rowid"
        for id, is_number, story, macro in self._database.execute(query):
            yield int(id) if is_number else id, story, macro
