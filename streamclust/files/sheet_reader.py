"""Opens a workbook in a child process, whose memory is capped.

The library makes room for every cell up to a sheet's last one, and ends the process if it cannot. So a tiny
file with one cell in a far corner would take gigabytes, or take the server with it.
"""

import io
import pickle
import shutil
import subprocess
import sys
import textwrap
from collections.abc import Iterator
from itertools import islice
from typing import Any, BinaryIO

from streamclust.errors import UserError
from streamclust.system.children import python_command, send

_LEAST_MEMORY = 500 << 20  # bytes, which hold 15 million cells
_MEMORY_PER_BYTE = 16  # of the unpacked workbook
_CELLS_AT_ONCE = 50_000

# A sheet's number, its name unless it is the only one, and some of its rows.
Piece = tuple[int, str | None, list[list[Any]]]


def read_sheets(file: BinaryIO, unpacked_size: int) -> Iterator[Piece]:
    """The rows of the visible sheets, in order."""
    line = python_command(__name__, _LEAST_MEMORY + _MEMORY_PER_BYTE * unpacked_size)
    pipes: Any = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    child: Any = subprocess.Popen(line, **pipes)
    with child:
        try:
            file.seek(0)
            shutil.copyfileobj(file, child.stdin)
            child.stdin.close()
            while isinstance(answer := pickle.load(child.stdout), tuple):
                yield answer
        except (EOFError, BrokenPipeError, pickle.UnpicklingError):
            answer = "it is damaged, or a sheet has a stray cell far from its table; save the table as CSV"
        finally:
            child.kill()
    if answer:
        raise UserError(f"not a workbook that can be read ({answer})", code="file_format")


def _pieces(file: BinaryIO) -> Iterator[Piece]:
    from python_calamine import CalamineWorkbook, SheetVisibleEnum

    workbook = CalamineWorkbook.from_filelike(file)
    for number, about in enumerate(workbook.sheets_metadata):
        if about.visible == SheetVisibleEnum.Visible:
            name = about.name if len(workbook.sheet_names) > 1 else None
            sheet = workbook.get_sheet_by_name(about.name, load_merged_cells=False)
            rows = sheet.iter_rows() if sheet.start else iter(())
            while some := list(islice(rows, _CELLS_AT_ONCE // (sheet.width + 1) + 1)):
                yield number, name, some


def _serve(memory: int) -> None:
    """Writes each piece, and then what went wrong or None."""
    from python_calamine import CalamineError

    if sys.platform == "linux":  # no other system holds a process to this limit
        import resource

        if (hard := resource.getrlimit(resource.RLIMIT_AS)[1]) == resource.RLIM_INFINITY or memory < hard:
            resource.setrlimit(resource.RLIMIT_AS, (memory, hard))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    answers, problem = sys.stdout.buffer, None
    try:
        for piece in _pieces(io.BytesIO(sys.stdin.buffer.read())):
            send(piece, answers)
    except CalamineError as error:
        problem = textwrap.shorten(str(error), 200) or "it is damaged"
    send(problem, answers)


if __name__ == "__main__":
    _serve(int(sys.argv[1]))
