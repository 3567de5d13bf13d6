"""A brief's words in both languages, and users' text in each format."""

import io
import re
import tomllib
import zipfile
from html.parser import HTMLParser
from pathlib import Path

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from python_calamine import CalamineWorkbook

from streamclust.brief import words as words_package
from streamclust.brief.content import Post
from streamclust.brief.formats import write_brief
from streamclust.brief.letter import as_letter
from streamclust.domain.one_line import one_line
from tests.brief.streams import DIVIDEND, OUTAGE, Stream, eventful, worded, words


def written(brief, format, language="en", zone="UTC"):
    write_brief(out := io.BytesIO(), format, brief, words(language, zone))
    return out.getvalue()


class Parsed(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, [name for name, _ in attributes]))

    def handle_data(self, data):
        self.text += data


def test_the_markdown_reads_as_a_brief():
    text = written(eventful().brief(), "md", zone="Europe/Lisbon").decode()
    assert text.startswith(
        "# Brief: Otterbank\n\n"
        "11 Mar, 09:00 – 12 Mar 2024, 09:00 (Europe/Lisbon)\n\n"
        "- **40 posts**: 90% more than the 21 of the period before\n"
        "- **22% negative**: 9 posts; 0% in the period before\n"
    )
    assert (
        f"## Negative stories\n\n- **“{OUTAGE}”**  \n  new · 9 posts · 9 negative · 9 authors  \n"
        "  First post: kim, 12 Mar, 08:00. [Open the post](https://example.org/1)"
    ) in text


@pytest.mark.parametrize(
    ("count", "label"),
    [(1, "1 сообщение"), (3, "3 сообщения"), (11, "11 сообщений"), (1021, "1\xa0021 сообщение")],
)
def test_russian_plurals_numbers_and_dates(count, label):
    outline = worded(Stream().post(DIVIDEND, count, 0).brief(), "ru", "Europe/Moscow")
    assert f"{outline.figures[0].value} {outline.figures[0].label}" == label
    assert re.fullmatch(r"11 мар\., 12:00 – 12 мар\. 2024\sг\., 12:00 \(Europe/Moscow\)", outline.period)


def test_each_language_has_every_sentence_with_the_same_values():
    def values(language):
        patterns = tomllib.loads(
            Path(words_package.__file__).with_name(f"{language}.toml").read_text("utf-8")
        )
        columns = patterns.pop("column")
        names = r"(?<!one )(?<!other )(?<!=0 )\{([a-z]+)[,}]"
        return set(columns), {key: set(re.findall(names, one)) for key, one in patterns.items()}

    assert values("en") == values("ru")


def test_only_none_is_no_percent_and_only_all_is_a_hundred():
    assert list(map(words().percent, (0, 0.001, 0.5, 0.999, 1))) == ["0%", "<1%", "50%", ">99%", "100%"]


def test_a_number_keeps_its_unit_and_quotation_marks_nest():
    say = words("ru")
    assert say("against", earlier=say.percent(0.39)).endswith("39\xa0%")
    assert say.quoted("«Барсук»\n и другие") == "«„Барсук“ и другие»"


def test_a_long_brief_reaches_a_chat_with_all_its_sections():
    brief = eventful().brief()
    brief.competitors = [brief.subject]
    for listed in brief.lists:
        listed.stories *= 3
        listed.stories[0].quote = Post("A long complaint. " * 11, None, None, None, None)
    slack, hook = (as_letter("id", brief, words(), kind) for kind in ("slack", "webhook"))
    assert "COMPETITORS" not in hook.for_chat()
    assert slack.for_chat().endswith(hook.text[hook.text.index("COMPETITORS") :])


def with_text(text, url):
    brief = eventful().brief()
    story = brief.lists[0].stories[0]
    story.headline = brief.subject.name = text
    story.first = story.quote = type(story.first)(text, text, story.first.ts, url, None)
    brief.competitors = [brief.subject]
    return brief


PIECES = [
    "<b>",
    "*",
    "**",
    "_",
    "`",
    "[x](y)",
    "![",
    "]",
    "|",
    "\n\n",
    "# ",
    "&lt;",
    "\\",
    '"',
    "{n}",
    "~~",
    "1. ",
    " ",
]


@pytest.mark.parametrize("format", ["html", "md"])
@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.lists(st.sampled_from([*PIECES, "- ", "word", "\x1b"]), max_size=8).map("".join))
@example("<script>alert(1)</script>")
def test_users_text_stays_text(format, text):
    def shown(text, url):
        file = written(with_text(text, url), format).decode()
        return Parsed(MarkdownIt("js-default", {"html": True}).render(file) if format == "md" else file)

    text += "end"
    found = shown(text, 'https://example.org/a)"><i>*(')
    assert found.tags == shown("plain", "https://example.org/").tags
    assert f"“{one_line(text)}”" in found.text


def test_only_a_web_address_becomes_a_link():
    for format in ("html", "md"):
        assert b"javascript" not in written(with_text("plain", "javascript:alert(1)"), format)


def test_the_workbook_has_numbers_local_times_and_no_formula():
    file = written(with_text("=1+1", None), "xlsx", "ru", "Europe/Moscow")
    book = CalamineWorkbook.from_filelike(io.BytesIO(file))
    assert book.sheet_names == ["Сводка", "Сюжеты", "Итоги"]
    header, first, *_ = book.get_sheet_by_name("Сюжеты", load_merged_cells=False).to_python()
    row = dict(zip(header, first, strict=True))
    assert (row["Заголовок"], row["Сообщения"], str(row["Первое сообщение"])) == (
        "=1+1",
        9,
        "2024-03-12 11:00:00",
    )
    with zipfile.ZipFile(io.BytesIO(file)) as archive:
        assert not any(b"<f>" in archive.read(name) for name in archive.namelist())
