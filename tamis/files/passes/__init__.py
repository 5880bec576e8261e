"""The passes over the records: with every record stored, or a few batches at a time."""
