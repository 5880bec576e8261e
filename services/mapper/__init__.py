"""The mapper service: corrects and summarises records, and forwards decisions to whoever they concern."""

from functools import partial

from tamis.config import Config
from tamis.stages import Mapper, Router
from tamis.stages.protocol import Topic

from ..runtime.job import Job
from ..runtime.pipeline import Pipeline
from .decoding import decoder


def jobs(pipeline: Pipeline) -> list[Job]:
    config, shards = pipeline.config, pipeline.shards
    return [
        Job("mapper", Topic.RECORDS, partial(_mapper, config, shards), movable=True, follows_models=True),
        Job("router", Topic.DECISIONS, lambda *_: Router(config, shards)),
    ]


def _mapper(config: Config, shards: int, *_: object) -> Mapper:
    return Mapper(config, shards, decoder(config))
