"""TLS, logins and ACLs, on an Apache Kafka that demands them."""

import ssl
import uuid
from pathlib import Path

import pytest
from kafka import KafkaAdminClient, admin
from msgspec.structs import replace

from streamclust.config import Settings
from streamclust.errors import UserError
from streamclust.kafka import client, tls
from streamclust.kafka.producer import Producer
from tests.kafka.brokers import cluster
from tests.kafka.stand_ins import TokenService
from tests.servers import free_port, make_topic, until
from tests.service.harness import Service, fails, posts, succeeds, value

PASSWORD = "kafka-s3cret"
MODULES = "org.apache.kafka.common.security"


class Secured:
    """Its plain listener is the administrator's. Whoever logs in has only the rights that `allow` gives."""

    def __init__(self, node, ports, certificates):
        self.node, self._ports, self._certificates = node, ports, certificates
        self.admin = KafkaAdminClient(bootstrap_servers=node.address)

    def settings(self, user, mechanism="SCRAM-SHA-512", **more):
        login = {"kafka_sasl": mechanism, "kafka_user": user, "kafka_password": PASSWORD}
        if mechanism.startswith("SCRAM"):
            self.admin.alter_user_scram_credentials(
                [admin.UserScramCredentialUpsertion(user, mechanism, PASSWORD)]
            )
        address = f"127.0.0.1:{self._ports['SASL_SSL']}"
        return Settings(kafka=address, kafka_tls=True, kafka_ca=self._certificates.ca, **login | more)

    def by_certificate(self):
        ca, cert, key = self._certificates
        address = f"127.0.0.1:{self._ports['SSL']}"
        return Settings(kafka=address, kafka_tls=True, kafka_ca=ca, kafka_cert=cert, kafka_key=key)

    def allow(self, user, operations, name, kind="TOPIC"):
        rights = self._rights(user, operations, name, kind)
        self.admin.create_acls(rights)
        until(lambda: all(self.admin.describe_acls(right)[0] for right in rights))

    def revoke(self, user, operations, name):
        rights = self._rights(user, operations, name, "TOPIC")
        self.admin.delete_acls(rights)
        until(lambda: not any(self.admin.describe_acls(right)[0] for right in rights))

    def _rights(self, user, operations, name, kind):
        resource = admin.ResourcePattern(admin.ResourceType[kind], name)
        return [
            admin.ACL(f"User:{user}", "*", admin.ACLOperation[one], admin.ACLPermissionType.ALLOW, resource)
            for one in operations.upper().split()
        ]


@pytest.fixture(scope="module")
def secured(certificates, tmp_path_factory):
    folder, ports = tmp_path_factory.mktemp("secured"), {"SASL_SSL": free_port(), "SSL": free_port()}
    (folder / "own.pem").write_text(Path(certificates.key).read_text() + Path(certificates.cert).read_text())
    logins = {
        "plain": f'plain.PlainLoginModule required user_plain="{PASSWORD}"',
        "scram-sha-256": "scram.ScramLoginModule required",
        "scram-sha-512": "scram.ScramLoginModule required",
        "oauthbearer": "oauthbearer.OAuthBearerLoginModule required "
        'unsecuredLoginStringClaim_sub="broker" unsecuredValidatorRequiredScope="kafka"',
    }
    properties = {
        "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
        "super.users": "User:ANONYMOUS",
        "ssl.keystore.type": "PEM",
        "ssl.keystore.location": folder / "own.pem",
        "ssl.truststore.type": "PEM",
        "ssl.truststore.location": certificates.ca,
        "listener.name.ssl.ssl.client.auth": "required",
        "connections.max.reauth.ms": 3_600_000,  # with it, a session also ends when its token does
        "sasl.enabled.mechanisms": ",".join(logins).upper(),
    }
    for name, module in logins.items():
        properties[f"listener.name.sasl_ssl.{name}.sasl.jaas.config"] = f"{MODULES}.{module};"
    with cluster(folder, properties=properties, secured=ports) as [node]:
        secured = Secured(node, ports, certificates)
        with secured.admin:
            yield secured


def reader(secured, settings, user, tmp_path):
    """A service whose user may read and write a new topic."""
    service = Service(replace(settings, topic=make_topic(secured.node.address)), tmp_path)
    secured.allow(user, "describe read write", service.settings.topic)
    secured.allow(user, "read", service.settings.group, "GROUP")
    service.subscribe()
    return service


