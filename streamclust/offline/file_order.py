"""Each message's story in the file's own order, which is not the order in which they were clustered."""

import sqlite3
import weakref
from collections.abc import Iterable, Iterator
from itertools import repeat
from typing import Any

from streamclust.domain.message import Message, Tone, version
from streamclust.export import MessageRow
from streamclust.files.message_file import MessageFile, MessageFiles
from streamclust.formats.messages import encodable


class FileOrder:
    """The ids wait in a temporary database, so memory stays flat however long the file is."""

    def __init__(self, opened: MessageFile | MessageFiles) -> None:
        self._opened = opened
        self._database = sqlite3.connect("")
        weakref.finalize(self, self._database.close)
        self._database.execute("CREATE TABLE rows (version TEXT, id TEXT, is_number, file, row)")
        self._database.execute(
            "CREATE TABLE taken (version TEXT PRIMARY KEY, story, macro, tone, category) WITHOUT ROWID"
        )

    def note(self, batch: list[Message]) -> None:
        """Note the ids of the batch that was just read.

        With several files, note each one's file and row too.
        """
        file = self._opened.current if isinstance(self._opened, MessageFiles) else None
        name, numbers = (encodable(file.name), file.row_numbers()) if file else (None, repeat(None))
        rows = [
            (version(one), str(one.id), isinstance(one.id, int), name, number)
            for one, number in zip(batch, numbers, strict=False)
            if not one.deleted
        ]
        self._database.executemany("INSERT INTO rows VALUES (?, ?, ?, ?, ?)", rows)

    def joined(
        self, taken: Iterable[MessageRow]
    ) -> Iterator[tuple[str, dict[str, Any], int | None, int | None, Tone | None, str | None]]:
        """Yield each noted message's version, place, story, macro-cluster, tone and category, in file order.

        A duplicate gets the values of the message that it repeats.
        """
        rows = ((version(row.message), row.story, row.macro, row.tone, row.category) for row in taken)
        self._database.executemany("INSERT OR IGNORE INTO taken VALUES (?, ?, ?, ?, ?)", rows)
        query = (
            "SELECT rows.*, story, macro, tone, category FROM rows LEFT JOIN taken USING (version) "
            "ORDER BY rows.rowid"
        )
        for key, id, is_number, file, row, story, macro, tone, category in self._database.execute(query):
            place = {"file": file, "row": row} if file else {}
            yield key, place | {"id": int(id) if is_number else id}, story, macro, tone, category
