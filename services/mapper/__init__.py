"""The mapper service: corrects and summarises records, and forwards decisions to whoever they concern."""

from tamis.stages import Mapper, Router
from tamis.stages.protocol import Topic

from ..runtime.job import Job
from ..runtime.pipeline import Pipeline
from .decoding import decoder


def jobs(pipeline: Pipeline) -> list[Job]:
    config, shards, decode = pipeline.config, pipeline.shards, decoder(pipeline.config.kafka)
    return [
        Job("mapper", Topic.RECORDS, lambda _: Mapper(config, shards, decode), follows_models=True),
        Job("router", Topic.DECISIONS, lambda _: Router(config, shards)),
    ]
