import bz2
import csv
import gzip
import io
import json
import lzma
import random
import re
from datetime import UTC, datetime
from pathlib import Path

import pyarrow.parquet
import pytest
import xlsxwriter
import zstandard
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from streamclust.domain.message import Message, content_id
from streamclust.errors import UserError
from streamclust.files import documents, spool, workbooks
from streamclust.files.message_file import MessageFile
from streamclust.files.remarks import Remarks
from streamclust.formats.messages import stamp_if_readable
from tests.files.packing import tarred, zipped
from tests.files.posts import CHAT, FULL, ISO, NOTED, POSTS, activity, tweet

TEXTS = [
    "Барсукбанк снизил ставки по ипотеке, пишет «Вестник»",
    '"Барсукбанк" открыл офис в Казани; очередь с утра',
    "Клиенты жалуются на сбой\nв приложении",
    "Barsukbank's app is down again",
]
CLEAN = [Message(text, f"m{n}", 1436450700.0 + n * 172_800, "Пётр") for n, text in enumerate(TEXTS)]
RECORDS = [{"id": m.id, "ts": m.ts, "author": m.author, "text": m.text} for m in CLEAN]
LINES = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in RECORDS)
RUSSIAN = ["ID", "Дата", "Автор", "ТЕКСТ"]


def rows(date=lambda moment: moment.isoformat()):
    return [
        [m.id, date(datetime.fromtimestamp(m.ts, UTC).replace(tzinfo=None)), m.author, m.text] for m in CLEAN
    ]


def table(body=None, header=("id", "date", "author", "text"), **dialect):
    out = io.StringIO()
    csv.writer(out, **dialect).writerows([header, *(body or rows())])
    return out.getvalue()


def workbook(**sheets):
    out = io.BytesIO()
    with xlsxwriter.Workbook(out, {"default_date_format": "dd.mm.yyyy hh:mm"}) as book:
        for name, lines in sheets.items():
            sheet = book.add_worksheet(name)
            for number, cells in enumerate(lines):
                sheet.write_row(number, 0, cells)
    return out.getvalue()


def parquet(**columns):
    out = io.BytesIO()
    pyarrow.parquet.write_table(pyarrow.table(columns), out)
    return out.getvalue()


SAME = {
    "lines.jsonl": LINES,
    "bom.jsonl": LINES.encode("utf-8-sig"),
    "powershell.jsonl": LINES.replace("\n", "\r\n").encode("utf-16"),
    "windows.jsonl": LINES.encode("cp1251"),
    "packed.jsonl.gz": gzip.compress(LINES.encode()),
    "packed.jsonl.zst": zstandard.compress(LINES.encode()[:99]) + zstandard.compress(LINES.encode()[99:]),
    "packed.csv.bz2": bz2.compress(table().encode()),
    "packed.csv.xz": lzma.compress(table().encode()),
    "one.zip": zipped({"README.txt": "About", "__MACOSX/._a.csv": "\0", "a.png": "x", "d/a.csv": table()}),
    "two.zip": zipped({"a.xlsx": workbook(A=[RUSSIAN, *rows()[:2]]), "b.csv": table(rows()[2:])}),
    "one.tar.gz": tarred({"./d/a.jsonl.bz2": bz2.compress(LINES.encode())}),
    "typed.parquet": parquet(
        id=[m.id for m in CLEAN],
        date=pyarrow.array([int(m.ts) * 10**9 + 1 for m in CLEAN], pyarrow.timestamp("ns", "Europe/Moscow")),
        user=[{"name": m.author} for m in CLEAN],
        text=TEXTS,
    ),
    "own-key.json": json.dumps({"tool": "A", "complaints": RECORDS}),
    "script.js": f"var posts = {json.dumps(RECORDS)};\n",
    "events.sse": "".join(f"data: {line}\n\n" for line in LINES.splitlines()),
    "pandas.json": json.dumps({key: dict(enumerate(r[key] for r in RECORDS)) for key in RECORDS[0]}),
    "by-key.json": json.dumps({f"-N{record['id']}": record for record in RECORDS}),
    "by-index.json": json.dumps(dict(enumerate(RECORDS)), indent=1),
    "split.json": json.dumps({"columns": [*RECORDS[0]], "data": [[*r.values()] for r in RECORDS]}),
    "search-hits.json": json.dumps({"hits": {"hits": [{"_source": record} for record in RECORDS]}}),
    "array.json": json.dumps(RECORDS),
    "indented.json": json.dumps({"count": 4, "posts": RECORDS}, indent=2),
    "plain.csv": table(),
    "tabs.tsv": table(delimiter="\t"),
    "unicode.txt": table(header=RUSSIAN, delimiter="\t").encode("utf-16"),
    "excel.csv": table(rows("{:%d.%m.%Y %H:%M:%S}".format), RUSSIAN, delimiter=";").encode("cp1251"),
    "titled.csv": "Сообщение\nза июль, 2015\n\n" + table(delimiter=";") + ";;;\n\n",
    "joined.csv": table(rows()[:2]) + table(rows()[2:]),
    "newest-first.csv": table(rows()[::-1]),
    "british.csv": table(rows("{:%d/%m/%Y %H:%M}".format)),
    "american.csv": table(rows("{:%m/%d/%Y %I:%M %p}".format)),
    "milliseconds.csv": table(rows(lambda moment: int(moment.replace(tzinfo=UTC).timestamp() * 1000))),
    "day-numbers.csv": table(rows(lambda day: (day - datetime(1899, 12, 30)).total_seconds() / 86_400)),
    "clock-apart.csv": table([[*row, "14:05"] for row in rows("{:%d.%m.%Y}".format)], [*RUSSIAN, "Время"]),
    "book.xlsx": workbook(Mentions=[["Отчёт"], [], RUSSIAN, *rows(lambda moment: moment)]),
    "two-sheets.xlsx": workbook(June=[RUSSIAN, *rows()[:2]], July=[RUSSIAN, *rows()[2:]]),
}


