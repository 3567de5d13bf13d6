"""The workbench's results as a table or as JSON."""

from collections.abc import Iterable, Mapping
from typing import Any


def print_indented_json(document: object) -> None:
    import msgspec

    print(msgspec.json.format(msgspec.json.encode(document)).decode())


def print_rows(rows: Iterable[Mapping[str, Any]], title: str = "") -> None:
    """A column for each key. Numbers are never cut, however narrow the terminal is."""
    from rich.console import Console
    from rich.table import Column
    from rich.text import Text

    from streamclust.cli.tables import number, plain, table

    rows = list(rows)
    if not rows:
        print("Nothing found.")
        return
    columns = [
        Column(name, overflow="fold") if isinstance(value, str | list) else number(name)
        for name, value in rows[0].items()
    ]
    grid = table(*columns)
    grid.collapse_padding = True
    for row in rows:
        grid.add_row(*(Text("\n").join(map(plain, _lines(value))) for value in row.values()))
    console = Console()
    narrowest = sum(max(len(str(column.header)), 7) + 2 if column.no_wrap else 16 for column in columns)
    console.width = max(console.width, narrowest) if console.is_terminal else max(narrowest, 160)
    if title:  # not the table's own, which would wrap at a narrow table's width
        console.print(plain(title, "bold"))
    console.print(grid)


def _lines(value: object) -> list[str]:
    match value:
        case list():
            return value
        case float():
            return [f"{value:.3f}"]
        case None:
            return ["-"]
    return [str(value)]
