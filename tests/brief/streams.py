"""Views with stories of known sizes, times and tones."""

from datetime import UTC, datetime
from zoneinfo import ZoneInfo

from streamclust.brief.asking import Asked
from streamclust.brief.counting import count_brief
from streamclust.brief.outline import outline
from streamclust.brief.words import Words
from streamclust.domain.message import Message
from streamclust.engine import view_of
from tests.service.harness import analyzer

HOUR, DAY = 3600, 86400
END = datetime(2024, 3, 12, 9, tzinfo=UTC).timestamp()

OUTAGE = "Card payments fail across Lisbon after a processing outage at Otterbank"
DIVIDEND = "Shareholders approve a record dividend of 14 euros at the annual meeting"
ROBBERY = "Полиция задержала грабителей инкассаторской машины в Самаре"
MUSEUM = "The maritime museum opens an exhibition of Venetian glass on Saturday"
FERRY = "A ferry with 300 passengers runs aground near Tallinn in thick fog"


class Stream:
    def __init__(self):
        self.messages, self._stories = [], {}

    def post(self, text, times, hours_ago, tone="neutral", **fields):
        """Copies of a text a minute apart, each by another author, the last this long before `END`."""
        for left in reversed(range(times)):
            own = {"author": f"reader{len(self.messages)}", "ts": END - HOUR * hours_ago - 60 * left}
            self.messages.append(Message(text, id=len(self.messages), tone=tone, **own | fields))
        self._stories.setdefault(text, len(self._stories) + 1)
        return self

    def story(self, texts, hours_ago, tone, joining=None):
        """Different texts in one story, which is new unless they are `joining` that of an earlier text."""
        for text in texts:
            self.post(text, 1, hours_ago, tone)
            self._stories[text] = self._stories[joining or texts[0]]
        return self

    def view(self):
        return view_of(analyzer(), self.messages, [self._stories[one.text] for one in self.messages])

    def brief(self, since="24h", until=END, now=END, categories=(), bookmark=None):
        asked = Asked(since, until and str(until), UTC, bookmark)
        return count_brief(self.view(), name="Otterbank", asked=asked, categories=categories, now=now)


def eventful():
    """A story of each kind, after a first post that lets both periods be compared."""
    stream = Stream().post("Otterbank opens its doors", 1, 60)
    stream.post(DIVIDEND, 4, 30).post(ROBBERY, 12, 40).post(MUSEUM, 5, 26)
    stream.post(DIVIDEND, 21, 10, "positive").post(ROBBERY, 1, 20).post(MUSEUM, 6, 5).post(FERRY, 3, 2)
    return stream.post(OUTAGE, 1, 1, "negative", author="kim", url="https://example.org/1").post(
        OUTAGE, 8, 0, "negative"
    )


def words(language="en", zone="UTC"):
    return Words(language, ZoneInfo(zone))


def worded(brief, language="en", zone="UTC"):
    return outline(brief, words(language, zone))
