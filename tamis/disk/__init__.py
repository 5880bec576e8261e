"""The engines' storage on disk."""

from tamis.disk.snapshot import Snapshot

__all__ = ["Snapshot"]
