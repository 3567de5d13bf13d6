"""Feed damaged vector and class model files to what reads them, under a memory cap.

    python -m tests.lab.fuzz [--cases 300] [--seed 0]

A file must be refused with a one-line `UserError`, or give a model that the engine can use. Anything else,
a warning, or a case that never ends, stops the run and names the case.
"""

import argparse
import contextlib
import faulthandler
import gzip
import io
import random
import resource
import struct
import tempfile
import warnings
import zipfile
from collections import Counter
from pathlib import Path

from streamclust.errors import UserError
from streamclust.history import History
from streamclust.lab.classes import Grouping
from streamclust.lab.lookup import look_up
from streamclust.lab.stems import Stems
from streamclust.lab.vectors import load_vectors
from streamclust.text.analyzer import Analyzer
from streamclust.text.classes import ClassModel
from tests.lab import made

HEADROOM = 400 << 20  # bytes of address space, over what a sound file needs
STUCK = 60  # seconds
PIECES = [b"\0", b"\n", b" ", b"-", b"nan", b"1e39", b"9" * 11, b"\xff\xfe", b"[" * 2000, b"\xe2\x80\xa8"]
NUMBERS = [0, 1, -1, 2**15, 2**29, 2**31 - 1, -(2**31), 0x7F800000, 0x7F7FFFFF]


def damaged(content, chance):
    data = bytearray(content)
    for _ in range(chance.choice([1, 1, 2, 6])):
        # Sizes and counts stand at the two ends of a file.
        at = max(
            chance.choice(
                [chance.randint(0, 120), len(data) - chance.randint(0, 500), chance.randint(0, len(data))]
            ),
            0,
        )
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


def with_a_damaged_member(content, chance):
    """The checksums are right, so the damage gets past the zip layer."""
    result = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as source, zipfile.ZipFile(result, "w") as target:
        victim = chance.choice(source.namelist())
        for name in source.namelist():
            target.writestr(name, damaged(source.read(name), chance) if name == victim else source.read(name))
    return result.getvalue()


def use_vectors(path):
    Grouping(Stems.of(*load_vectors(str(path), 1000))).model().save(path.with_name("built"))
    try:
        use_model(path.with_name("built"))
    except UserError as error:
        raise AssertionError("a model that was built cannot be used") from error


def use_model(path):
    model = ClassModel.load(path)
    history = History(Analyzer([model]))
    history.add(made.messages(each=3))
    history.top(1)
    with contextlib.suppress(UserError):
        look_up(made.vocabulary(0)[0], {"model": model}, 5)


def targets(folder):
    """Name, what to damage and how, and what then reads it."""
    files, model = made.vector_files(folder), made.model_folder(folder / "model")
    for name, path in files.items():
        yield name, path, damaged, use_vectors
    (folder / "packed.gz").write_bytes(gzip.compress(files["word2vec.bin"].read_bytes()))
    yield "gzip", folder / "packed.gz", damaged, use_vectors
    for path in sorted(model.iterdir()):
        yield path.name, path, damaged, lambda path: use_vectors(path.parent)
    Grouping(Stems.of(*made.word_vectors())).model(4).save(folder / "classes")
    yield "class model", folder / "classes", damaged, use_model
    yield "class model's tables", folder / "classes", with_a_damaged_member, use_model


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=300, help="for each kind of file")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        kinds = list(targets(Path(folder)))
        for _, path, _, use in kinds:
            use(path)
        cap = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize() + HEADROOM
        resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
        warnings.simplefilter("error")
        for name, path, damage, use in kinds:
            sound, outcomes = path.read_bytes(), Counter()
            for case in range(options.seed, options.seed + options.cases):
                path.write_bytes(damage(sound, random.Random(case)))
                faulthandler.dump_traceback_later(STUCK, exit=True)
                outcomes[outcome(use, path, f"{name}, case {case}")] += 1
            path.write_bytes(sound)
            print(f"{name}: {outcomes['read']} read, {outcomes['refused']} refused", flush=True)


def outcome(use, path, case):
    try:
        use(path)
    except UserError as error:
        assert "\n" not in str(error) and not isinstance(error.__context__, MemoryError), (case, error)
        return "refused"
    except BaseException as error:
        error.add_note(case)
        raise
    return "read"


if __name__ == "__main__":
    main()