@pytest.mark.parametrize("name", SAME)
@pytest.mark.parametrize("has_ending", [True, False])
def test_a_file_as_people_save_it_reads_like_the_clean_one(read, name, has_ending):
    messages, notes = read(SAME[name], name if has_ending else "file")
    assert messages == CLEAN
    guessed = ["read as cp1251"] if name in ("windows.jsonl", "excel.csv") else []
    assert [note.partition(";")[0] for note in notes] == guessed


@pytest.mark.parametrize(("record", "messages"), POSTS.values(), ids=POSTS)
@pytest.mark.parametrize("indent", [None, 1])
def test_platform_files(read, record, messages, indent):
    found, _ = read(json.dumps(record, indent=indent) + "\n")
    assert [replace(message, near=None) for message in found] == messages


@pytest.mark.parametrize(
    "line", ["[12:00] Hello, world", '"Bank" fails, again', "Новость дня", "{sic} text", "Comment, please"]
)
def test_plain_text_has_a_message_on_each_line(read, line):
    texts = [line, "Новость", "a; b"]
    assert read("\n\n".join(texts))[0] == [Message(text, id) for id, text in enumerate(texts, 1)]


def test_skipped_lines_are_counted_and_the_rest_keep_their_numbers(read):
    good = '{"text": "Барсукбанк снизил ставки"}'.encode()
    huge = b'{"text": "' + b"a" * 10_000_000 + b'"}'
    lines = [
        good,
        b"oops",
        b'{"id": 1}',
        huge,
        b'{"text": "\xff"}',
        b"{",
        good,
        b"",
        b'{"text": "a", "ts": "?"}',
    ]
    messages, notes = read(b"\n".join(lines), "a.jsonl")
    assert [message.id for message in messages] == [1, 7, 8]
    assert notes == [
        "skipped 2 rows: not JSON (line 2, line 6)",
        "skipped 1 row: no text (line 3)",
        "skipped 1 row: too large (line 4)",
        "skipped 1 row: not UTF-8 (try --encoding) (line 5)",
        "kept 1 row without a time: unreadable date (line 9)",
    ]


@pytest.mark.parametrize(
    ("content", "name", "place"),
    [
        ('text,id\n"two\nlines",1\n\n,2\n', "a.csv", "line 5"),
        ('[\n{"text": "a"},\n\n{"id": 2}]', "a.json", "line 4"),
        ('{"text": "a"}\n' * 30_000 + "{}", "a.jsonl", "line 30001"),
        (workbook(A=[[], [], ["id", "text"], [1, "a"], [2]]), "a.xlsx", "line 5"),
    ],
    ids=["csv", "json", "jsonl", "xlsx"],
)
def test_line_numbers_are_those_of_an_editor(read, content, name, place):
    assert read(content, name)[1] == [f"skipped 1 row: no text ({place})"]


