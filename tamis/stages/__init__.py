"""The pipeline without a broker: stored records, and the stages that turn messages into messages."""

from tamis.stages.decisions import Decision
from tamis.stages.driver import Driver
from tamis.stages.intake import decode_json
from tamis.stages.learner import Learner
from tamis.stages.ledger import Ledger
from tamis.stages.mapper import Mapper
from tamis.stages.models import Applied, Models
from tamis.stages.queries import NotFoundError, query, route
from tamis.stages.records import Records
from tamis.stages.reducer import Reducer
from tamis.stages.router import Router
from tamis.stages.seeding import Seed, seed
from tamis.stages.shard import Shard
from tamis.stages.views import Views

__all__ = [
    "Applied",
    "Decision",
    "Driver",
    "Learner",
    "Ledger",
    "Mapper",
    "Models",
    "NotFoundError",
    "Records",
    "Reducer",
    "Router",
    "Seed",
    "Shard",
    "Views",
    "decode_json",
    "query",
    "route",
    "seed",
]
