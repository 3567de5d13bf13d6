"""The phrases of the HTML report, as ICU message patterns in English and in Russian."""

from datetime import UTC, datetime, tzinfo

from streamclust.domain.message import SECONDS_END
from streamclust.domain.phrases import fill
from streamclust.domain.schedule import Language


def _counted(one: str, many: str, russian: str) -> tuple[str, str]:
    """A phrase for the number `n` of something. `russian` has the forms for 1, 2 and 5."""
    ru_one, ru_few, ru_many = russian.split("|")
    return (
        f"{{n, plural, one {{# {one}}} other {{# {many}}}}}",
        f"{{n, plural, one {{# {ru_one}}} few {{# {ru_few}}} other {{# {ru_many}}}}}",
    )


PHRASES = {
    "messages": _counted("message", "messages", "сообщение|сообщения|сообщений"),
    "stories": _counted("story", "stories", "сюжет|сюжета|сюжетов"),
    "authors": _counted("author", "authors", "автор|автора|авторов"),
    "copies": _counted("time", "times", "раз|раза|раз"),
    "texts": _counted(
        "distinct text", "distinct texts", "уникальный текст|уникальных текста|уникальных текстов"
    ),
    "some_stories": ("{n, number} of {whole, number} stories", "Сюжетов: {n, number} из {whole, number}"),
    "summary": ("{stories} from {messages}", "{stories} · {messages}"),
    "made": ("made {time}", "составлен {time}"),
    "zone": ("all times are {zone}", "часовой пояс: {zone}"),
    "all_time": ("Messages of all time", "Сообщения за всё время"),
    "period": ("Messages {ends}", "Сообщения {ends}"),
    "since": ("from {time}", "с {time}"),
    "until": ("until {time}", "по {time}"),
    "query": ("that match “{query}”", "по запросу «{query}»"),
    "category": ("in the category “{category}”", "в категории «{category}»"),
    "only_tone": ("only {tone} ones", "тональность: {tone}"),
    "only_hidden": ("only muted stories, spam and chatter", "только скрытые сюжеты, спам и болтовня"),
    "only_story": ("only story {id}", "только сюжет {id}"),
    "left_out": (
        "{n, number} more in muted stories, spam and chatter are left out",
        "не вошли скрытые сюжеты, спам и болтовня: ещё {n, number}",
    ),
    "whole_headlines": (
        "Headlines and keywords are those of whole stories, and may come from outside this selection.",
        "Заголовки и ключевые слова относятся к сюжетам целиком и могут быть взяты из сообщений вне выборки.",
    ),
    "incomplete": (
        "Messages up to {time} are incomplete: {reasons}.",
        "Сообщения до {time} неполны: {reasons}.",
    ),
    "missing_expired": (
        "{n, number} have expired and are only counted",
        "учтены, но уже не хранятся — {n, number}",
    ),
    "missing_too_old": (
        "{n, number} came too late to be kept or counted",
        "пришли слишком поздно и не учтены — {n, number}",
    ),
    "missing_earlier_query": (
        "some counts were made under an earlier query",
        "часть подсчитана по прежнему запросу",
    ),
    "missing": ("they have expired", "срок их хранения истёк"),
    "positive": ("positive", "позитив"),
    "neutral": ("neutral", "нейтрально"),
    "negative": ("negative", "негатив"),
    "unknown": ("of unknown tone", "тональность неизвестна"),
    "tone_count": ("{n, number} {tone}", "{tone} — {n, number}"),
    "reach": ("reach {n, number}", "охват {n, number}"),
    "expired": ("{n, number} no longer kept", "уже не хранятся: {n, number}"),
    "seen": ("{first} to {last}", "{first} – {last}"),
    "whole_size": ("the whole story has {messages}", "во всём сюжете {messages}"),
    "part_of": ("Part of: {headline}", "Связан с сюжетом: {headline}"),
    "story": ("story {id}", "сюжет {id}"),
    "examples": ("Examples", "Примеры"),
    "original": ("original", "оригинал"),
    "chart": ("Messages over time", "Сообщения по времени"),
}


class ReportWords:
    """The language and the time zone of a report's reader."""

    def __init__(self, language: Language = "en", zone: tzinfo = UTC) -> None:
        self.language, self.zone = language, zone

    def __call__(self, key: str, **values: str | int) -> str:
        return fill(PHRASES[key], self.language, **values)

    def time(self, ts: float | None) -> str:
        """An end of a range may lie beyond the calendar, and is then shown as the calendar's end."""
        if ts is None:
            return ""
        return datetime.fromtimestamp(min(max(ts, 0), SECONDS_END), self.zone).isoformat(" ")[:16]
