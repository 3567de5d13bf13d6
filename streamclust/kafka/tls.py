"""TLS for brokers, registries and token services: the authorities to trust, and the certificate to show."""

import ssl

from streamclust.config import Settings
from streamclust.errors import UserError


def for_brokers(settings: Settings) -> ssl.SSLContext:
    """With `kafka_ca`, only its authorities are trusted."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT) if settings.kafka_ca else ssl.create_default_context()
    return _with_own_files(context, settings)


def for_web(settings: Settings) -> ssl.SSLContext:
    """A registry or a token service may have a public certificate though the brokers do not."""
    return _with_own_files(ssl.create_default_context(), settings)


def _with_own_files(context: ssl.SSLContext, settings: Settings) -> ssl.SSLContext:
    try:
        if settings.kafka_ca:
            context.load_verify_locations(settings.kafka_ca)
            # Be as lenient as Kafka's own clients. Accept an intermediate certificate as the anchor, and an
            # authority that lacks the key usage that Python 3.13 demands, as those from `openssl req -x509`
            # do.
            context.verify_flags &= ~ssl.VERIFY_X509_STRICT
            context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
        if settings.kafka_cert:
            context.load_cert_chain(settings.kafka_cert, settings.kafka_key)
    except OSError as error:
        raise UserError(f"cannot read the PEM files in kafka_ca, kafka_cert and kafka_key: {error}") from None
    return context
