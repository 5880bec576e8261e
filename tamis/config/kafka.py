"""The `[kafka]` table. Connection settings bear librdkafka's names, which TOML reads as dotted keys."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, SecretStr

from tamis.settings import Section

TopicName = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9._-]*$", max_length=200)]
TopicRole = Literal[
    "all", "records", "decisions", "clean", "entities", "duplicates", "review", "models", "dead-letter", "golden",
    "members", "mapped", "summaries", "changelog", "layout",
]  # fmt: skip


class SecuritySettings(Section):
    """How to reach the brokers."""

    protocol: Literal["PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL"] = "PLAINTEXT"
    """SSL encrypts and verifies the broker's host name; SASL logs in."""


class SaslSettings(Section):
    """The login, where the protocol has SASL."""

    mechanism: Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"] = "PLAIN"
    """How the password is proved."""
    username: str | None = None
    """The user's name."""
    password: SecretStr | None = None
    """The user's password. Best given in the environment."""


class PemFile(Section):
    """A file in PEM format."""

    location: Path | None = None
    """Its path."""


class KeyFile(PemFile):
    """A private key in PEM format."""

    password: SecretStr | None = None
    """Its password, if it is encrypted."""


class SslSettings(Section):
    """Certificates, where the protocol has SSL."""

    ca: PemFile = Field(default_factory=PemFile)
    """The authority that signed the brokers' certificates. Without it, the system's are trusted."""
    certificate: PemFile = Field(default_factory=PemFile)
    """The client's certificate, for brokers that ask for one."""
    key: KeyFile = Field(default_factory=KeyFile)
    """The client certificate's key."""


class RegistrySettings(Section):
    """A Schema Registry, for input in its wire format."""

    url: Annotated[str, Field(pattern=r"^https?://[^@]+$")] | None = None
    """Its address, without a login."""
    username: str | None = None
    """The user for HTTP basic authentication."""
    password: SecretStr | None = None
    """That user's password."""
    ca: PemFile = Field(default_factory=PemFile)
    """The authority that signed its certificate. Without it, the system's are trusted."""


class TopicSettings(Section):
    """Names of the public topics. Each defaults to the pipeline's name, a dot and its role."""

    records: tuple[TopicName, ...] = ()
    """The input. Where there are several, each is a source."""
    decisions: TopicName | None = None
    """People's answers."""
    clean: TopicName | None = None
    """Cleaned records."""
    entities: TopicName | None = None
    """Golden records."""
    duplicates: TopicName | None = None
    """Matches and their explanations."""
    review: TopicName | None = None
    """Open questions."""
    models: TopicName | None = None
    """What was learned."""
    dead_letter: TopicName | None = None
    """Unreadable input."""
    golden: TopicName | None = None
    """The table of golden records."""
    members: TopicName | None = None
    """The table of each record's entity."""


class KafkaSettings(Section):
    """Where a stream runs. File runs ignore this table."""

    broker: str = "127.0.0.1:9092"
    """HOST:PORT of a broker, or of several with commas between."""
    pipeline: TopicName = "tamis"
    """The prefix of this pipeline's topics, groups and transactional ids."""
    partitions: Annotated[int, Field(ge=1, le=1024)] | None = None
    """Partitions of the topics that Tamis creates and, with `partition_by`, the number of dedup shards. 1 if unset."""
    replication: Annotated[int, Field(ge=1, le=32)] | None = None
    """Replicas of the topics that Tamis creates. The broker's default if unset."""
    topics: TopicSettings = Field(default_factory=TopicSettings)
    """Names of the public topics."""
    topic_settings: dict[TopicRole, dict[str, str | int | float]] = Field(default_factory=dict)
    """Settings for the topics that Tamis creates, by role or for `all`. An empty one leaves the broker's default."""
    tables: bool = False
    """Also write `golden` and `members`, which a stock JDBC sink loads."""
    debezium: bool = False
    """Read Debezium's change events as creates, updates and deletes. Other objects stay plain records."""
    registry: RegistrySettings = Field(default_factory=RegistrySettings)
    """A Schema Registry, for Avro or JSON input in its wire format."""
    skip_expired: bool = False
    """Carry on when input expired before it was read, instead of stopping."""
    session_seconds: Annotated[float, Field(ge=1, le=300)] = 10
    """How long a silent worker keeps its partitions. Brokers accept no less than 6 by default."""
    security: SecuritySettings = Field(default_factory=SecuritySettings)
    """How to reach the brokers."""
    sasl: SaslSettings = Field(default_factory=SaslSettings)
    """The login."""
    ssl: SslSettings = Field(default_factory=SslSettings)
    """Certificates."""
