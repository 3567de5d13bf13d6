"""Invented posts, in the shapes that the platforms write, each with the messages that it should give."""

import json

from msgspec.structs import replace

from streamclust.domain.message import Message

NOON = 1709294400.0  # 2024-03-01 12:00 UTC
ISO = "2024-03-01T12:00:00.000Z"
FULL = "Badger & Co opens forty branches in the north"


def tweet(id, text, author, geo=None, **more):
    return Message(text, id, NOON, author, "x.com", f"https://x.com/{author}/status/{id}", geo, **more)


def deleted(id, source, ts=None):
    return Message("", id, ts, source=source, deleted=True)


TWEET_V1 = {
    "created_at": "Fri Mar 01 12:00:00 +0000 2024",
    "id": 11,
    "id_str": "11",
    "text": "Badger &amp; Co opens forty…",
    "extended_tweet": {"full_text": FULL.replace("&", "&amp;")},
    "source": '<a href="https://example.org">A phone</a>',
    "user": {"id": 1, "screen_name": "wire"},
    "coordinates": {"type": "Point", "coordinates": [37.6, 55.7]},
}
RETWEET_V1 = {
    "created_at": TWEET_V1["created_at"],
    "id_str": "12",
    "full_text": "RT @wire: Badger &amp; Co op…",
    "user": {"screen_name": "fan"},
    "place": {"full_name": "Kazan, Russia"},
    "retweeted_status": TWEET_V1,
}
PAGE_V2 = {
    "data": [
        {
            "id": "22",
            "author_id": "2",
            "created_at": ISO,
            "text": "RT @wire: Badger &amp; Co op…",
            "referenced_tweets": [{"type": "retweeted", "id": "21"}],
            "geo": {"place_id": "p"},
        }
    ],
    "includes": {
        "users": [{"id": "1", "username": "wire"}, {"id": "2", "username": "fan"}],
        "tweets": [{"id": "21", "text": "Badger…", "note_tweet": {"text": FULL}}],
        "places": [{"id": "p", "full_name": "Kazan"}],
    },
    "meta": {"result_count": 1},
}
STREAMED_V2 = {
    "data": {"id": "23", "author_id": "1", "created_at": ISO, "text": FULL, "edit_history_tweet_ids": ["23"]},
    "includes": {"users": [{"id": "1", "username": "wire"}]},
}
CHAT = {
    "name": "Новости",
    "type": "public_channel",
    "id": 77,
    "messages": [
        {"id": 1, "type": "service", "date": "2024-03-01T14:00:00", "action": "pin_message", "text": ""},
        {
            "id": 2,
            "type": "message",
            "date": "2024-03-01T15:00:00",
            "date_unixtime": "1709294400",
            "from": "Редакция",
            "text": [{"type": "bold", "text": "Барсукбанк"}, " снизил ставки"],
        },
    ],
}
WALL = {
    "response": {
        "count": 1,
        "items": [
            {
                "id": 5,
                "owner_id": -9,
                "from_id": -9,
                "date": 1709294400,
                "text": "Читайте [club9|Барсукбанк]",
                "copy_history": [{"id": 4, "from_id": 4, "text": "Ставки снижены"}],
            }
        ],
        "groups": [{"id": 9, "name": "Вестник"}],
    }
}
TOOT = {
    "id": "3",
    "uri": "https://toot.example/statuses/3",
    "created_at": ISO,
    "content": "",
    "account": {"acct": "fan@toot.example", "url": "https://toot.example/@fan"},
    "reblog": {
        "url": "https://news.example/@wire/1",
        "content": '<p>Rates &lt;b&gt; down</p><p><a href="https://x.example">#<span>bank</span></a></p>',
    },
}
SKEET = {
    "did": "did:plc:a",
    "time_us": 1709294401000000,
    "kind": "commit",
    "commit": {
        "operation": "create",
        "collection": "app.bsky.feed.post",
        "rkey": "k",
        "record": {"text": FULL, "createdAt": ISO},
    },
}
LIKE = SKEET | {"commit": {"operation": "create", "collection": "app.bsky.feed.like", "record": {}}}
COMMENT = {"id": "c1", "subreddit": "banks", "created_utc": "1709294400", "author": "u", "body": "A &gt; B"}
LINK = {
    "id": "c1",
    "subreddit": "banks",
    "created_utc": NOON,
    "author": "[deleted]",
    "title": FULL,
    "selftext": "[removed]",
    "permalink": "/r/banks/c1",
}

TELEGRAM = Message("Барсукбанк снизил ставки", "77:2", NOON, "Редакция", "Новости")
VK_TEXT = "Читайте Барсукбанк\n\n↳ id4:\n“Ставки снижены”"
TOOTED = (TOOT["uri"], NOON, "fan@toot.example", "toot.example", "https://news.example/@wire/1")
SKEETED = (NOON, "did:plc:a", "bsky.app", "https://bsky.app/profile/did:plc:a/post/k")

