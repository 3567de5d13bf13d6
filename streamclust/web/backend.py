"""The server's way to Redis. However many readers there are, it reads and computes each thing once."""

from functools import cached_property

import redis

from streamclust.config import Settings
from streamclust.errors import UserError
from streamclust.store import reader
from streamclust.store.connection import Client, connect
from streamclust.web.open_views import OpenViews
from streamclust.web.preview import Previews
from streamclust.web.sessions import Sessions
from streamclust.web.shared_answers import SharedAnswers
from streamclust.web.uploads import Uploads

SHARE_SECONDS = 0.1  # One read of a front page serves all readers for this long.


class Backend:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.front_page = SharedAnswers(lambda name: reader.front_page(self.client, name), SHARE_SECONDS)
        self.last_event_id = SharedAnswers(
            lambda name: reader.last_event_id(self.client, name), SHARE_SECONDS
        )
        self.statuses = SharedAnswers(lambda _: reader.statuses(self.client), 5 * SHARE_SECONDS)
        self.sessions = Sessions(lambda: self.client, settings.token) if settings.token else None
        self.uploads = Uploads(settings)
        self.previews = Previews(lambda: self.client, settings)
        self.views = OpenViews(lambda: self.client, settings)

    @cached_property
    def client(self) -> Client:
        """Connects at first use, so that the page can say so when Redis is away."""
        try:
            return connect(self.settings)
        except UserError as error:
            raise redis.ConnectionError(str(error)) from None

    def note_change(self, name: str) -> None:
        """Whoever has changed something expects to see it in the very next answer."""
        self.front_page.forget(name)
        self.statuses.forget("")
