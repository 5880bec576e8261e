"""Reaching the brokers. aiokafka moves messages and kafka-python administers; both take the same arguments."""

import ssl
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

from kafka import errors
from kafka.admin import KafkaAdminClient

from tamis.config.kafka import KafkaSettings, SslSettings
from tamis.errors import TamisError

Connection = dict[str, Any]

_ATTEMPT_MS = 5000


def connection(settings: KafkaSettings) -> Connection:
    """The keyword arguments of a client."""
    protocol = settings.security.protocol
    arguments: Connection = {
        "bootstrap_servers": [address.strip() for address in settings.broker.split(",")],
        "security_protocol": protocol,
    }
    for address in arguments["bootstrap_servers"]:
        host, _, port = address.rpartition(":")
        if not host or "/" in host or not port.isdecimal() or int(port) > 0xFFFF:
            raise TamisError(f"kafka.broker: expected HOST:PORT, such as 127.0.0.1:9092, but found {address!r}.")
    if protocol.endswith("SSL"):
        arguments["ssl_context"] = _tls(settings.ssl)
    if protocol.startswith("SASL"):
        if settings.sasl.username is None or settings.sasl.password is None:
            raise TamisError(f"{protocol} needs kafka.sasl.username and kafka.sasl.password.")
        arguments["sasl_mechanism"] = settings.sasl.mechanism
        arguments["sasl_plain_username"] = settings.sasl.username
        arguments["sasl_plain_password"] = settings.sasl.password.get_secret_value()
    elif settings.sasl.username is not None:
        raise TamisError(f"kafka.sasl.username is set, but {protocol} has no login. Set kafka.security.protocol.")
    return arguments


def _tls(settings: SslSettings) -> ssl.SSLContext:
    password = settings.key.password.get_secret_value() if settings.key.password else ""
    try:
        context = ssl.create_default_context(cafile=settings.ca.location)
        if settings.certificate.location:
            context.load_cert_chain(settings.certificate.location, settings.key.location, password)
    except OSError as error:
        raise TamisError(f"kafka.ssl: cannot load a certificate or key ({error}). Expected files in PEM.") from error
    return context


@contextmanager
def administering(arguments: Connection, patience: float = 0) -> Iterator[KafkaAdminClient]:
    """An admin client. It waits `patience` seconds for a broker that is still starting."""
    try:
        with closing(_connect(arguments, time.monotonic() + patience)) as admin:
            yield admin
    except errors.KafkaError as error:
        raise TamisError(f"Kafka refused a request: {error}") from error


def _connect(arguments: Connection, deadline: float) -> KafkaAdminClient:
    brokers = ",".join(arguments["bootstrap_servers"])
    while True:
        try:
            return KafkaAdminClient(**arguments, client_id="tamis", bootstrap_timeout_ms=_ATTEMPT_MS)
        except (errors.SaslAuthenticationFailedError, errors.UnsupportedSaslMechanismError) as error:
            raise TamisError(
                f"Kafka at {brokers} refused the login. Check kafka.sasl.mechanism, username and password."
            ) from error
        except errors.KafkaError as error:
            if time.monotonic() >= deadline:
                raise TamisError(
                    f"Cannot reach Kafka at {brokers} over {arguments['security_protocol']} ({error}). "
                    "Check --broker, kafka.security.protocol and kafka.ssl, or start a broker with `tamis broker`."
                ) from error
            time.sleep(0.5)
