"""Invented posts under the column names of real tools."""

import csv
import json
import random
import re
from pathlib import Path

import pytest

from streamclust.files.message_file import MessageFile
from tests.files.test_files import table, workbook

NINE = 1768381200
TEXTS = [
    "Ferry runs aground near Port Alder, all passengers rescued",
    "Maple Bank app is down again and transfers are failing",
    "Passengers rescued after a ferry runs aground near Port Alder",
    "Transfers failing as the Maple Bank app goes down",
]
NAMES = ["quayside_ann", "tom_ledger", "port_watcher", "mira_pays"]
# The first post's author, source and tone.
EXPORTS = {
    "bluesky-postviews.json": ("quaysideann.example.org", "bsky.app", None),
    "feed.rss": ("Ann Quay", "Alder Gazette", None),
    "kaggle-airline.csv": ("quayside_ann", None, "neutral"),
    "kaggle-originaltweet.csv": ("700", None, "neutral"),
    "mastodon-outbox.json": ("ann@example.org", "example.org", None),
    "meltwater.csv": ("Ann Quay", "Alder Gazette", "neutral"),
    "reddit-dump.zst": ("quayside_ann", "r/alderton", None),
    "snscrape.jsonl": ("quayside_ann", "x.com", None),
    "talkwalker.xlsx": ("quayside_ann", "example.org", None),
    "telegram-channels.csv": (None, "Harbour News", None),
    "twarc-csv.csv": ("quayside_ann", "x.com", None),
    "twitwi-tweets.csv": ("quayside_ann", None, None),
    "x-archive-tweets.js": (None, "x.com", None),
}


def messages_of(file):
    return [message for batch in file.batches() for message in batch]


@pytest.mark.parametrize("name", EXPORTS)
@pytest.mark.parametrize("has_ending", [True, False])
def test_exports_of_other_tools(name, has_ending):
    file = MessageFile(Path(__file__).with_name("exports") / name, name=name if has_ending else "upload")
    messages = messages_of(file)
    times = [NINE - 9 * 3600] * 4 if "original" in name else [NINE + 900 * n for n in range(4)]
    assert [message.ts for message in messages] == times
    assert (messages[0].author, messages[0].source, messages[0].tone) == EXPORTS[name]
    assert all({"rescued", "failing"} & set(m.text.split()) and "\\" not in m.text for m in messages)
    assert (len(file.remarks.columns), file.remarks.notes()) == (1, [])


# In a value, T is the text, A the author, N the row's number and D an ISO date.
TOOLS = {
    "brand analytics": {
        "Дата": "14.01.2026 09:00", "ID сообщения": "N", "Заголовок": "", "Текст": "T", "Источник": "vk.com",
        "Url": "https://example.org/N", "Тип источника": "Соцсети", "Автор": "A", "Url автора": "https://a.b/A",
        "Место публикации": "Город", "Аудитория": "1 200", "Тональность": "негативная",
    },
    "medialogia": {
        "№": "N", "Время публикации": "14.01.2026 09:00", "Текст сообщения": "T", "Кто пишет": "A",
        "Где пишет": "Город", "Площадка": "vk.com", "Аудитория блога": "1200", "Тональность": "Негативная",
    },
    "youscan": {
        "Дата": "14.01.2026", "Время": "09:00", "Текст": "T", "Тип поста": "Пост", "Тональность": "Негатив",
        "Автор": "A", "Подписчики": "1200", "Источник": "vk.com",
    },
    "brandwatch": {
        "Query Id": "7", "Query Name": "Maple or ferry", "Date": "2026-01-14 09:00:00.0", "Title": "T",
        "Snippet": "...T...", "Domain": "vk.com", "Sentiment": "negative", "Page Type": "blog", "Author": "A",
        "Full Text": "T", "Added": "2026-01-15T00:00:00.000+0000", "Reach (new)": "1200",
    },
    "talkwalker": {
        "indexed": "15/01/26 10:00:00", "published": "14/01/26 09:00:00", "content": "T", "sentiment": "-5",
        "domain_url": "http://www.vk.com/", "extra_author_attributes.id": "tw:N", "reach": "1200",
        "extra_author_attributes.name": "A", "extra_author_attributes.description": "T and more about me",
    },
    "german": {
        "Nr": "N", "Veröffentlicht": "14.01.2026", "Uhrzeit": "09:00", "Beitrag": "T", "Verfasser": "A",
        "Quelle": "vk.com", "Sentiment": "negativ", "Follower": "1.200",
    },
    "kaggle": {
        "user_name": "A", "user_description": "T, I say", "user_created": "2015-03-01 10:00:00",
        "user_followers": "1200", "tweeted": "D", "cleanTweet": "T", "site_name": "vk.com",
        "predicted_sentiment": "Extremely Negative",
    },
    "app store": {
        "userName": "A", "content": "T", "reviewCreatedVersion": "4.12.10", "at": "D", "Page Name": "vk.com",
        "repliedAt": "2026-01-15", "replyContent": "We are sorry that T", "tone": "-1", "views": "1.2K",
    },
    "apify": {
        "id": "N", "createTimeISO": "D", "authorMeta": {"id": "N", "name": "A", "followers": "1200"},
        "text": "T", "socialNetwork": "vk.com", "sentiment": "negative",
    },
    "youtube": {
        "snippet": {
            "channelId": "UC1", "channelTitle": "vk.com", "viewCount": "1200", "sentiment": "neg",
            "top": {"snippet": {"textOriginal": "T", "authorDisplayName": "A", "updatedAt": "2027-01-01",
            "publishedAt": "D"}},
        },
    },
}  # fmt: skip


