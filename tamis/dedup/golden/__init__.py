"""Golden records: one value for each field of an entity."""
