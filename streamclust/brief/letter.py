"""A brief as a letter to a destination."""

from streamclust.brief.as_html import as_html
from streamclust.brief.as_text import as_plain_text
from streamclust.brief.content import Brief
from streamclust.brief.formats import file_name
from streamclust.brief.outline import outline
from streamclust.brief.words import Words
from streamclust.delivery import Attachment, Letter


def as_letter(id: str, brief: Brief, say: Words, *, attached: bool) -> Letter:
    """A chat cuts a long text short, so one that takes files has the whole `attached`."""
    words, totals = outline(brief, say), brief.subject.totals
    counts = {"posts": totals.posts, "negative": totals.tone.negative}
    subject = say("mail_subject", name=brief.subject.name, day=say.day(brief.until), **counts)
    text, html = as_plain_text(words), as_html(words)
    return Letter(
        id=id,
        subject=subject,
        text=text,
        html=html,
        attachment=Attachment(file_name(brief, say, "html"), html.encode()) if attached else None,
        fields={"id": id, "type": "brief", "subject": subject, "text": text, "brief": brief},
    )
