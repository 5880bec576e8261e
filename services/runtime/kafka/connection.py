"""Reaching the brokers. aiokafka moves messages and kafka-python administers; both take the same arguments."""

import asyncio
import ssl
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from typing import Any

from aiokafka.conn import create_conn
from aiokafka.errors import SaslAuthenticationFailed, UnsupportedSaslMechanismError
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
        with suppress(errors.KafkaError):
            return KafkaAdminClient(**arguments, client_id="tamis", bootstrap_timeout_ms=_ATTEMPT_MS)
        with ThreadPoolExecutor(1) as thread:  # The caller may be inside an event loop.
            cause = thread.submit(asyncio.run, _cause_of_failure(arguments)).result()
        if isinstance(cause, SaslAuthenticationFailed | UnsupportedSaslMechanismError):
            raise TamisError(
                f"Kafka at {brokers} refused the login. Check kafka.sasl's mechanism, username and password."
            )
        if isinstance(cause, ssl.SSLCertVerificationError):
            raise TamisError(
                f"The certificate of {brokers} is not trusted: {cause.verify_message}. Check kafka.ssl.ca."
            )
        if time.monotonic() >= deadline:
            reason = str(cause or "") or "no answer"
            raise TamisError(
                f"Cannot reach Kafka at {brokers} over {arguments['security_protocol']} ({reason}). "
                "Check --broker, kafka.security.protocol and kafka.ssl, or start a broker with `tamis broker`."
            )


async def _cause_of_failure(arguments: Connection) -> Exception | None:
    """Both libraries' clients report every failure to connect alike. A bare connection tells why."""
    settings = dict(arguments)
    host, _, port = settings.pop("bootstrap_servers")[0].rpartition(":")
    try:
        (await create_conn(host.strip("[]"), int(port), request_timeout_ms=2 * _ATTEMPT_MS, **settings)).close()
    except Exception as error:
        return error
    return None
