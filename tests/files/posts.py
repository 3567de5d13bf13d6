"""Invented posts, in the shapes that the platforms write, each with the messages that it should give."""

from streamclust.message import Message

NOON = 1709294400.0  # 2024-03-01 12:00 UTC
ISO = "2024-03-01T12:00:00.000Z"
FULL = "Badger & Co opens forty branches in the north"


def tweet(id, text, author, geo=None):
    return Message(text, id, NOON, author, "x.com", f"https://x.com/{author}/status/{id}", geo)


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
                "copy_history": [{"id": 4, "text": "Ставки снижены"}],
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
VK_TEXT = "Читайте Барсукбанк\nСтавки снижены"
TOOTED = (TOOT["uri"], NOON, "fan@toot.example", "toot.example", "https://news.example/@wire/1")
SKEETED = (NOON, "did:plc:a", "bsky.app", "https://bsky.app/profile/did:plc:a/post/k")

POSTS = {
    "tweet v1": (TWEET_V1, [tweet("11", FULL, "wire", "55.7,37.6")]),
    "search v1": ({"statuses": [RETWEET_V1]}, [tweet("12", f"RT @wire: {FULL}", "fan", "Kazan, Russia")]),
    "deletion v1": ({"delete": {"status": {"id": 11}}}, []),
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
        [Message(FULL, "t3_c1", NOON, None, "r/banks", "https://www.reddit.com/r/banks/c1")],
    ),
}
