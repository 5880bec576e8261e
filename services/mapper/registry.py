"""The Schema Registry's wire format: a zero byte, a schema's id in four bytes, then Avro or JSON."""

import base64
import ssl
import urllib.request
from collections.abc import Callable
from functools import lru_cache
from typing import Any
from urllib.error import HTTPError
from urllib.parse import quote

import orjson

from tamis.config.kafka import RegistrySettings
from tamis.errors import TamisError
from tamis.nested import Json
from tamis.stages.protocol import UnreadableError

from .avro import avro_reader

_HEADER_BYTES = 5
_SECONDS = 10
_CACHED_SCHEMAS = 1000
_MAX_REFERENCES = 100
_NOT_FOUND = (40401, 40402, 40403)
"""The registry's own codes for a missing subject, version and schema. Any other 404 is a wrong URL."""


def is_framed(data: bytes | None) -> bool:
    """Ids start at 1, which tells a frame from a small number in eight bytes."""
    return data is not None and len(data) >= _HEADER_BYTES and data[0] == 0 and any(data[1:_HEADER_BYTES])


class Registry:
    """While the registry is down this raises `OSError`: the batch is tried again, and nothing is called unreadable."""

    def __init__(self, settings: RegistrySettings) -> None:
        self._settings = settings
        self._reader = lru_cache(_CACHED_SCHEMAS)(self._reader_for)
        try:
            self._tls = ssl.create_default_context(cafile=settings.ca.location)
        except OSError as error:
            raise TamisError(f"kafka.registry.ca.location: cannot load it ({error}). Expected PEM.") from error

    def value(self, data: bytes | None) -> bytes | None:
        """Framed data as JSON. Anything else is left as it is."""
        if data is None or not is_framed(data):
            return data
        return self._reader(int.from_bytes(data[1:_HEADER_BYTES]))(data[_HEADER_BYTES:])

    def key(self, data: bytes | None) -> bytes | None:
        """Like `value`, but a key that is only a text loses its quotes."""
        key = self.value(data)
        if key is None or key is data or not key.startswith(b'"'):
            return key
        try:
            return str(orjson.loads(key)).encode()
        except orjson.JSONDecodeError:
            raise UnreadableError("the message key is not valid JSON") from None

    def _reader_for(self, schema_id: int) -> Callable[[bytes], bytes]:
        schema = self._get(f"schemas/ids/{schema_id}")
        if schema is None:
            raise UnreadableError(f"the registry has no schema with the id {schema_id}")
        match schema.get("schemaType", "AVRO"):
            case "AVRO":
                return avro_reader(self._with_references(schema, set()))
            case "JSON":
                return bytes
            case other:
                raise UnreadableError(f"schema {schema_id} is {other}, and Tamis reads Avro and JSON")

    def _with_references(self, schema: Json, seen: set[str]) -> list[str]:
        """The schema's text, after that of each schema it refers to."""
        texts = []
        for reference in schema.get("references", ()):
            path = f"subjects/{quote(reference['subject'], safe='')}/versions/{int(reference['version'])}"
            if path in seen:
                continue
            seen.add(path)
            referred = self._get(path) if len(seen) <= _MAX_REFERENCES else None
            if referred is None:
                raise UnreadableError(f"the schema refers to a missing one, or to more than {_MAX_REFERENCES}")
            texts += self._with_references(referred, seen)
        return [*texts, schema["schema"]]

    def _get(self, path: str) -> Json | None:
        settings = self._settings
        request = urllib.request.Request(f"{str(settings.url).rstrip('/')}/{path}")
        request.add_header("Accept", "application/vnd.schemaregistry.v1+json, application/json")
        if settings.username is not None:
            login = f"{settings.username}:{settings.password.get_secret_value() if settings.password else ''}"
            request.add_unredirected_header("Authorization", f"Basic {base64.b64encode(login.encode()).decode()}")
        try:
            with urllib.request.urlopen(request, timeout=_SECONDS, context=self._tls) as response:
                answer = _object(response.read())
        except HTTPError as error:
            if error.code in (401, 403):
                raise TamisError("The Schema Registry refused the login. Check kafka.registry's settings.") from None
            if error.code != 404:
                raise
            if _object(error.read()).get("error_code") in _NOT_FOUND:
                return None
            answer = {}
        if "schema" not in answer:
            raise TamisError(f"{settings.url} does not answer as a Schema Registry does. Check kafka.registry.url.")
        return answer


def _object(body: bytes) -> dict[str, Any]:
    try:
        answer = orjson.loads(body)
    except orjson.JSONDecodeError:
        return {}
    return answer if isinstance(answer, dict) else {}