POSTS = {
    "tweet v1": (TWEET_V1, [tweet("11", FULL, "wire", "55.7,37.6")]),
    "search v1": ({"statuses": [RETWEET_V1]}, [tweet("12", f"RT @wire: {FULL}", "fan", "Kazan, Russia")]),
    "deletion v1": ({"delete": {"status": {"id": 11}}}, [deleted("11", "x.com")]),
    "page v2": (PAGE_V2, [tweet("22", f"RT @wire: {FULL}", "fan", "Kazan")]),
    "stream v2": (STREAMED_V2, [tweet("23", FULL, "wire")]),
    "telegram chat": (CHAT, [TELEGRAM]),
    "telegram account": ({"about": "An export", "chats": {"about": "Chats", "list": [CHAT]}}, [TELEGRAM]),
    "vk": (WALL, [Message(VK_TEXT, "-9_5", NOON, "Вестник", "vk.com", "https://vk.com/wall-9_5")]),
    "mastodon": ([TOOT], [Message("Rates <b> down\n#bank", *TOOTED)]),
    "bluesky post": (SKEET, [Message(FULL, "at://did:plc:a/app.bsky.feed.post/k", *SKEETED)]),
    "bluesky like": (LIKE, []),
    "reddit comment": (COMMENT, [Message("A > B", "t1_c1", NOON, "u", "r/banks")]),
    "reddit listing": (
        {"kind": "Listing", "data": {"children": [{"kind": "t3", "data": LINK}]}},
        [Message(FULL, "t3_c1", NOON, None, "r/banks", "https://www.reddit.com/r/banks/c1", edited=True)],
    ),
}


def changed(name, **fields):
    return [replace(POSTS[name][1][0], **fields)]


def event(name, payload):
    return {"stream": ["public"], "event": name, "payload": payload}


def wall(**post):
    return WALL["response"] | {"items": [WALL["response"]["items"][0] | post]}


def chat(**post):
    return CHAT | {"messages": [CHAT["messages"][1] | post]}


def streamed(**post):
    return STREAMED_V2 | {"data": STREAMED_V2["data"] | post}


POSTS |= {
    "followers v1": (
        TWEET_V1 | {"user": {"screen_name": "wire", "followers_count": 70}},
        changed("tweet v1", reach=70),
    ),
    "edit v1": (
        TWEET_V1 | {"edit_history": {"initial_tweet_id": "10", "edit_tweet_ids": ["10", "11"]}},
        changed("tweet v1", id="10", edited=True),
    ),
    "timed deletion v1": (
        {"delete": {"status": {"id": 11, "id_str": "11"}, "timestamp_ms": "1709294400000"}},
        [deleted("11", "x.com", NOON)],
    ),
    "unlike v1": ({"delete": {"favorite": {"tweet_id": 11}}}, []),
    "views v2": (streamed(public_metrics={"impression_count": 900}), changed("stream v2", reach=900)),
    "first version v2": (streamed(edit_history_tweet_ids=["23", "24"]), changed("stream v2")),
    "edit v2": (streamed(edit_history_tweet_ids=["20", "23"]), changed("stream v2", id="20", edited=True)),
    "deletion v2": (
        {"data": {"delete": {"tweet": {"id": "23", "author_id": "1"}, "event_at": ISO}}},
        [deleted("23", "x.com", NOON)],
    ),
    "compliance job v2": (
        {"id": "23", "action": "delete", "redacted_at": ISO, "reason": "deleted"},
        [deleted("23", "x.com", NOON)],
    ),
    "telegram edit": (chat(edited="2024-03-01T16:00:00"), changed("telegram chat", edited=True)),
    "telegram never edited": (chat(edited="1970-01-01T03:00:00"), [TELEGRAM]),
    "vk edit": (wall(edited=1709298000, views={"count": 41}), changed("vk", edited=True, reach=41)),
    "vk deletion": (wall(is_deleted=True, text="Запись удалена"), [deleted("-9_5", "vk.com", NOON)]),
    "mastodon edit": (
        TOOT | {"edited_at": ISO, "account": TOOT["account"] | {"followers_count": 8}},
        changed("mastodon", edited=True, reach=8),
    ),
    "mastodon events": (
        [
            event("update", json.dumps(TOOT)),
            event("notification", "{}"),
            event("status.update", json.dumps(TOOT)),
            event("delete", "3"),
        ],
        [*changed("mastodon"), *changed("mastodon", edited=True), deleted(TOOT["uri"], "toot.example")],
    ),
    "bluesky edit": (
        SKEET | {"commit": SKEET["commit"] | {"operation": "update"}},
        changed("bluesky post", edited=True),
    ),
    "bluesky deletion": (
        SKEET | {"commit": {"operation": "delete", "collection": "app.bsky.feed.post", "rkey": "k"}},
        [deleted("at://did:plc:a/app.bsky.feed.post/k", "bsky.app", NOON + 1)],
    ),
    "reddit edit": (COMMENT | {"edited": NOON + 60}, changed("reddit comment", edited=True)),
    "reddit escapes once": (COMMENT | {"body": "&amp;gt;"}, changed("reddit comment", text="&gt;")),
    "reddit deletion": (COMMENT | {"body": "[removed]"}, [deleted("t1_c1", "r/banks", NOON)]),
}


