"""When tokens are asked for, and what is sent with them."""

import pytest
from kafka.net.sasl.oauth import SaslMechanismOAuth

from streamclust.config import Settings
from streamclust.kafka import client, oauth
from tests.kafka.stand_ins import TokenService


@pytest.fixture
def service():
    with TokenService(lifetime=1000) as service:
        yield service


def settings(service, **more):
    login = {"kafka_sasl": "OAUTHBEARER", "kafka_user": "client", "kafka_password": service.SECRET}
    return Settings(kafka_token_url=service.url, **login, **more)


def test_a_token_is_renewed_halfway_and_serves_to_its_end_in_an_outage(service, monkeypatch):
    def token_at(second):
        with monkeypatch.context() as patch:
            patch.setattr(oauth, "time", type("Clock", (), {"monotonic": lambda: second}))
            return service.given.index(tokens.token())

    tokens = oauth.TokenProvider(settings(service))
    assert [token_at(second) for second in (0, 499, 500)] == [0, 0, 1]
    service.outage = (503, {})
    assert [token_at(second) for second in (1000, 1001, 1499)] == [1, 1, 1]
    assert len(service.asked) == 4
    with pytest.raises(oauth.NoToken, match="503"):
        token_at(1500)


def test_clients_share_a_token_and_send_the_extensions_with_it(service):
    given = settings(service, kafka_extensions={"logicalCluster": "lkc-1"})
    sent = {SaslMechanismOAuth(**client.client_options(given)).auth_bytes() for _ in range(2)}
    [token] = service.given
    assert sent == {f"n,,\1auth=Bearer {token}\1logicalCluster=lkc-1\1\1".encode()}
