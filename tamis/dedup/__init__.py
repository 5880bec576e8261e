"""Duplicates: profile the fields, find candidates, score them, and resolve entities."""

from tamis.dedup.deduplicator import Deduplicator, Resolution
from tamis.dedup.judging import Explanation, FieldEvidence
from tamis.dedup.model import DedupModel
from tamis.dedup.settings import DedupSettings
from tamis.dedup.thresholds import Calibration

__all__ = ["Calibration", "DedupModel", "DedupSettings", "Deduplicator", "Explanation", "FieldEvidence", "Resolution"]
