"""Subscriptions with categories, for the tests of the API and of the page."""

from streamclust.store import categories
from tests.categories.posts import CATEGORIES, DAY, posts

STREAM = posts(240, step=DAY // 16)  # 15 days


def filled(site, stream, name=None, defined=CATEGORIES):
    watch = site.watch(name)
    for post in stream:
        watch.post(post.text, 1, post.ts)
    categories.write(site.redis.client, watch.name, defined, None)
    return watch.settle()
