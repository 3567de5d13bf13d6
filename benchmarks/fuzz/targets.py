"""What is fuzzed. Each group gives its targets: a sound file, how to damage it, and what then reads it."""

import bz2
import gzip
import io
import lzma
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import msgspec
import zstandard

from benchmarks.fuzz.damage import binary, in_a_member, in_a_tar_header, in_place, markup, nested
from streamclust import History, Settings
from streamclust.domain.alert import AlertRules
from streamclust.domain.message import Message
from streamclust.engine import Engine
from streamclust.engine.facts.marks import Erasure, Erasures, author_mark
from streamclust.engine.upgrade import from_format_1
from streamclust.errors import UserError
from streamclust.files.message_file import MessageFile
from streamclust.formats.feeds import read_feed
from streamclust.lab.classes import ClassMaker
from streamclust.lab.lookup import look_up
from streamclust.lab.stems import Stems
from streamclust.lab.vectors import load_vectors
from streamclust.live.addresses import opml_addresses
from streamclust.live.feed import without_entries
from streamclust.live.links import page_links
from streamclust.live.telegram import read_page
from streamclust.text.analyzer import Analyzer
from streamclust.text.classes import ClassModel
from streamclust.text.tone_model import BUNDLED_TONE, ToneModel
from tests.engine.streams import DAY, HOUR, about, analyzer, stream, timed
from tests.files.packing import tarred, zipped
from tests.lab import made
from tests.live.services import telegram_post

TESTS = Path(__file__).parents[2] / "tests"
SAMPLES = Path(__file__).with_name("samples")
URL = "https://news.example/feed"  # only a base for links: nothing is fetched
TABLE = "id,date,text\n1,2024-03-01 12:00,Ferry runs aground\n2,2024-03-02,Паром сел на мель\n".encode()
ATOM = (SAMPLES / "feed.atom").read_bytes()
JSON_FEED = (SAMPLES / "feed.json").read_bytes()
LINKS = (SAMPLES / "links.opml").read_bytes()
ODS_SHEET = (SAMPLES / "sheet.xml").read_bytes()


class Target(NamedTuple):
    """The damaged bytes are written to `path`, which `use` is given."""

    path: Path
    sound: bytes
    damage: Callable
    use: Callable


def feeds(folder):
    def use(path):
        storable(read_feed(without_entries(path.read_bytes(), ())[0], URL).outcomes)

    def use_links(path):
        page_links(path.read_bytes(), URL)
        opml_addresses(path.read_bytes(), lambda note: None)

    rss = (TESTS / "files/exports/feed.rss").read_bytes()
    yield Target(folder / "rss", rss, markup, use)
    yield Target(folder / "rss-file.xml", rss, binary, use_file)
    yield Target(folder / "atom", ATOM, markup, use)
    yield Target(folder / "json-feed", JSON_FEED, markup, use)
    yield Target(folder / "json-feed-values", JSON_FEED, nested, use)
    yield Target(folder / "links", LINKS, markup, use_links)


def telegram(folder):
    def use(path):
        storable(read_page(path.read_bytes().decode(errors="replace")).posts.values())

    page = "".join(telegram_post(number, "Паром <b>сел</b> на&nbsp;мель<br/>снова") for number in (7, 8))
    yield Target(folder / "preview", page.encode(), markup, use)


def archives(folder):
    members = {"a/posts.csv": TABLE, "b.csv.gz": gzip.compress(TABLE, mtime=0), f"{'я' * 60}.csv": TABLE}
    tar = tarred(members, "w")
    tweets = {"data/tweets.js": (TESTS / "files/exports/x-archive-tweets.js").read_bytes()}
    yield Target(folder / "posts.zip", zipped(members), in_place, use_file)
    yield Target(folder / "cut.zip", zipped(members), binary, use_file)
    yield Target(folder / "x.zip", zipped(tweets), in_a_member(markup), use_file)
    yield Target(folder / "posts.tar", tar, in_a_tar_header, use_file)
    for suffix, packer in {"bz2": bz2, "xz": lzma, "zst": zstandard}.items():
        yield Target(folder / f"posts.tar.{suffix}", packer.compress(tar), binary, use_file)


def workbooks(folder):
    book = (TESTS / "files/exports/talkwalker.xlsx").read_bytes()
    manifest = {
        "mimetype": b"application/vnd.oasis.opendocument.spreadsheet",
        "META-INF/manifest.xml": b"<m/>",
    }
    yield Target(folder / "packing.xlsx", book, in_place, use_file)
    yield Target(folder / "sheet.xlsx", book, in_a_member(markup, "worksheets/sheet"), use_file)
    yield Target(folder / "parts.xlsx", book, in_a_member(markup, "workbook|styles|Strings"), use_file)
    yield Target(
        folder / "sheet.ods",
        zipped(manifest | {"content.xml": ODS_SHEET}),
        in_a_member(markup, "content"),
        use_file,
    )


