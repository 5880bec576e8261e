"""The pipeline without a broker: the stages that turn messages into messages."""

from tamis.stages.arrivals import decode_json
from tamis.stages.driver import Driver
from tamis.stages.mapper import Mapper
from tamis.stages.reducer import Reducer
from tamis.stages.router import Router
from tamis.stages.seeding import Seed, seed
from tamis.stages.shard.stage import Shard

__all__ = ["Driver", "Mapper", "Reducer", "Router", "Seed", "Shard", "decode_json", "seed"]