def filled(shape, n):
    if isinstance(shape, dict):
        return {key: filled(value, n) for key, value in shape.items()}
    marks = {"T": TEXTS[n], "A": NAMES[n], "N": str(n + 1), "D": "2026-01-14T09:00:00Z"}
    return re.sub(r"\b[TAND]\b", lambda mark: marks[mark[0]], shape)


def flat(record, prefix=""):
    for key, value in record.items():
        yield from flat(value, f"{prefix}{key}/") if isinstance(value, dict) else [(prefix + key, value)]


@pytest.mark.parametrize("tool", TOOLS)
@pytest.mark.parametrize("form", ["csv", "xlsx", "jsonl", "page"])
@pytest.mark.parametrize("seed", range(2))
def test_every_field_is_found_in_any_form_and_order(read, tool, form, seed):
    records = [filled(TOOLS[tool], n) for n in range(4)]
    rows = [dict(flat(record)) for record in records]
    names = random.Random(seed).sample(list(rows[0]), len(rows[0]))
    cells = [[row[name] for name in names] for row in rows]
    content = {
        "csv": lambda: "Report,of January\n\n" + table(cells, names, quoting=csv.QUOTE_ALL),
        "xlsx": lambda: workbook(Mentions=[["Report"], [], names, *cells]),
        "jsonl": lambda: "\n".join(map(json.dumps, records)),
        "page": lambda: json.dumps({"total": 4, "items": records}, indent=1),
    }
    messages, notes = read(content[form]())
    assert [(m.text, m.ts, m.author, m.source, m.tone, m.reach) for m in messages] == [
        (text, NINE, name, "vk.com", "negative", 1200) for text, name in zip(TEXTS, NAMES, strict=True)
    ]
    assert notes == []


@pytest.mark.parametrize("key", ["rendered", "$t", "text"])
def test_a_title_inside_an_object_is_still_the_title(read, key):
    posts = [{"id": n, "title": {key: f"Day {n}"}, "content": {key: text}} for n, text in enumerate(TEXTS)]
    messages, _ = read(json.dumps(posts))
    assert [message.text for message in messages] == [f"Day {n}\n{text}" for n, text in enumerate(TEXTS)]


def test_a_table_without_a_header(read):
    rows = [
        [4, 1467810369 + n, "Wed Jan 14 01:00:00 PST 2026", "NO_QUERY", NAMES[n], TEXTS[n]] for n in range(4)
    ]
    messages, _ = read(table(rows[1:], rows[0]))
    assert [(m.text, m.ts, m.author) for m in messages] == [(TEXTS[n], NINE, NAMES[n]) for n in range(4)]


def test_a_table_without_a_header_keeps_unquoted_commas_in_its_last_column(read):
    messages, _ = read("".join(f"2026-01-14,{text}\n" for text in TEXTS))
    assert [message.text for message in messages] == TEXTS