def quoting(author):
    return f"Not again\n\n↳ {author}:\n“{FULL}”"


def skeet(key, **record):
    return SKEET | {"commit": SKEET["commit"] | {"rkey": key, "record": {"createdAt": ISO} | record}}


def reposting(key, operation="create"):
    commit = {"operation": operation, "collection": "app.bsky.feed.repost", "rkey": "r"}
    if operation == "create":
        commit["record"] = {"createdAt": ISO, "subject": {"uri": SKEET_URI[:-1] + key}}
    return SKEET | {"did": "did:plc:f", "time_us": int(NOON) * 10**6, "commit": commit}


def skeeted(text, key="k", author="did:plc:a"):
    link = f"https://bsky.app/profile/did:plc:a/post/{key}"
    return Message(text, SKEET_URI[:-1] + key, NOON, author, "bsky.app", link)


def under_video(id):
    facts = {"textDisplay": "Rates<br>down", "authorDisplayName": "@fan", "publishedAt": ISO}
    return {"id": id, "snippet": facts | {"updatedAt": ISO}}


def listing(*things):
    return {"kind": "Listing", "data": {"children": [{"kind": kind, "data": data} for kind, data in things]}}


def activity(kind="Create", **note):
    return {"type": kind, "actor": NOTE["attributedTo"], "object": NOTE | note}


SKEET_URI = "at://did:plc:a/app.bsky.feed.post/k"
REPOST_URI = "at://did:plc:f/app.bsky.feed.repost/r"
VIEW = {"uri": SKEET_URI, "author": {"handle": "wire.example"}, "record": SKEET["commit"]["record"]}
QUOTING_VIEW = VIEW | {
    "record": {"text": "Not again", "createdAt": ISO},
    "embed": {"record": {"record": {"author": {"handle": "b.example"}, "value": {"text": FULL}}}},
}
REPOST = {"by": {"did": "did:plc:f", "handle": "fan.example"}, "indexedAt": "2024-03-01T12:01:00Z"}
NOTE = {
    "id": TOOT["uri"],
    "type": "Note",
    "published": ISO,
    "attributedTo": "https://toot.example/users/fan",
    "to": ["https://www.w3.org/ns/activitystreams#Public"],
    "content": "<p>Rates down</p>",
}
NOTED = Message("Rates down", *TOOTED[:-1])
QUOTING_V1 = TWEET_V1 | {"extended_tweet": {"full_text": "Not again"}, "quoted_status": TWEET_V1}
QUOTING_V2 = {"id": "24", "text": "Not again", "referenced_posts": [{"type": "quoted", "id": "23"}]}
QUOTING_V2 |= {"author_id": "1", "created_at": ISO}
WIRE = {"users": [{"id": "1", "username": "wire"}]}
CHANNEL = {"id": -10077, "title": "Новости", "username": "news"}
BOT_POST = {"message_id": 2, "chat": CHANNEL, "date": 1709294400, "caption": TELEGRAM.text}
IN_CHANNEL = replace(TELEGRAM, author="Новости", url="https://t.me/news/2")
TELETHON = {"_": "Message", "id": 2, "peer_id": {"channel_id": 77}, "date": ISO, "message": TELEGRAM.text}
MORE = ("more", {"count": 2, "children": ["c8", "c9"]})

