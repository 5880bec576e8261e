"""The stored records, in columns. The ledger writes them, and the dedup engine reads them."""

from tamis.store.batch import REFERENCE, Records
from tamis.store.record_store import NO_ROW, RecordStore

__all__ = ["NO_ROW", "REFERENCE", "RecordStore", "Records"]
