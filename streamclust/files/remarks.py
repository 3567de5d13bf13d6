"""What was odd about a file, by kind, with line numbers."""

from collections import Counter, defaultdict

from streamclust.domain.amount import amount
from streamclust.errors import UserError
from streamclust.formats.rejected import REASONS

_PLACES_SHOWN = 5


class NoPosts(UserError):
    """The file is not damaged, but holds no posts. In an archive, such a file is left out."""

    def __init__(self, text: str, code: str = "file_format", **values: object) -> None:
        super().__init__(text, code, **values)


class Remarks:
    """What to tell the user about a file. A reader keeps `line` up to date, and each remark refers to it."""

    def __init__(self) -> None:
        self.line, self.unit = 0, "line"
        self.member: str | None = None  # of an archive
        self.sheet: str | None = None
        self.skipped: Counter[str] = Counter()
        self.undated = 0
        self.cut = 0
        self.encoding: str | None = None  # if it had to be guessed
        self.left_out: list[str] = []  # members of an archive
        self.is_cut_off = False
        self.general: list[str] = []  # about the file as a whole
        self.columns: list[str] = []  # a line for each way in which columns were used
        self.lines: defaultdict[str, list[int]] = defaultdict(list)  # the first few of each kind
        self._places: defaultdict[str, list[str]] = defaultdict(list)

    @property
    def place(self) -> str:
        sheet = f" of sheet {self.sheet!r}" if self.sheet else ""
        return f"{self.unit} {self.line}{sheet}" + (f" of {self.member!r}" if self.member else "")

    def name_columns(self, line: str) -> None:
        if line not in self.columns:
            self.columns.append(line)

    def skip(self, reason: str) -> None:
        self.skipped[reason] += 1
        self._mark(reason)

    def bad_date(self) -> None:
        self.undated += 1
        self._mark("date")

    def cut_extra(self) -> None:
        self.cut += 1
        self._mark("cut")

    def notes(self) -> list[str]:
        notes = [
            f"skipped {amount(count, 'row')}: {REASONS[reason]} ({self._where(reason)})"
            for reason, count in self.skipped.most_common()
        ]
        if self.undated:
            notes.append(
                f"kept {amount(self.undated, 'row')} without a time: unreadable date ({self._where('date')})"
            )
        if self.cut:
            rows = amount(self.cut, "row")
            notes.append(f"cut the other columns of {rows}: too long or too many ({self._where('cut')})")
        return notes + list(dict.fromkeys(self.general))

    def _mark(self, kind: str) -> None:
        places = self._places[kind]
        if len(places) <= _PLACES_SHOWN and self.place not in places:
            places.append(self.place)
            self.lines[kind].append(self.line)

    def _where(self, kind: str) -> str:
        places = self._places[kind]
        return ", ".join(places[:_PLACES_SHOWN]) + (", …" if len(places) > _PLACES_SHOWN else "")
