"""The dedup service: stores records, resolves them into entities and answers queries about them."""

from functools import partial

from tamis.stages import Shard
from tamis.stages.protocol import Topic

from ..runtime.job import Job
from ..runtime.pipeline import Pipeline


def jobs(pipeline: Pipeline) -> list[Job]:
    if not pipeline.config.runs("dedup"):
        return []
    return [Job("dedup", Topic.MAPPED, partial(Shard, pipeline.config), stateful=True)]
