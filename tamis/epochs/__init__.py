"""The value and point models of each epoch, and the counting that leads to them."""

from tamis.epochs.learner import Learner
from tamis.epochs.models import Applied, Models

__all__ = ["Applied", "Learner", "Models"]
