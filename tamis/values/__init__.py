"""Correct values by k-means over strings: summarize batches, reduce the summaries to a model, apply it."""

from tamis.values.clusters import clusters_of
from tamis.values.counting.summary import ValueSummary
from tamis.values.decide.questions import ValueDecision, ValueQuestion
from tamis.values.model import ValueModel, corrected
from tamis.values.reducer import reduce
from tamis.values.settings import ValueSettings

__all__ = [
    "ValueDecision",
    "ValueModel",
    "ValueQuestion",
    "ValueSettings",
    "ValueSummary",
    "clusters_of",
    "corrected",
    "reduce",
]
