"""What a run reads: files or frames as batches of records, and people's answers."""
