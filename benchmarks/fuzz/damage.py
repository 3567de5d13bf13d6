"""Ways to damage bytes. Each takes them and a `random.Random`, and most reach past a layer of packing."""

import io
import re
import struct
import zipfile
from contextlib import suppress

import zstandard
from msgspec import json, msgpack

PIECES = [b"\0", b"\n", b" ", b"-", b"nan", b"1e39", b"9" * 11, b"\xff\xfe", b"[" * 2000, b"\xe2\x80\xa8"]
MARKUP = [
    *(b"<", b">", b'"', b"&", b"</", b"<!--", b"<![CDATA[", b"<?", b"<a ", b"<div>", b"<script>", b'class="'),
    *(b"&#xD800;", b"&#99999999999;", b"&#0;", b"\\ud800", b"http://[", b"null", b"{}", b"[]", b"\xc2\xb2"),
]
NUMBERS = [0, 1, -1, 2**15, 2**29, 2**31 - 1, -(2**31), 0x7F800000, 0x7F7FFFFF]
VALUES = [*NUMBERS, 2**40, 2**63 - 1, 2**64 - 1, 1e300, -1e300, float("nan"), None, "", "x", b"", [], [0], {}]
LONG_RUN = 100_000  # bytes: enough to show a cost that grows with their square

_NUMBER = re.compile(rb"(?<=[\"=>:])[A-Z]{0,3}\d+")
_TOKEN = re.compile(rb'<[^<>]{1,200}>|"[^"<>]{0,99}"|[^<>"]{1,40}')


def binary(content, chance):
    data = bytearray(content)
    for _ in range(chance.choice([1, 1, 2, 6])):
        # Sizes and counts stand at the two ends of a file.
        places = [chance.randint(0, 120), len(data) - chance.randint(0, 500), chance.randint(0, len(data))]
        at = max(chance.choice(places), 0)
        match chance.randrange(6):
            case 0:
                del data[at:]
            case 1:
                del data[at : at + chance.randint(1, 40)]
            case 2:
                data[at : at + 1] = chance.randbytes(1)
            case 3:
                data[at:at] = chance.choice(PIECES)
            case 4:
                data[at & ~3 : (at & ~3) + 4] = struct.pack("<i", chance.choice(NUMBERS))
            case 5:
                data[at:at] = data[at : at + 64] * chance.randint(1, 200)
    return bytes(data)


def in_place(content, chance):
    """The length stays, so that tables and offsets still line up."""
    data = bytearray(content)
    for _ in range(chance.choice([1, 1, 3]) if data else 0):
        at = chance.randrange(len(data))
        new = chance.choice([chance.randbytes(1), struct.pack("<i", chance.choice(NUMBERS))])
        data[at : at + len(new)] = new
    return bytes(data[: len(content)])


def markup(content, chance):
    """For XML, HTML and JSON: whole tags, strings and numbers are changed."""
    for _ in range(chance.choice([1, 1, 2, 4])):
        kind = chance.randrange(12)
        if not (found := list((_NUMBER if kind < 3 else _TOKEN).finditer(content, 0, 20_000))):
            return binary(content, chance)
        old = chance.choice(found)
        if kind < 3:
            new = chance.choice(
                [b"%d" % chance.choice(NUMBERS), b"9" * 5000, b"1e999", b"XFD1048576", b"CV999999"]
            )
        elif kind < 11:
            piece = chance.choice(MARKUP + PIECES)
            new = chance.choice([b"", piece, piece + old[0], chance.choice(found)[0], binary(old[0], chance)])
        else:
            piece = chance.choice([old[0], old[0][: chance.randint(1, 12)], chance.choice(MARKUP)])
            new = piece * (LONG_RUN // len(piece))
        content = content[: old.start()] + new + content[old.end() :]
    return content


def nested(value, chance):
    """One value deep inside, through any layers of MessagePack, JSON and Zstandard."""
    if isinstance(value, bytes):
        if value.startswith(zstandard.FRAME_HEADER) and chance.random() < 0.8:
            return zstandard.compress(nested(zstandard.decompress(value), chance))
        for codec in (json, msgpack) if chance.random() < 0.9 else ():
            with suppress(ValueError, TypeError):
                return codec.encode(nested(codec.decode(value), chance))
        return chance.choice([in_place, in_place, binary])(value, chance)
    if isinstance(value, dict | list) and value and chance.random() < 0.95:
        key, value = (
            chance.choice(list(value if isinstance(value, dict) else range(len(value)))),
            value.copy(),
        )
        if chance.random() < 0.05:
            del value[key]
        else:
            value[key] = nested(value[key], chance)
        return value
    if isinstance(value, int) and chance.random() < 0.4:
        return min(max(value + chance.choice([-300, -1, 1, 300]), -(2**63)), 2**63)
    return chance.choice(VALUES)


def in_a_member(damage, names=""):
    """Of a zip. The checksums are right, so the damage gets past that layer."""

    def damaged(content, chance):
        result = io.BytesIO()
        with zipfile.ZipFile(io.BytesIO(content)) as source, zipfile.ZipFile(result, "w") as target:
            victim = chance.choice([name for name in source.namelist() if re.search(names, name)])
            for name in source.namelist():
                target.writestr(
                    name, damage(source.read(name), chance) if name == victim else source.read(name)
                )
        return result.getvalue()

    return damaged


def in_a_tar_header(content, chance):
    """With its checksum put right."""
    at = chance.choice([found.start() - 257 for found in re.finditer(b"ustar", content)])
    header = bytearray(content[at : at + 512])
    if chance.random() < 0.5:
        header[156] = chance.choice(b"0125LKSxg")
    if chance.random() < 0.5:
        header[124:136] = chance.choice([b"77777777777\0", b"\xff" * 10 + b"\xfe\0", b"\x80" + b"\x7f" * 11])
    header = bytearray(in_place(header, chance))
    header[148:156] = b" " * 8
    header[148:156] = b"%06o\0 " % sum(header)
    blocks = (header + content[at + 512 : at + 1024]) * chance.choice([1] * 9 + [2000])
    return content[:at] + blocks + content[at + 1024 :]