def test_sentences_that_begin_with_a_date_are_no_table(read):
    lines = [f"14/01/2026, 09:00 - {text}" for text in TEXTS]
    assert [message.text for message in read("\n".join(lines))[0]] == lines


@pytest.mark.parametrize("header", [[], ["Feedback"]])
def test_a_table_of_one_column(read, header):
    assert [message.text for message in read("\n".join(header + TEXTS), "a.csv")[0]] == TEXTS


def test_the_summary_of_a_report_is_not_taken_for_posts(read):
    summary = [["Finding", "Share"], *([f"Many say that {text}", 3] for text in TEXTS)]
    messages, notes = read(workbook(Summary=summary, Posts=[["Text"], *([text] for text in TEXTS)]))
    assert [message.text for message in messages] == TEXTS
    assert notes == ["left out the sheet 'Summary', which has no text column"]


@pytest.mark.parametrize("form", ["csv", "jsonl"])
def test_stars_are_no_tone_and_a_gap_in_the_text_is_filled(read, form):
    rows = [["", TEXTS[0], "1"], [TEXTS[1], "Maple Bank app…", "4"]]
    names = ["full_text", "text", "sentiment"]
    lines = "\n".join(json.dumps(dict(zip(names, row, strict=True))) for row in rows)
    messages, _ = read(table(rows, names) if form == "csv" else lines)
    assert [(m.text, m.tone, m.extra["sentiment"]) for m in messages] == [
        (TEXTS[0], None, "1"),
        (TEXTS[1], None, "4"),
    ]


@pytest.mark.parametrize(
    "content",
    [
        json.dumps({"content": "No", "quotedTweet": {"rawContent": TEXTS[0], "user": {"username": "@ann"}}}),
        json.dumps({"text": "No", "quote": {"text": TEXTS[0], "author": {"userName": "@ann"}}}) + "\n",
        table([["No", TEXTS[0], "@ann"]], ["text", "quoted_text", "quoted_screen_name"]),
        table([[1, f"No « ann: {TEXTS[0]} — https://example.org/1 »", "ann"]], ["id", "text", "quoted_user"]),
    ],
    ids=["snscrape", "apify", "rtweet", "twitwi"],
)
def test_quotes_in_columns(read, content):
    assert [message.text for message in read(content, "a" if "{" in content else "a.csv")[0]] == [
        f"No\n\n↳ @ann:\n“{TEXTS[0]}”"
    ]


def test_one_line_says_what_was_used_and_what_is_missing(tmp_path):
    path = tmp_path / "a.csv"
    path.write_text(
        table([[text, "2015-03-01", "Kettle"] for text in TEXTS], ["Said", "user_joined", "name"])
    )
    messages_of(file := MessageFile(path))
    missing = "no time (if it is user_joined, give --field ts=NAME), no author, no source"
    assert file.report() == [f"{path}: columns: text=Said; {missing}"]


@pytest.mark.parametrize("dump", [json.dumps, lambda posts: "\n".join(map(json.dumps, posts))])
def test_replies_inside_a_post_are_posts(read, dump):
    below = {"id": 2, "text": TEXTS[1], "latestComments": [{"id": 3, "text": TEXTS[2]}]}
    posts = [
        {"id": 1, "text": TEXTS[0], "latestComments": [below]},
        {"id": 4, "text": TEXTS[3], "replies": 7},
    ]
    found = [(one.text, one.extra) for one in read(dump(posts))[0]]
    assert found == [*zip(TEXTS, [None, None, None, {"replies": "7"}], strict=True)]


def test_facebooks_bytes_become_letters_again(read):
    text, name = (word.encode().decode("latin-1") for word in ("Паром на камнях", "Анна"))
    chat = {"messages": [{"sender_name": name, "timestamp_ms": NINE * 1000, "content": text}]}
    comment = {
        "timestamp": NINE,
        "data": [{"comment": {"comment": text, "author": name}}],
        "title": "Commented",
    }
    post = {"timestamp": NINE, "data": [{"post": text}, {"update_timestamp": NINE}], "title": "Posted"}
    for export, author in ((chat, "Анна"), ({"comments_v2": [comment]}, "Анна"), ([post], None)):
        [message] = read(json.dumps(export))[0]
        assert (message.text, message.ts, message.author) == ("Паром на камнях", NINE, author)