def test_a_json_document_may_be_as_lax_as_programs_write_it(read):
    content = '[{"text": "a\tb", "author": NaN},\n{"text": "cut \\ud83d", "id": 123456789012345678901234},\n]'
    messages, _ = read(content, "a.json")
    assert messages == [Message("a\tb", "row-1"), Message("cut \ufffd", "123456789012345678901234")]


def test_a_stray_quote_spoils_no_other_row(read):
    content = 'id\ttext\n1\t"Bank" fails\n2\t"never closed\n3\tplain\n4\t"two\nlines"\n5\t"open\n6\tnul\0'
    texts = ['"Bank" fails', '"never closed', "plain", "two\nlines", '"open', "nul\0"]
    assert [message.text for message in read(content, "a.tsv")[0]] == texts


def test_quotes_that_never_end_do_not_swallow_the_file(read):
    assert len(read("text,id\n" + 'a","b\n' * 25_000, "a.csv")[0]) == 25_000


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        *((text, "cp1251") for text in ("Да", "Сбой", "ВТБ упал", "Ёж", "СБОЙ!!!", "ok, да", "Сбербанк")),
        ("Le café est fermé à Zürich", "cp1252"),
        ("I’ve waited for two hours… “soon”, they say. It cost £90 — a café is cheaper", "cp1252"),
    ],
)
def test_a_guessed_encoding_is_reported(read, text, encoding):
    note = f"read as {encoding}; if the letters look wrong, give --encoding"
    assert read(text.encode(encoding)) == ([Message(text, 1)], [note])


def test_one_russian_row_among_many_english_ones_decides_the_encoding(read):
    texts = [TEXTS[3]] * 100 + [TEXTS[0]] + [TEXTS[3]] * 2000
    assert [message.text for message in read("\n".join(texts).encode("cp1251"))[0]] == texts


@pytest.mark.parametrize("text", ["@united 😡😡😡", "ok 👍✈️✈️", "❤️❤️❤️!", "я", "→→ ©®™ ←←"])
def test_sound_utf8_is_never_taken_for_anything_else(read, text):
    assert read(text) == ([Message(text, 1)], [])


def test_late_bytes_of_another_encoding_are_not_replaced_in_silence(read):
    content = json.dumps([{"text": "a" * 50}] * 4000 + [{"text": "Сбой"}], ensure_ascii=False)
    with pytest.raises(UserError, match="--encoding"):
        read(content.encode("cp1251"), "a.json")


def test_a_post_about_encodings_does_not_change_the_encoding(read):
    text = "Set charset=windows-1251 — café"
    assert read(text)[0] == [Message(text, 1)]


def test_unquoted_commas_stay_in_a_last_column_and_shift_nothing_elsewhere(read):
    assert read("id,text\n1,yes, it is down\n", "a.csv")[0] == [Message("yes, it is down", "1")]
    notes = read("text,id\nyes, down,1\nno,2\n", "a.csv")[1]
    assert notes == ["skipped 1 row: more cells than the header has (line 2)"]


def test_ids_that_a_spreadsheet_rounded_do_not_make_messages_copies(read):
    for content in (
        "id;text\n5,67588E+17;a\n5,67588E+17;b",
        workbook(A=[["id", "text"], [5e17, "a"], [5e17, "b"]]),
    ):
        assert [message.id for message in read(content)[0]] == [1, 2]


def test_rows_among_posts_with_ids_get_a_prefix_and_no_id_is_changed(read):
    messages, _ = read('{"text": "a"}\n{"text": "b", "id": 1}\n{"text": "c"}\n')
    assert [message.id for message in messages] == ["row-1", 1, "row-3"]
    assert read('{"text": "a"}\n' * 30_000 + '{"text": "b", "id": 1}\n')[0][-1].id == 1


def test_a_table_keeps_tone_reach_and_every_other_column(read):
    content = (
        "Текст;Тональность;Аудитория;Тег;Тег;\nа;Позитив;12 345;x;y;z\nб;смешанная;н/д;;;\nв;-;N/A;NA;;\n"
    )
    assert read(content, "a.csv")[0] == [
        Message(
            "а", 1, tone="positive", reach=12345, extra={"Тег": "x", "Тег (column 5)": "y", "column 6": "z"}
        ),
        Message("б", 2, extra={"Тональность": "смешанная", "Аудитория": "н/д"}),
        Message("в", 3, extra={"Тег": "NA"}),
    ]


