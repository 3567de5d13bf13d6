import html
import json
import time
from concurrent.futures import ThreadPoolExecutor
from email.utils import formatdate
from itertools import pairwise

import pytest

from streamclust.config import Settings, load_settings
from streamclust.delivery import Attachment, Letter, Undelivered, chosen, destinations, send
from streamclust.errors import UserError
from streamclust.store import turns
from tests.servers import free_port

TELEGRAM = "tgram://123456:secret-token/-100200"
MARKUP = '<b>Сбой</b> &amp; <a href="http://x.example">*a*</a> <!channel>\n\n_b_ \\n :smile:'
LETTER = Letter("7", "Subject", MARKUP)


@pytest.fixture
def deliver(redis_client, receiver, monkeypatch):
    """With `receiver`, so that nothing goes to Telegram."""
    monkeypatch.setattr(turns, "GAP", 0.01)
    monkeypatch.setattr(turns, "PATIENCE", 0.3)

    def deliver(url, letter=LETTER):
        send(redis_client, destinations(Settings(destinations={"desk": url}))["desk"], letter)

    return deliver


def failure(deliver, url, letter=LETTER):
    with pytest.raises(Undelivered) as error:
        deliver(url, letter)
    assert "secret" not in str(error.value)
    return error.value


def test_an_email_keeps_text_as_text(deliver, mailbox):
    subject = "Hi\r\nBcc: other@a.example =?utf-8?q?x?="
    deliver(mailbox.url, Letter("7", subject, MARKUP))
    [mail] = mailbox.taken
    assert mail["Subject"].replace("\u2060", "") == " ".join(subject.split())
    assert (mail["To"], mail["Bcc"], mail.get_content_type()) == ("press@a.example", None, "text/plain")
    assert mail.get_content().splitlines() == MARKUP.splitlines()


def test_an_email_carries_html_and_a_file(deliver, mailbox):
    deliver(mailbox.url, Letter("7", "Сводка", "plain", "<p>rich</p>", Attachment("сводка.xlsx", b"\0\1")))
    [mail] = mailbox.taken
    [file] = mail.iter_attachments()
    assert "<p>rich</p>" in mail.get_body(["html"]).get_content()
    assert (mail["Subject"], file.get_filename(), file.get_content()) == ("Сводка", "сводка.xlsx", b"\0\1")


@pytest.mark.parametrize(("reply", "permanent"), [("451 try later", False), ("550 no such user", True)])
def test_a_mail_servers_refusal_is_sorted(deliver, mailbox, reply, permanent):
    mailbox.failures = [f"{reply} {mailbox.PASSWORD}"]
    error = failure(deliver, mailbox.url)
    assert (str(error), error.permanent) == (f"SMTP {reply} ***", permanent)


def test_a_wrong_password_is_permanent_and_a_closed_port_is_not(deliver, mailbox):
    error = failure(deliver, mailbox.url.replace("-word", "-wrong"))
    assert error.permanent and "SMTP 535" in str(error)
    error = failure(deliver, f"mailto://127.0.0.1:{free_port()}?from=bot@a.example")
    assert not error.permanent and "refused" in str(error)


def test_telegram_keeps_text_as_text(deliver, receiver):
    deliver(TELEGRAM, LETTER._replace(text=f"{MARKUP} (@admin) https://a.example/@b"))
    [sent] = receiver.taken
    assert (sent["chat_id"], sent["parse_mode"], "<" in sent["text"]) == (-100200, "HTML", False)
    shown = html.unescape(sent["text"]).splitlines()
    assert (
        shown == f"Subject\n{MARKUP} (@\u2060admin) https://a.example/@b".replace("\n\n", "\n").splitlines()
    )


def test_telegram_gets_one_message_within_its_limit_and_the_file(deliver, receiver):
    deliver(TELEGRAM, Letter("7", "Subject", "😡<" * 5000, attachment=Attachment("brief.html", b"whole")))
    text, file = receiver.taken
    assert 7000 < len(html.unescape(text["text"]).encode("utf-16-le")) <= 2 * 4096
    assert b'filename="brief.html"' in file and b"whole" in file


@pytest.mark.parametrize("attachment", [None, Attachment("brief.html", b"whole")])
def test_telegrams_refusals_are_sorted(deliver, receiver, attachment):
    letter = LETTER._replace(attachment=attachment)
    slow_down = {"description": "Too Many Requests: retry after 7", "parameters": {"retry_after": 7}}
    receiver.failures = [(403, {}, json.dumps({"description": "Forbidden: bot was blocked"})), 502]
    receiver.failures.append((429, {"Retry-After": "7"}, json.dumps(slow_down)))
    blocked, down, paused = (failure(deliver, TELEGRAM, letter) for _ in range(3))
    assert blocked.permanent and "HTTP 403" in str(blocked)
    assert attachment or "bot was blocked" in str(blocked)
    assert (down.permanent, paused.permanent, paused.retry_after) == (False, False, 7)


def test_slack_tells_why_it_refuses_for_good(deliver, receiver):
    receiver.failures = [(404, {}, "channel_not_found"), (400, {}, f"no such page: {receiver.url}"), 500]
    errors = [failure(deliver, f"slack+{receiver.url}") for _ in range(3)]
    assert [(str(error), error.permanent) for error in errors] == [
        ("HTTP 404 channel_not_found", True),
        ("HTTP 400", True),
        ("HTTP 500", False),
    ]


def test_a_plain_webhook_is_given_up_when_it_blames_the_request(deliver, receiver):
    receiver.failures = [302, 408, 503, 401, 404, 410]
    assert [failure(deliver, receiver.url).permanent for _ in range(6)] == [False] * 3 + [True] * 3
    deliver(receiver.url)
    assert (receiver.taken, receiver.keys[-1]) == ([{"id": "7", "subject": "Subject", "text": MARKUP}], "7")


@pytest.mark.parametrize("as_date", [False, True])
def test_nothing_is_sent_during_the_pause_that_a_receiver_asked_for(deliver, receiver, as_date):
    pause = formatdate(time.time() + 600, usegmt=True) if as_date else "600"
    receiver.failures = [(429, {"Retry-After": pause}, "")]
    assert all(500 < failure(deliver, receiver.url).retry_after <= 600 for _ in range(2))
    assert len(receiver.keys) == 1


def test_all_senders_together_keep_to_one_letter_a_second(redis_client, receiver, monkeypatch):
    monkeypatch.setattr(turns, "PATIENCE", 60)
    [destination] = destinations(Settings(webhooks=(receiver.url,))).values()
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda _: send(redis_client, destination, LETTER), range(3)))
    assert [later - earlier > 0.99 for earlier, later in pairwise(receiver.times)] == [True, True]


@pytest.mark.parametrize(
    "url", ["secret", "file:///secret", "http://", "tgram://secret", "tgram://1:secret", "mailto://secret"]
)
def test_a_wrong_address_is_named_and_not_quoted(deliver, url):
    with pytest.raises(UserError, match="the address of desk must") as error:
        deliver(url)
    assert "secret" not in str(error.value)


def test_destinations_are_chosen_by_name(monkeypatch):
    monkeypatch.setenv("STREAMCLUST_DESTINATIONS", f"дежурный={TELEGRAM},pr=https://hooks.slack.com/secret")
    settings = load_settings(webhooks=["https://a.example/secret"])
    found = chosen(settings, ["дежурный", "pr", "webhook-1"])
    assert [one.kind for one in found] == ["telegram", "slack", "webhook"]
    assert "secret" not in repr(found)
    with pytest.raises(UserError, match="the settings have webhook-1, дежурный, pr"):
        chosen(settings, ["press"])
