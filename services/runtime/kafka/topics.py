"""The topics that a pipeline needs: making those that are missing and checking those that are there."""

import logging
import re
import time
from collections.abc import Collection, Mapping
from typing import NamedTuple, cast

from kafka import errors
from kafka.admin import ConfigResource, ConfigResourceType, KafkaAdminClient

from tamis.config.kafka import TopicRole
from tamis.errors import TamisError
from tamis.nested import Json
from tamis.stages.protocol import Topic

from ..pipeline import Pipeline, TopicFacts
from .connection import administering

log = logging.getLogger(__name__)

_MINUTE = 60_000
_DAY = 24 * 60 * _MINUTE
_VISIBLE_SECONDS = 60
_SETTINGS_SECONDS = 5

_KEPT = {"cleanup.policy": "delete", "retention.ms": -1}
_COMPACTED = {"cleanup.policy": "compact", "max.compaction.lag.ms": _DAY, "delete.retention.ms": _DAY}
# These are read from their start whenever a worker starts, so their history is dropped early.
_REREAD = _COMPACTED | {"segment.ms": 10 * _MINUTE, "segment.bytes": 64 << 20, "min.cleanable.dirty.ratio": 0.3}
_CHANGELOG = _REREAD | {"compression.type": "lz4"}
# A packed message cannot be deleted record by record, so it must expire.
_PACKED = {"cleanup.policy": "delete", "retention.ms": 3 * _DAY, "segment.ms": _DAY // 4, "compression.type": "lz4"}
_DEAD = {"cleanup.policy": "delete", "retention.ms": 14 * _DAY, "segment.ms": _DAY, "max.message.bytes": 8 << 20}
_LOST = {
    "decisions": "`tamis reset` would then lose people's answers",
    "layout": "a change of settings or partitions would then go unnoticed",
}
_OVERRIDE = "If the cluster restricts a setting, override it under [kafka.topic_settings]."


class Wanted(NamedTuple):
    """A topic as Tamis would make it."""

    role: TopicRole
    partitions: int
    settings: Mapping[str, object]
    exact: bool = False
    """It works with no other partition count or cleanup policy."""


def prepare(pipeline: Pipeline, patience: float = 0) -> Pipeline:
    """Make the missing topics, and return the pipeline with all of them described."""
    with administering(pipeline.connection, patience) as admin:
        wanted = _wanted(pipeline, _shards(pipeline, admin))
        _create(admin, pipeline, wanted)
        _adopt(admin, pipeline, wanted)
        found = describe(admin, wanted)
    for name, topic in wanted.items():
        _check(name, topic, found[name])
    return Pipeline(pipeline.config, found)


def create_input(admin: KafkaAdminClient, pipeline: Pipeline, name: str) -> TopicFacts:
    """Describe a topic to publish to. One of the pipeline's own is made if no worker has made it yet."""
    if name in (*pipeline.record_topics, pipeline.topic(Topic.DECISIONS)):
        _create(admin, pipeline, {name: _wanted(pipeline, shards=1)[name]})
    return existing(admin, [name])[name]


def existing(admin: KafkaAdminClient, names: Collection[str]) -> dict[str, TopicFacts]:
    """Describe topics that must be there."""
    found = describe(admin, names)
    for name in names:
        if name not in found:
            raise TamisError(f"There is no topic {name}. Check --pipeline, or let `tamis serve` create the topics.")
    return found


def _shards(pipeline: Pipeline, admin: KafkaAdminClient) -> int:
    if pipeline.config.partition_by is None:
        return 1
    mapped = describe(admin, [pipeline.topic(Topic.MAPPED)]).values()
    return pipeline.config.kafka.partitions or next((facts.partitions for facts in mapped), 1)


def _wanted(pipeline: Pipeline, shards: int) -> dict[str, Wanted]:
    partitions = pipeline.config.kafka.partitions or 1
    reference = pipeline.config.reference
    if reference is not None and not (pipeline.config.runs("dedup") and re.fullmatch(r"[\w.-]+", reference, re.ASCII)):
        raise TamisError(
            "On a stream, --reference names a topic and needs the dedup stage. Fill it with `tamis publish`."
        )
    keyed = [role for role in pipeline.outputs if role not in (Topic.REVIEW, Topic.MODELS)]
    topics = [
        *((name, Wanted("records", partitions, {})) for name in pipeline.inputs),
        *([] if reference is None else [(reference, Wanted("records", 1, _COMPACTED))]),
        (pipeline.topic(Topic.DECISIONS), Wanted("decisions", 1, _KEPT)),
        *((pipeline.topic(role), Wanted(cast(TopicRole, role), partitions, _COMPACTED)) for role in keyed),
        (pipeline.topic(Topic.REVIEW), Wanted("review", 1, _REREAD)),
        (pipeline.topic(Topic.MODELS), Wanted("models", 1, _REREAD, exact=True)),
        (pipeline.topic(Topic.DEAD_LETTER), Wanted("dead-letter", 1, _DEAD)),
        (pipeline.topic(Topic.MAPPED), Wanted("mapped", shards, _PACKED, exact=True)),
        (pipeline.topic(Topic.SUMMARIES), Wanted("summaries", 1, _PACKED, exact=True)),
        (pipeline.changelog("dedup"), Wanted("changelog", shards, _CHANGELOG, exact=True)),
        (pipeline.changelog("reducer"), Wanted("changelog", 1, _CHANGELOG, exact=True)),
        (pipeline.positions, Wanted("changelog", 1, _CHANGELOG, exact=True)),
        (pipeline.layout, Wanted("layout", 1, _KEPT, exact=True)),
    ]
    names = [name for name, _ in topics]
    for name in names:
        if names.count(name) > 1:
            raise TamisError(f"kafka.topics: {name} is named for two roles. Give each its own topic.")
    return dict(topics)


def _create(admin: KafkaAdminClient, pipeline: Pipeline, wanted: Mapping[str, Wanted]) -> None:
    """Make those topics that are missing, perhaps in a race with other workers, and wait until they show."""
    found = describe(admin, wanted)
    missing = {
        name: {
            "num_partitions": topic.partitions,
            "replication_factor": pipeline.config.kafka.replication or -1,
            "configs": _overridden(pipeline, topic),
        }
        for name, topic in wanted.items()
        if name not in found
    }
    if not missing:
        return
    for result in admin.create_topics(missing, raise_errors=False)["topics"]:
        if errors.for_code(result["error_code"]) not in (errors.NoError, errors.TopicAlreadyExistsError):
            raise TamisError(
                f"Kafka would not create the topic {result['name']}: {result['error_message']} {_OVERRIDE}"
            )
    deadline = time.monotonic() + _VISIBLE_SECONDS
    while len(describe(admin, missing)) < len(missing):
        if time.monotonic() > deadline:
            raise TamisError(f"Kafka accepted the topics {', '.join(missing)} but does not list them. Try again.")
        time.sleep(0.05)


def _adopt(admin: KafkaAdminClient, pipeline: Pipeline, wanted: Mapping[str, Wanted]) -> None:
    """Configure the pipeline's own topics that the broker made because some client asked for them too early."""
    for name, facts in describe(admin, wanted).items():
        settings = _overridden(pipeline, wanted[name])
        if name.startswith(pipeline.named("")) and settings and not facts.configured:
            result = admin.alter_configs([ConfigResource(ConfigResourceType.TOPIC, name, settings)])["topic"][name]
            if result != "OK":
                raise TamisError(f"Kafka would not change the settings of the topic {name}: {result} {_OVERRIDE}")


def _check(name: str, wanted: Wanted, facts: TopicFacts) -> None:
    policy, found_policy = wanted.settings.get("cleanup.policy"), facts.settings["cleanup.policy"]
    if wanted.exact and facts.partitions != wanted.partitions:
        raise TamisError(
            f"The topic {name} has {facts.partitions} partitions, where these settings need {wanted.partitions}. "
            "Go back to the earlier --partitions and partition_by, or start again with `tamis reset`. "
            "If Tamis did not create the topic, delete it."
        )
    if wanted.exact and found_policy != policy:
        raise TamisError(f"The topic {name} has cleanup.policy={found_policy}, which loses data. Set it to {policy}.")
    limits = [limit for limit in ("retention.ms", "retention.bytes") if int(facts.settings[limit]) >= 0]
    if wanted.role in _LOST and "delete" in found_policy and limits:
        log.warning("The topic %s expires, and %s. Set its %s to -1.", name, _LOST[wanted.role], " and ".join(limits))
    if policy == "compact" and "compact" not in found_policy:
        log.warning("The topic %s is not compacted, so it forgets live keys and keeps deleted ones for a time.", name)


def describe(admin: KafkaAdminClient, names: Collection[str]) -> dict[str, TopicFacts]:
    """Those of the topics that exist."""
    topics = {topic["name"]: topic for topic in admin.describe_topics(list(names)) if topic["partitions"]}
    if not topics:
        return {}
    settings = _settings(admin, topics)
    return {
        name: TopicFacts(
            id=str(topic["topic_id"]),
            partitions=len(topic["partitions"]),
            settings={setting: entry["value"] for setting, entry in settings[name].items()},
            configured=any(entry["config_source"] == "DYNAMIC_TOPIC_CONFIG" for entry in settings[name].values()),
        )
        for name, topic in topics.items()
    }


def _settings(admin: KafkaAdminClient, names: Collection[str]) -> dict[str, dict[str, Json]]:
    """The broker that is asked may not have heard of a new topic yet."""
    resources = [ConfigResource(ConfigResourceType.TOPIC, name) for name in names]
    deadline = time.monotonic() + _SETTINGS_SECONDS
    while True:
        settings = dict(admin.describe_configs(resources, config_filter="all")["topic"])
        hidden = [name for name in names if not settings[name]]
        if not hidden:
            return settings
        if time.monotonic() > deadline:
            raise TamisError(f"Kafka does not show the settings of the topic {hidden[0]}. Allow DescribeConfigs on it.")
        time.sleep(0.1)


def _overridden(pipeline: Pipeline, wanted: Wanted) -> dict[str, str]:
    given = pipeline.config.kafka.topic_settings
    settings = {**wanted.settings, **given.get("all", {}), **given.get(wanted.role, {})}
    return {name: str(value) for name, value in settings.items() if value != ""}
