"""The reducer service: merges the mappers' summaries and publishes a model each epoch."""

from tamis.stages import Reducer
from tamis.stages.protocol import Topic

from ..runtime.job import Job
from ..runtime.pipeline import Pipeline


def jobs(pipeline: Pipeline) -> list[Job]:
    return [Job("reducer", Topic.SUMMARIES, lambda _: Reducer(pipeline.config, pipeline.shards), stateful=True)]
