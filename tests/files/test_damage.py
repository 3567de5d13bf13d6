"""Archives and workbooks that are damaged or odd: one of each kind that the fuzzer has found."""

import io
import sys
import tarfile

import pytest
import xlsxwriter

from streamclust.errors import UserError
from tests.files.packing import zipped

TABLE = b"id,text\n1,Ferry runs aground\n"


def entry(name, content=b"", size=None, kind=tarfile.REGTYPE):
    header = tarfile.TarInfo(name)
    header.size, header.type = len(content) if size is None else size, kind
    return header.tobuf(tarfile.GNU_FORMAT) + content + bytes(-len(content) % 512)


@pytest.mark.parametrize("end", [0, 1024], ids=["no end", "an end without padding, as Go writes it"])
def test_a_tar_that_is_not_padded_to_whole_records_is_read(read, end):
    assert len(read(b"".join(entry(f"{n}.csv", TABLE) for n in range(25)) + bytes(end))[0]) == 25


@pytest.mark.parametrize(
    ("rest", "reason"),
    [
        (entry("photo.jpg", size=2**80), "cut off"),
        (entry("name", size=2**30, kind=tarfile.GNUTYPE_LONGNAME), "header of the archive is damaged"),
        (entry("name", b"a.csv", kind=tarfile.GNUTYPE_LONGNAME) * 2000, "header of the archive is damaged"),
    ],
    ids=["a file without end", "a name without end", "names of names"],
)
def test_a_tar_whose_headers_claim_too_much_is_refused(read, rest, reason):
    with pytest.raises(UserError, match=reason):
        read(entry("a.csv", TABLE) + rest)


def test_a_refusal_does_not_recite_the_file(read):
    content = bytearray(zipped({"a.csv": TABLE, "b.bin": bytes(range(256)) * 2}))
    content[27] = 1  # the length of the first name
    with pytest.raises(UserError, match=r"^cannot read \S+: .{10,200}$"):
        read(bytes(content))


def with_a_stray_cell(place):
    with xlsxwriter.Workbook(out := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        sheet.write_column("A1", ["text", "Ferry runs aground"])
        sheet.write(place, "x")
    return out.getvalue()


@pytest.mark.skipif(sys.platform != "linux", reason="the memory cap needs Linux")
def test_a_stray_cell_does_not_take_gigabytes(read):
    assert read(with_a_stray_cell("Z5000"))[0][0].text == "Ferry runs aground"
    with pytest.raises(UserError, match="stray cell"):
        read(with_a_stray_cell("CV999999"))
