"""A brief as a letter to a destination."""

from streamclust.brief.as_html import as_html
from streamclust.brief.as_text import as_plain_text
from streamclust.brief.content import Brief
from streamclust.brief.formats import file_name
from streamclust.brief.outline import outline
from streamclust.brief.words import Words
from streamclust.delivery import Attachment, Letter
from streamclust.delivery.addresses import Kind

_CHAT_ROOM = 3800  # characters. A chat cuts its text off at 4,000, which would lose the last sections


def as_letter(id: str, brief: Brief, say: Words, kind: Kind) -> Letter:
    words, totals = outline(brief, say), brief.subject.totals
    counts = {"posts": totals.posts, "negative": totals.tone.negative}
    subject = say("mail_subject", name=brief.subject.name, day=say.day(brief.until), **counts)
    text, html = as_plain_text(words), as_html(words)
    if kind in ("slack", "telegram") and len(subject + text) > _CHAT_ROOM:
        text = as_plain_text(words, short=True)
    return Letter(
        id=id,
        subject=subject,
        text=text,
        html=html,
        attachment=Attachment(file_name(brief, say, "html"), html.encode()) if kind == "telegram" else None,
        fields={"id": id, "type": "brief", "subject": subject, "text": text, "brief": brief},
    )