def histories(folder):
    def use(path):
        history = History.load(path, analyzer())
        history.top(3)
        history.add(stream(9, 40))
        list(history.assignments())
        history.top(3)

    for file in sorted((TESTS / "released").glob("history-*.zip")):
        yield Target(folder / file.name, file.read_bytes(), binary, use)
        yield Target(folder / f"{file.stem}-state", file.read_bytes(), in_a_member(nested, "state"), use)
        yield Target(
            folder / f"{file.stem}-messages", file.read_bytes(), in_a_member(in_place, "messages"), use
        )


def states(folder):
    # Posts that make the stored incident grow, and that match a stored watch query.
    alerted = msgspec.msgpack.decode((TESTS / "engine/released/state-3-alerts.msgpack").read_bytes())
    rules, posts = msgspec.convert(alerted["rules"], AlertRules), about(range(8, 15), 200, 9)
    alarming = timed([*posts, Message("The ferry is late")], alerted["now"] + HOUR, 3)

    def damage(content, chance):
        hashes = msgspec.msgpack.decode(content)
        fields = hashes[chance.choice(sorted(hashes))]
        kind = chance.choice(sorted({name.partition(":")[0] for name in fields}))
        name = chance.choice([name for name in fields if name.partition(":")[0] == kind])
        fields[name] = nested(fields[name], chance)
        return msgspec.msgpack.encode(hashes)

    def use(path):
        hashes = msgspec.msgpack.decode(path.read_bytes())
        fields = hashes.get("fields") or from_format_1(
            analyzer(), hashes["messages"], hashes["stories"], 400 * DAY
        )
        engine = Engine(analyzer(), Settings(capacity=300), fields, alerts=rules)
        engine.view().top(3)
        engine.add(stream(9, 80, step=1))
        engine.add(alarming)
        engine.release_held_alerts(alerted["now"])
        engine.erase(Erasures([Erasure(author_mark(alerted["held"]["author"]))]))
        engine.publish(3)
        engine.changes()

    for file in sorted((TESTS / "engine/released").glob("state-*.msgpack")):
        saved = msgspec.msgpack.decode(file.read_bytes())
        hashes = {name: saved[name] for name in ("fields", "messages", "stories") if name in saved}
        yield Target(folder / file.stem, msgspec.msgpack.encode(hashes), damage, use)


def tones(folder):
    models = [ClassModel.load(TESTS / "lab/released/format-1.classes")]

    def use(path):
        use_analyzer(Analyzer(models, ToneModel.load(path)))

    bundled, small = ToneModel.load(BUNDLED_TONE), io.BytesIO()
    replace(bundled, keys=bundled.keys[:500], words=bundled.words[:500], pairs=bundled.pairs[:256]).save(
        small
    )
    yield Target(folder / "tone", small.getvalue(), binary, use)
    yield Target(folder / "tone-tables", small.getvalue(), in_a_member(nested), use)


def classes(folder):
    ClassMaker(Stems.of(*made.word_vectors())).model(4).save(model := io.BytesIO())
    released = (TESTS / "lab/released/format-1.classes").read_bytes()
    yield Target(folder / "classes", model.getvalue(), binary, use_classes)
    yield Target(folder / "classes-tables", model.getvalue(), in_a_member(nested), use_classes)
    yield Target(folder / "classes-1-tables", released, in_a_member(nested), use_classes)


def vectors(folder):
    def use(path):
        ClassMaker(Stems.of(*load_vectors(str(path), 1000))).model().save(path.with_name("built"))
        try:
            use_classes(path.with_name("built"))
        except UserError as error:
            raise AssertionError("a model that was built cannot be used") from error

    files = made.vector_files(folder)
    for path in files.values():
        yield Target(path, path.read_bytes(), binary, use)
    yield Target(
        folder / "packed.gz", gzip.compress(files["word2vec.bin"].read_bytes(), mtime=0), binary, use
    )
    for path in sorted(made.model_folder(folder / "model").iterdir()):
        yield Target(path, path.read_bytes(), binary, lambda path: use(path.parent))


GROUPS = {
    one.__name__: one
    for one in (feeds, telegram, archives, workbooks, histories, states, tones, classes, vectors)
}


def use_file(path):
    for batch in MessageFile(path, lasting_ids=True).batches():
        storable(batch)


def use_classes(path):
    model = ClassModel.load(path)
    use_analyzer(Analyzer([model]))
    with suppress(UserError):
        look_up(made.vocabulary(0)[0], {"model": model}, 5)


def use_analyzer(made_of_it):
    history = History(made_of_it)
    history.add(made.messages(each=3))
    history.top(1)


def storable(outcomes):
    """What a reader lets through has to come back from the topic."""
    messages = [one for one in outcomes if isinstance(one, Message)]
    msgspec.json.decode(msgspec.json.encode(messages), type=list[Message])