def test_each_command_works_with_just_its_documented_rights(secured, redis_url, tmp_path):
    topics = {"topic": uuid.uuid4().hex, "routed_topic": uuid.uuid4().hex}
    users = {verb: secured.settings(verb, redis=redis_url, **topics) for verb in ("feed", "route", "run")}
    file = tmp_path / "posts.jsonl"
    file.write_bytes(b"\n".join(map(value, posts(300))))
    with Service(users["run"], tmp_path) as service:
        service.subscribe()
        secured.allow("feed", "describe write create", topics["topic"])
        succeeds(users["feed"], "feed", str(file))
        assert "TopicAuthorizationFailed" in fails(service.settings, "run")

        secured.allow("route", "describe read", topics["topic"])
        secured.allow("route", "describe write create", topics["routed_topic"])
        secured.allow("route", "read", f"{service.settings.group}-route", "GROUP")
        router = service.start("route", kafka_user="route")
        secured.allow("run", "describe read", topics["routed_topic"])
        worker = service.start()
        worker.logged("GroupAuthorizationFailed")
        secured.allow("run", "read", service.settings.group, "GROUP")
        service.counts_exactly(300)

        # A refusal kills the client's producer, and once the router went on without one.
        secured.revoke("route", "write", topics["routed_topic"])
        file.write_bytes(b"\n".join(map(value, posts(300, 300))))
        succeeds(users["feed"], "feed", str(file))
        router.logged("TopicAuthorizationFailed")
        assert {router.get("/readyz")[0] for _ in range(5)} == {503}
        secured.allow("route", "write", topics["routed_topic"])
        service.counts_exactly(600)
        service.wait(lambda: router.get("/readyz")[0] == 200)

        secured.revoke("run", "read", topics["routed_topic"])
        worker.logged("TopicAuthorizationFailed")
        file.write_bytes(b"\n".join(map(value, posts(300, 600))))
        succeeds(users["feed"], "feed", str(file))
        secured.allow("run", "read", topics["routed_topic"])
        service.counts_exactly(900)
        assert PASSWORD not in worker.log() + router.log()


def test_a_client_certificate_is_a_login(secured, redis_url, tmp_path):
    with reader(secured, replace(secured.by_certificate(), redis=redis_url), "CN=test", tmp_path) as service:
        service.start()
        service.send_more(100)
        service.counts_exactly(100)


@pytest.mark.parametrize("mechanism", ["PLAIN", "SCRAM-SHA-256"])
def test_the_other_passwords(secured, mechanism):
    user, topic = mechanism.lower(), make_topic(secured.node.address, 3)
    secured.allow(user, "describe write", topic)
    with Producer(secured.settings(user, mechanism, topic=topic)) as producer:
        assert producer.partitions() == 3


def test_oauth_outlasts_its_tokens_and_an_outage_of_their_service(secured, redis_url, tmp_path):
    with TokenService(lifetime=6) as tokens:
        oauth = {"kafka_password": tokens.SECRET, "kafka_token_url": tokens.url, "kafka_scope": "kafka"}
        settings = secured.settings("client", "OAUTHBEARER", redis=redis_url, **oauth)
        with reader(secured, settings, "client", tmp_path) as service:
            worker = service.start()
            service.send_more(100)
            service.counts_exactly(100)
            tokens.outage = (503, {})
            service.wait(lambda: worker.get("/readyz")[0] == 503)
            tokens.outage = None
            service.send_more(100)
            service.counts_exactly(200)
            assert not [secret for secret in (tokens.SECRET, *tokens.given) if secret in worker.log()]


def test_a_failure_to_connect_names_its_cause(secured):
    def says(words, settings, **wrong):
        said = []

        def attempt():
            with pytest.raises(UserError) as refused:
                client.connect(replace(settings, **wrong), bootstrap_timeout_ms=1000)
            said.append(str(refused.value))
            return words in said[-1]

        until(attempt, what=lambda: said)  # on a busy machine, so short an attempt may only time out

    scram, certified = secured.settings("nobody"), secured.by_certificate()
    says("refused the login", scram, kafka_password="wrong")
    says("certificate verify failed", scram, kafka_ca=None)
    says("Hostname mismatch", scram, kafka=scram.kafka.replace("127.0.0.1", "localhost"))
    says("kafka_cert", certified, kafka_cert=None, kafka_key=None)
    with TokenService(lifetime=60) as tokens:
        oauth = secured.settings("client", "OAUTHBEARER", kafka_token_url=tokens.url)
        says("kafka_token_url: it answered 401", oauth)
        says("refused the login", oauth, kafka_password=tokens.SECRET, kafka_scope="another")


def test_an_own_authority_is_judged_alike_by_every_python(certificates, monkeypatch):
    def as_from_3_13(usual=ssl.create_default_context):
        context = usual()
        context.verify_flags |= ssl.VERIFY_X509_STRICT
        return context

    monkeypatch.setattr(ssl, "create_default_context", as_from_3_13)
    settings = Settings(kafka_tls=True, kafka_ca=certificates.ca)
    for context in (tls.for_brokers(settings), tls.for_web(settings)):
        assert not context.verify_flags & ssl.VERIFY_X509_STRICT
        assert (context.verify_mode, context.check_hostname) == (ssl.CERT_REQUIRED, True)
