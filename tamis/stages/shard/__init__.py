"""A dedup shard."""
