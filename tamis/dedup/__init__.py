"""Duplicates: profile the fields, find candidates, score them, and resolve entities."""

from tamis.dedup.deduplicator import Deduplicator, Resolution
from tamis.dedup.explaining import Explanation, FieldEvidence
from tamis.dedup.model import DedupModel
from tamis.dedup.settings import DedupSettings

__all__ = ["DedupModel", "DedupSettings", "Deduplicator", "Explanation", "FieldEvidence", "Resolution"]
