"""From an input message to a record: out of the registry's wire format, out of Debezium's envelope, into its source."""

from tamis.config import Config
from tamis.stages import decode_json
from tamis.stages.protocol import Decoded, Decoder, Received, UnreadableError
from tamis.store import REFERENCE

from .debezium import unwrap
from .registry import VALUE_HEADER, Registry, is_framed


def decoder(config: Config) -> Decoder:
    settings = config.kafka
    registry = Registry(settings.registry) if settings.registry.url else None
    sources = {name: name for name in settings.topics.records if len(settings.topics.records) > 1}
    sources |= {config.reference: REFERENCE} if config.reference else {}

    def decode(message: Received) -> Decoded | None:
        if registry:
            message = registry.read(message)
        elif is_framed(message.value) or (message.headers and VALUE_HEADER in dict(message.headers)):
            raise UnreadableError("the value looks like the Schema Registry's wire format; set kafka.registry.url")
        decoded: Decoded | None = decode_json(message)
        if decoded and settings.debezium:
            decoded = unwrap(decoded, message.headers)
        return decoded._replace(source=sources[message.name]) if decoded and message.name in sources else decoded

    return decode