def test_columns_that_are_cut_are_remarked_on(read):
    [_, message], notes = read("text,page\na,b\nc," + "x" * 20_000, "a.csv")
    assert message.extra["page"].endswith("x…")
    assert notes == ["cut the other columns of 1 row: too long or too many (line 3)"]


def test_a_table_marks_edits_and_deletes(read):
    content = "id,text,deleted,edit_date\n1,a,нет,\n1,b,,01/02/2024\n1,,Да,\n,c,yes,\n"
    assert read(content, "a.csv") == (
        [Message("a", "1"), Message("b", "1", edited=True), Message("", "1", deleted=True)],
        ["skipped 1 row: a delete without an id (line 5)"],
    )
    assert read("id,deleted\n4,TRUE\n", "a.csv")[0] == [Message("", "4", deleted=True)]


def test_a_grown_file_keeps_the_lasting_ids_of_its_rows(read, monkeypatch):
    monkeypatch.setattr(spool, "_KEYS_IN_MEMORY", 2)

    def ids(*rows):
        return [m.id for m in read("\n".join(["text,date", *rows]), "a.csv", lasting_ids=True)[0]]

    rows = ["a,", "b,2024-03-01", "c,2024-03-01", "a,", "b,2024-03-01", "b,2024-03-01"]
    before, after = ids(*rows), ids(*rows, "a,", "b,2024-03-01")
    assert after[:6] == before
    assert len(set(after)) == 8
    dated = content_id(Message("b", ts=datetime(2024, 3, 1, tzinfo=UTC).timestamp()))
    assert [id for id in before if id.startswith(dated)] == [dated, f"{dated}.2", f"{dated}.3"]
    assert set(ids("z,", *rows[1:])) & set(before) == {before[at] for at in (1, 2, 4, 5)}


def test_standard_input_has_new_places_each_time(monkeypatch):
    def ids():
        content = io.BufferedReader(io.BytesIO(b"text,date\na,\nb,2024-03-01\n"))
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(content))
        return [message.id for batch in MessageFile("-", lasting_ids=True).batches() for message in batch]

    assert [first == second for first, second in zip(ids(), ids(), strict=True)] == [False, True]


def test_columns_by_name_or_number(read):
    assert read("Кто;Что\nАня;Привет\n", fields={"text": "что", "author": "Кто"})[0][0].author == "Аня"
    assert read("7,hello\n8,bye\n", fields={"text": "2", "id": "1"})[0] == [
        Message("hello", "7"),
        Message("bye", "8"),
    ]
    assert read(LINES, fields={"author": "by.name"})[1] == ["no record has 'by.name'"]


def test_options_settle_what_the_file_cannot(read):
    [message], _ = read("date,text\n01/02/2024,Привет".encode("koi8-r"), date_order="mdy", encoding="koi8-r")
    assert (message.text, message.ts) == ("Привет", datetime(2024, 1, 2, tzinfo=UTC).timestamp())


def far_cell():
    out = io.BytesIO()
    with xlsxwriter.Workbook(out) as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "text")
        sheet.write("XFD1048576", "far")
    return out.getvalue()


