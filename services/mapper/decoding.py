"""From an input message to a record: out of the registry's wire format, out of Debezium's envelope, into its source."""

from tamis.config.kafka import KafkaSettings
from tamis.stages import decode_json
from tamis.stages.protocol import Decoded, Decoder, Received, UnreadableError

from .debezium import unwrap
from .registry import Registry, is_framed


def decoder(settings: KafkaSettings) -> Decoder:
    registry = Registry(settings.registry) if settings.registry.url else None
    topics_are_sources = len(settings.topics.records) > 1

    def decode(message: Received) -> Decoded | None:
        if registry:
            message = message._replace(key=registry.key(message.key), value=registry.value(message.value))
        elif is_framed(message.value):
            raise UnreadableError("the value looks like the Schema Registry's wire format; set kafka.registry.url")
        decoded: Decoded | None = decode_json(message)
        if decoded and settings.debezium:
            decoded = unwrap(decoded)
        return decoded._replace(source=message.name) if decoded and topics_are_sources else decoded

    return decode
