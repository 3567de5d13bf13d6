from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

import streamclust
from streamclust import Message
from streamclust.domain.quoting import split_quote, with_quote
from streamclust.files.message_file import read_messages
from streamclust.text.analyzer import Analyzer
from streamclust.text.matcher import Matcher

FERRY = "Ferry runs aground near Port Alder, all passengers rescued"
texts = st.text("ab “”:@\n", min_size=1).map(str.strip)


@settings(derandomize=True, deadline=None)
@given(texts, st.none() | texts, texts)
def test_a_quote_comes_apart_as_it_was_put_together(comment, author, quoted):
    assert split_quote(with_quote(comment, author, quoted)) == (comment, quoted)
    assert split_quote(comment) == (comment, "")


def test_one_comment_on_two_posts_goes_to_two_stories_and_matches_by_each():
    [posts] = read_messages(Path(__file__).parent / "files/exports/quote-tweets.jsonl")
    found = streamclust.cluster(posts)
    assert found.labels == [1, 2, 1, 2]
    assert {story.headline for story in found.stories} == {post.text for post in posts[:2]}
    matcher = Matcher({"quoted": "ferry", "own": "unbelievable"}, Analyzer.load().tokenizer)
    assert matcher.match(posts) == {"quoted": [0, 2], "own": [2, 3]}


def test_a_long_comment_does_not_outweigh_what_it_quotes():
    rant = "Tea prices soar in Kenya after the drought, and growers in Kericho demand a subsidy"
    posts = [FERRY, rant, with_quote(rant, "@port", FERRY), with_quote(rant, "@port", "https://t.co/picture")]
    assert streamclust.cluster(list(map(Message, posts))).labels == [1, 2, 1, 2]