POSTS |= {
    "quote v1": (QUOTING_V1, changed("tweet v1", text=quoting("@wire"))),
    "retweet of a quote v1": (
        RETWEET_V1 | {"retweeted_status": QUOTING_V1},
        changed("search v1", text="RT @wire: " + quoting("@wire")),
    ),
    "quote v2, renamed": (
        {
            "data": [QUOTING_V2 | {"edit_history_post_ids": ["20", "24"]}],
            "includes": WIRE | {"posts": [{"id": "23", "author_id": "1", "note_post": {"text": FULL}}]},
        },
        [replace(tweet("24", quoting("@wire"), "wire"), id="20", edited=True)],
    ),
    "quote v2 of an earlier post": (
        {"data": [STREAMED_V2["data"], QUOTING_V2], "includes": WIRE},
        [tweet("23", FULL, "wire"), tweet("24", quoting("@wire"), "wire")],
    ),
    "x web client": (
        {
            "rest_id": "11",
            "legacy": {"id_str": "11", "created_at": ISO, "full_text": "Badger…"},
            "note_tweet": {"note_tweet_results": {"result": {"text": FULL}}},
            "core": {"user_results": {"result": {"core": {"screen_name": "wire"}}}},
        },
        [tweet("11", FULL, "wire")],
    ),
    "vk repost": (wall(text=""), changed("vk", text="Ставки снижены")),
    "vk replies": (
        {"owner_id": -1, "from_id": 5, "id": 1, "date": NOON, "text": "Rates down"}
        | {"thread": {"items": [{"from_id": 6, "id": 2, "date": NOON, "text": "At last"}]}},
        [
            Message("Rates down", "-1_1", NOON, "id5", "vk.com", "https://vk.com/wall-1_1"),
            Message("At last", "-1_2", NOON, "id6", "vk.com", "https://vk.com/wall-1_2"),
        ],
    ),
    "youtube thread": (
        {
            "items": [
                {
                    "snippet": {"topLevelComment": under_video("a")},
                    "replies": {"comments": [under_video("b")]},
                }
            ]
        },
        [Message("Rates\ndown", id, NOON, "@fan", "youtube.com") for id in "ab"],
    ),
    "mastodon quote": (
        TOOT
        | {
            "reblog": None,
            "url": TOOTED[-1],
            "content": '<p class="quote-inline">RE: <a href="x"><span>x</span></a></p><p>Not again</p>',
            "quote": {"state": "accepted", "quoted_status": {"content": FULL, "account": {"acct": "wire"}}},
        },
        changed("mastodon", text=quoting("@wire")),
    ),
    "mastodon outbox": ({"type": "OrderedCollection", "orderedItems": [activity()]}, [NOTED]),
    "activitypub page": (NOTE | {"type": "Page"}, [NOTED]),
    "mastodon update": (activity("Update", updated=ISO), [replace(NOTED, edited=True)]),
    "bluesky quote of an earlier post": (
        [SKEET, skeet("q", text="Not again", embed={"record": {"uri": SKEET_URI}})],
        [skeeted(FULL), skeeted(quoting("did:plc:a"), "q")],
    ),
    "bluesky quote of an unseen post": (
        skeet("q", text="Not again", embed={"record": {"uri": SKEET_URI}}),
        [skeeted("Not again", "q")],
    ),
    "jetstream repost, and its undoing": (
        [SKEET, reposting("k"), reposting("k", "delete")],
        [
            skeeted(FULL),
            replace(skeeted(FULL, author="did:plc:f"), id=REPOST_URI),
            deleted(REPOST_URI, "bsky.app", NOON),
        ],
    ),
    "jetstream repost of a quote": (
        [SKEET, skeet("q", text="Not again", embed={"record": {"uri": SKEET_URI}}), reposting("q")],
        [
            skeeted(FULL),
            skeeted(quoting("did:plc:a"), "q"),
            replace(skeeted(quoting("did:plc:a"), "q", "did:plc:f"), id=REPOST_URI),
        ],
    ),
    "bluesky search": ({"posts": [QUOTING_VIEW]}, [skeeted(quoting("@b.example"), author="wire.example")]),
    "bluesky repost": (
        {"feed": [{"post": VIEW, "reason": REPOST}]},
        changed("bluesky post", id=f"{SKEET_URI}#repost-did:plc:f", ts=NOON + 60, author="fan.example"),
    ),
    "bluesky thread": (
        {"thread": {"post": VIEW, "replies": [{"post": VIEW | {"uri": SKEET_URI[:-1] + "r"}}]}},
        [skeeted(FULL, key, "wire.example") for key in "kr"],
    ),
    "bot updates": (
        {"ok": True, "result": [{"update_id": 1, "channel_post": BOT_POST}, {"update_id": 2, "poll": {}}]},
        [IN_CHANNEL],
    ),
    "bot edit": (BOT_POST | {"edit_date": 1709294460}, [replace(IN_CHANNEL, edited=True)]),
    "telethon": (TELETHON | {"views": 9}, changed("telegram chat", author="77", source="Telegram", reach=9)),
    "telethon history": (
        {"messages": [TELETHON, {"_": "MessageService"}], "chats": [CHANNEL | {"_": "Channel", "id": 77}]},
        [IN_CHANNEL],
    ),
    "reddit thread": (
        [listing(("t1", COMMENT | {"replies": listing(("t1", COMMENT | {"id": "c2"}), MORE)}), MORE)],
        [*changed("reddit comment"), *changed("reddit comment", id="t1_c2")],
    ),
}
