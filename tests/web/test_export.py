import csv
import io
import json
import re
import zipfile
from html.parser import HTMLParser

import msgspec
import pytest
from python_calamine import CalamineWorkbook

from streamclust.domain.message import Message
from streamclust.domain.story import Copies, FrontPage, Story
from streamclust.export import MEDIA_TYPES, MessageRow, ReportWords, sheets, write_messages, write_stories
from streamclust.export.words import PHRASES
from streamclust.files.message_file import read_messages

MESSAGE = Message(
    'Сбой, "опять"\nи снова', "567588278875213824", 1438351500.0, "Пётр", "vk", "https://a.example/1"
)
FORMULAS = ["=1+1", "+SUM(A1)", "-2+3", "@SUM(A1)", "  =1", "\t=1", "{=1}", "<r><t>markup</t></r>", "a;=1+1"]


def page_of(text, url=None):
    story = Story(
        id=3,
        headline=text,
        size=9,
        keywords=[text],
        first_seen=1.0,
        last_seen=90.0,
        texts=2,
        authors=1,
        score=1.0,
        first_message=Message(text, author=text, source=text, url=url),
        macro=4,
        macro_headline=f"{text}!",
        activity=[0, 9],
    )
    return FrontPage(subscription=text, updated=100.0, matched=9, stories=[story])


def written(write, *arguments):
    out = io.BytesIO()
    write(out, *arguments)
    return out.getvalue()


def cells(content):
    book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    return [book.get_sheet_by_name(name, load_merged_cells=False).to_python() for name in book.sheet_names]


@pytest.mark.parametrize("format", ["csv", "xlsx", "json", "jsonl"])
def test_saved_messages_read_back_the_same(tmp_path, format):
    path = tmp_path / f"messages.{format}"
    path.write_bytes(
        written(write_messages, format, page_of("a"), [MessageRow(MESSAGE, 3, 4, "A headline")] * 2)
    )
    assert list(read_messages(path)) == [[MESSAGE, MESSAGE]]


def test_stories_as_json_are_the_front_page():
    assert msgspec.json.decode(written(write_stories, "json", page_of("a")), type=FrontPage) == page_of("a")


def test_stories_as_a_table():
    [[header, row]] = cells(written(write_stories, "xlsx", page_of("Сбой")))
    story = dict(zip(header, row, strict=True))
    assert (story["headline"], story["size"], story["macro"]) == ("Сбой", 9, 4)
    assert str(story["last_seen (UTC)"]) == "1970-01-01 00:01:30"


@pytest.mark.parametrize("format", MEDIA_TYPES)
def test_nothing_to_save_is_still_a_valid_file(format):
    content = written(write_messages, format, page_of("a"), [])
    check = {
        "csv": lambda: content.decode("utf-8-sig").count("\n") == 1,
        "xlsx": lambda: len(cells(content)[0]) == 1,
        "json": lambda: json.loads(content) == [],
        "jsonl": lambda: content == b"",
        "html": lambda: content.startswith(b"<!doctype html>"),
    }
    assert check[format]()


@pytest.mark.parametrize("text", FORMULAS)
@pytest.mark.parametrize("delimiter", ",;")
def test_no_csv_cell_is_a_formula(text, delimiter):
    content = written(write_stories, "csv", page_of(text)).decode("utf-8-sig")
    found = [cell for row in csv.reader(io.StringIO(content), delimiter=delimiter) for cell in row]
    assert any(text[-2:] in cell for cell in found)
    assert not [cell for cell in found if cell.lstrip().startswith(tuple("=+-@"))]


@pytest.mark.parametrize("text", FORMULAS)
def test_a_workbook_keeps_text_as_text(text):
    content = written(write_stories, "xlsx", page_of(text))
    assert cells(content)[0][1][1] == text
    assert b"<f" not in zipfile.ZipFile(io.BytesIO(content)).read("xl/worksheets/sheet1.xml")


def test_rows_past_the_end_of_a_sheet_go_on_the_next(monkeypatch):
    monkeypatch.setattr(sheets, "SHEET_ROWS", 2)
    rows = [MessageRow(Message("a" * 40_000, number)) for number in range(4)]
    book = cells(written(write_messages, "xlsx", page_of("a"), rows))
    assert [[row[0] for row in sheet] for sheet in book] == [["id", "0", "1"], ["id", "2", "3"]]


class Tags(HTMLParser):
    def __init__(self, content):
        super().__init__()
        self.names, self.attributes, self.text = set(), [], ""
        self.feed(content.decode())

    def handle_starttag(self, tag, attributes):
        self.names.add(tag)
        self.attributes += attributes

    def handle_data(self, data):
        self.text += data


@pytest.mark.parametrize("url", ["javascript:alert(1)", 'https://a.example/"onclick="alert(1)'])
def test_a_report_shows_markup_as_text_and_links_only_to_the_web(url):
    text = "</title><script>alert(1)</script><img src=x>"
    page = page_of(text, url)
    message = page.stories[0].first_message
    for content in (
        written(write_stories, "html", page, lambda story: [Copies(message, 8)]),
        written(write_messages, "html", page, [MessageRow(message, 3, 4, text)]),
    ):
        tags = Tags(content)
        assert text in tags.text
        assert not tags.names & {"script", "img", "link"}
        links = [value for name, value in tags.attributes if name in ("href", "src", "onclick")]
        assert links == ([url] if url.startswith("https") else [])


def test_a_reports_examples_show_no_markdown():
    post = Message("**Ferry** [aground](https://a.example/1) &amp; listing")
    assert (
        "Ferry aground & listing"
        in Tags(written(write_stories, "html", page_of("a"), lambda _: [Copies(post, 1)])).text
    )


def test_tables_and_reports_have_a_headline_in_each_language():
    page = page_of("Ferry aground")
    page.stories[0].languages = ["en", "ru"]
    page.stories[0].headlines = {"en": "Ferry aground", "ru": "<b>Паром</b> на мели"}
    (row,) = (dict(zip(*sheet, strict=True)) for sheet in cells(written(write_stories, "xlsx", page)))
    assert (row["languages"], row["headline_ru"]) == ("en, ru", "<b>Паром</b> на мели")
    assert '<bdi lang="ru">&lt;b&gt;Паром' in written(write_stories, "html", page).decode()


@pytest.mark.parametrize("language", ["en", "ru"])
def test_every_phrase_of_a_report_shows_all_its_values(language):
    for key, (english, _) in PHRASES.items():
        names = set(re.findall(r"\{(\w+)[,}]", english))
        said = ReportWords(language)(key, **dict.fromkeys(names, 22))
        assert "{" not in said and said.count("22") == len(names), key