REFUSED = {
    "ambiguous.csv": ("date,text\n01/02/2024,a\n", r"'01/02/2024' \(line 2\) is ambiguous.*--date-order"),
    "mixed.csv": ("date,text\n13/02/2024,a\n02/13/2024,b\n", "line 2.*line 3.*differ in order"),
    "unnamed.csv": ("Кто;Что\nАня;Привет\n", "no text column among 'Кто', 'Что'.*--field text="),
    "typed.csv": ("Дата;Тип;Реплика\n31.07.2015;Пост;Привет\n", "no text column among 'Дата'"),
    "unnamed.jsonl": ('{"words": "a"}\n', "no messages.*--field text="),
    "cut.json": ('[{"text": "a"},\n{"te', "cut off or broken at line 2"),
    "broken.json": ('[{"text": "a",\n oops: "and so on"}]', "broken at line 2"),
    "deep.json": ("[" * 100_000, "nested too deeply"),
    "huge.json": ('[{"text": "' + "a" * 10_000_000 + '"}]', "value over 4 MB"),
    "cut.gz": (gzip.compress(LINES.encode())[:-20], "cannot read"),
    "cut.xlsx": (SAME["book.xlsx"][:-200], "not a workbook"),
    "far.xlsx": (far_cell(), "not a workbook"),
    "cut.zst": (zstandard.compress(LINES.encode())[:-9], "cut off"),
    "cut.tar.gz": (SAME["one.tar.gz"][:-9], "cannot read"),
    "cut.parquet": (SAME["typed.parquet"][:-9], "not a Parquet file"),
    "nested.zip": (zipped({"a.zip": SAME["one.zip"]}), "archive inside an archive"),
    "pictures.zip": (zipped({"a.png": "x", "sizes.csv": "w,h\n1,2"}), "no file of posts.*'sizes.csv'"),
    "numbers.txt": ("w,h\n1,2\n3,4\n", "no text column"),
    "schema.json": ('{"a": {"description": "This is no post at all"}}', "no messages"),
    "page.txt": ("<!DOCTYPE html>\n<p>Hello</p>", "XML or HTML"),
    "records.txt": ("<posts>\n<post>Hello</post>\n</posts>", "XML or HTML"),
    "dump.txt": ("INSERT INTO posts VALUES (1, 'Hello');", "SQL"),
    "printed.txt": ("{'text': 'Hello'}\n", "Python's own notation"),
    "film.txt": ("1\n00:00:01,000 --> 00:00:02,000\nHello\n", "subtitles"),
    "list.txt": ("- id: 1\n  text: Hello\n", "YAML"),
    "picture.png": (b"\x89PNG" + random.Random(0).randbytes(4000), "not a text file"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_a_file_that_cannot_be_read_is_refused_with_the_cause(read, name):
    content, cause = REFUSED[name]
    with pytest.raises(UserError, match=cause):
        read(content, name)


def test_a_workbook_that_unpacks_to_too_much_is_refused(read, monkeypatch):
    monkeypatch.setattr(workbooks, "MAX_WORKBOOK", 1000)
    with pytest.raises(UserError, match="save it as CSV"):
        read(SAME["book.xlsx"])


@pytest.mark.parametrize("name", ["blank.gz", "blank.zip", "blank.parquet"])
def test_an_open_file_is_refused_once_it_has_unpacked_to_too_much(name):
    blank = b"a\n" + b"\n" * 3_000_000
    content = {"gz": gzip.compress(blank), "zip": zipped({"a.txt": blank}), "parquet": parquet(text=[blank])}
    file = io.BufferedReader(io.BytesIO(content[name.partition(".")[2]]))
    with pytest.raises(UserError, match=f"^{name}: .*unpacks to over 2 MB"):
        list(MessageFile(file, name=name, max_bytes=2 << 20).batches())


def test_a_long_value_that_parquet_stores_once_is_not_unpacked_for_many_rows_at_a_time(monkeypatch):
    monkeypatch.setattr("streamclust.files.parquet._BATCH_BYTES", 100_000)
    content, spent = parquet(text=["Ferry runs aground"] * 300, page=["x", *["a" * 50_000] * 299]), []
    monkeypatch.setattr("streamclust.files.blocks.Blocks.spend", lambda _, size: spent.append(size))
    assert sum(map(len, MessageFile(io.BufferedReader(io.BytesIO(content))).batches())) == 300
    assert max(spent) < 200_000 < 299 * 50_000 < sum(spent)


@pytest.mark.parametrize(
    "opening", ["1/13/24, 10:00\u202fAM - ", "13/01/2024, 10:00 - ", "[13.01.24, 10:00:00] "]
)
def test_a_chat_keeps_its_times_authors_and_long_messages(read, opening):
    lines = [
        "Ann made this group",
        "Ann Lee: Note: it sank\r\nnear the port",
        "Kim: <Media omitted>",
        "Kim: No!",
    ]
    messages, notes = read("".join(f"{opening}{line}\r\n" for line in lines), "chat.txt")
    assert [(one.author, one.text) for one in messages] == [
        ("Ann Lee", "Note: it sank\nnear the port"),
        ("Kim", "No!"),
    ]
    assert {one.ts for one in messages} == {1705140000}
    assert notes == ["skipped 2 rows: no text (line 1, line 4)"]


def test_a_dump_may_have_a_window_of_two_gigabytes(read):
    frame = bytearray(zstandard.ZstdCompressor(write_content_size=False).compress(LINES.encode()))
    frame[5] = (31 - 10) << 3
    assert zstandard.get_frame_parameters(frame).window_size == 1 << 31
    assert read(bytes(frame))[0] == CLEAN


def test_a_document_larger_than_the_window_gives_the_same_messages(read, monkeypatch):
    posts = [CHAT["messages"][1] | {"id": number} for number in range(3000)]
    chats = [CHAT | {"messages": posts}, CHAT | {"id": 78}]
    content = json.dumps({"contacts": {"list": [{"n": "x" * 99}] * 3000}, "chats": {"list": chats}}, indent=1)
    other = json.dumps({"complaints": [{"text": "a" * 99}] * 3000}, indent=1)
    by_key = json.dumps({f"k{number}": {"text": "a" * 99} for number in range(3000)}, indent=1)
    whole, others = read(content), read(other)
    monkeypatch.setattr(documents, "MAX_RECORD", 1000)
    assert (read(content), read(other), len(others[0])) == (whole, others, 3000)
    assert read(by_key) == others
    assert len({message.id for message in whole[0]}) == 3001


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.sampled_from(sorted(SAME)), st.integers(0, 6000), st.integers(0, 9), st.binary(max_size=4))
def test_a_damaged_file_is_read_or_refused_in_one_line(tmp_path_factory, name, at, lost, junk):
    content = SAME[name].encode() if isinstance(SAME[name], str) else SAME[name]
    at %= len(content)
    path = tmp_path_factory.getbasetemp() / name
    path.write_bytes(content[:at] + junk + content[at + lost :])
    try:
        assert all(
            message.text.strip().encode() for batch in MessageFile(path).batches() for message in batch
        )
    except UserError as error:
        assert "\n" not in str(error)


def script(name, *records):
    return f"window.YTD.{name}.part0 = {json.dumps(records, indent=2)}"


def test_the_archive_of_an_x_account_gives_its_posts_whole_and_nothing_private(read):
    post = {"id_str": "11", "created_at": "Fri Mar 01 12:00:00 +0000 2024", "full_text": "Badger &amp; Co…"}
    files = {
        "Your archive.html": "<html>",
        "assets/js/main.js": "a.b = [{}]",
        "data/tweets.js": script("tweets", {"tweet": post}),
        "data/tweets-part1.js": script("tweets", {"tweet": post | {"id_str": "12", "full_text": "Short"}}),
        "data/direct-messages.js": script("direct_messages", {"text": "Secret"}),
        "data/deleted-tweets.js": script("deleted_tweets", {"tweet": post | {"id_str": "13"}}),
        "data/note-tweet.js": script("note", {"noteTweet": {"createdAt": ISO, "core": {"text": FULL}}}),
        "data/account.js": script("account", {"account": {"username": "wire", "email": "a@example.org"}}),
    }
    messages, notes = read(zipped(files))
    assert sorted(messages, key=lambda m: m.id) == [tweet("11", FULL, "wire"), tweet("12", "Short", "wire")]
    assert notes == []


@pytest.mark.parametrize("pack", [zipped, tarred])
def test_the_archive_of_a_mastodon_account_gives_its_posts_and_nothing_private(read, pack):
    files = {
        "likes.json": {"orderedItems": ["https://toot.example/1"]},
        "actor.json": {"type": "Person", "summary": "About me"},
        "outbox.json": {"orderedItems": [activity(), activity(to=["https://toot.example/users/kim"])]},
    }
    assert read(pack({name: json.dumps(content).encode() for name, content in files.items()})) == (
        [NOTED],
        ["skipped 1 row: a direct message (line 1 of 'outbox.json')"],
    )


def test_the_manuals_own_reader_works():
    manual, names = (Path(__file__).parents[2] / "docs/code.md").read_text(encoding="utf-8"), {}
    exec(next(code for code in re.findall(r"(?s)```python\n(.*?)```", manual) if "read_log" in code), names)
    remarks, lines = Remarks(), b"2024-03-01 10:00 >> Ferry runs aground\nno text here\n"
    [rows] = names["read_log"]([lines], stamp_if_readable, remarks)
    assert rows == [Message("Ferry runs aground", ts=1709287200), None]
    assert remarks.notes() == ["skipped 1 row: no text (line 2)"]
