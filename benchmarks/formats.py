"""What each input and output format costs, for a small file and for one ten times the usual size.

    python benchmarks/formats.py [--small 100] [--large 1000000] [--only NAME ...]

Each case runs in a process of its own. Its figures are CPU time, with the imports that the format needs, and
the peak memory of that process. The texts are those of the demo's sample, in Russian and English.
"""

import argparse
import csv
import gzip
import json
import resource
import tempfile
import time
import zipfile
from concurrent.futures import ProcessPoolExecutor
from datetime import UTC, datetime
from functools import partial
from importlib.resources import files
from multiprocessing import get_context
from pathlib import Path

import msgspec
import zstandard

from streamclust import export
from streamclust.domain.message import Message
from streamclust.domain.story import FrontPage, Story
from streamclust.files.message_file import read_messages

START = 1_700_000_000


def records(count, order=lambda numbers: numbers):
    sample = (files("streamclust") / "service/demo/sample.jsonl").read_text(encoding="utf-8")
    texts = [json.loads(line)["text"] for line in sample.splitlines()]
    for n in order(range(count)):
        yield {"id": str(n), "ts": START + n, "author": f"user{n % 5000}", "text": texts[n % len(texts)]}


def date(record, form):
    return datetime.fromtimestamp(record["ts"], UTC).strftime(form)


def tweet(record):
    return {
        "id_str": record["id"],
        "full_text": record["text"],
        "created_at": date(record, "%a %b %d %H:%M:%S +0000 %Y"),
        "user": {"screen_name": record["author"], "description": "About me. " * 20},
    }


def telegram(record):
    known = {"id": int(record["id"]), "date_unixtime": str(record["ts"]), "from": record["author"]}
    return known | {"type": "message", "date": date(record, "%FT%T"), "text": [record["text"]]}


def json_lines(path, count, shape=dict, order=list, opener=open):
    with opener(path, "wb") as out:
        export.write_lines(out, map(shape, records(count, order)))


def json_array(path, count, shape=dict, around=(b"[", b"]")):
    with path.open("wb") as out:
        out.write(around[0])
        for n, record in enumerate(records(count)):
            out.write((b",\n" if n else b"\n") + msgspec.json.encode(shape(record)))
        out.write(around[1])


def table(path, count, delimiter=",", encoding="utf-8", form="%FT%T"):
    with path.open("w", encoding=encoding, errors="replace", newline="") as out:
        writer = csv.writer(out, delimiter=delimiter)
        writer.writerow(["id", "date", "author", "text"])
        writer.writerows([r["id"], date(r, form), r["author"], r["text"]] for r in records(count))


def parquet(path, count):
    import pyarrow.parquet

    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(list(records(count))), path)


def zipped(path, count):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        json_lines("posts.jsonl", count, opener=lambda name, _: archive.open(name, "w"))


def other_names(record):
    return {"said": record["text"], "postedOn": date(record, "%FT%TZ"), "by": {"nick": record["author"]}}


def text(path, count):
    with path.open("w", encoding="utf-8") as out:
        out.writelines(" ".join(record["text"].split()) + "\n" for record in records(count))


def save_messages(path, count, format="xlsx"):
    rows = (export.MessageRow(Message(**record), 1, 1, "A headline") for record in records(count))
    with path.open("wb") as out:
        export.write_messages(
            out, format, FrontPage(subscription="*", updated=0, matched=0, stories=[]), rows
        )


def save_stories(path, count, format):
    counts = {"size": 9, "texts": 9, "authors": 9, "macro": 0, "score": 1.0, "activity": [1] * 24}
    stories = [
        Story(
            **counts,
            **dict.fromkeys(("headline", "macro_headline"), record["text"]),
            **dict.fromkeys(("first_seen", "last_seen"), record["ts"]),
            id=n,
            keywords=record["text"].split()[:5],
            first_message=Message(**record),
        )
        for n, record in enumerate(records(count))
    ]
    with path.open("wb") as out:
        export.write_stories(out, format, FrontPage(subscription="*", updated=0, matched=0, stories=stories))


def extra_keys(record):
    return record | {"lang": "ru", "likes": 3}


def iso_dates(record):
    return record | {"ts": date(record, "%FT%TZ")}


INPUTS = {
    "clean.jsonl": json_lines,
    "extra-keys.jsonl": partial(json_lines, shape=extra_keys),
    "iso-dates.jsonl": partial(json_lines, shape=iso_dates),
    "newest-first.jsonl": partial(json_lines, order=reversed),
    "packed.jsonl.gz": partial(json_lines, opener=gzip.open),
    "packed.jsonl.zst": partial(json_lines, opener=zstandard.open),
    "packed.zip": zipped,
    "other-names.jsonl": partial(json_lines, shape=other_names),
    "tweets.jsonl": partial(json_lines, shape=tweet),
    "array.json": json_array,
    "telegram.json": partial(json_array, shape=telegram, around=(b'{\n"id": 1, "messages": [', b"]}")),
    "plain.csv": table,
    "excel-1251.csv": partial(table, delimiter=";", encoding="cp1251", form="%d.%m.%Y %T"),
    "utf-16.tsv": partial(table, delimiter="\t", encoding="utf-16"),
    "book.xlsx": save_messages,
    "typed.parquet": parquet,
    "lines.txt": text,
}


def read(path, count):
    found = sum(map(len, read_messages(path)))
    if found != count:
        raise SystemExit(f"{path.name} gave {found} messages of {count}")


def measured(work, *arguments):
    start = time.process_time()
    work(*arguments)
    return time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def apart(work, *arguments):
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(measured, work, *arguments).result()


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--small", type=int, default=100)
    parser.add_argument(
        "--large", type=int, default=1_000_000, help="messages; stories are a hundredth of it"
    )
    parser.add_argument("--only", nargs="+", default=[""], help="parts of the cases' names")
    arguments = parser.parse_args()
    cases = [(f"read {name}", name, make, read, arguments.large) for name, make in INPUTS.items()]
    for what, save, share in (("messages", save_messages, 1), ("stories", save_stories, 100)):
        for format in export.MEDIA_TYPES:
            large = arguments.large // share
            cases.append((f"write {what}.{format}", "out", None, partial(save, format=format), large))
    print(f"{'':26}{'small, ms':>10}{'large, rows':>13}{'s':>8}{'µs a row':>10}{'peak MB':>9}")
    for title, name, make, work, large in cases:
        if any(part in title for part in arguments.only):
            figures = []
            for count in (arguments.small, large):
                with tempfile.TemporaryDirectory() as folder:
                    if make:
                        apart(make, Path(folder, name), count)
                    figures.append(apart(work, Path(folder, name), count))
            (small, _), (seconds, peak) = figures
            row = f"{small * 1e3:10.0f}{large:13,}{seconds:8.2f}{seconds / large * 1e6:10.1f}{peak:9.0f}"
            print(f"{title:26}{row}", flush=True)


if __name__ == "__main__":
    main()
