"""Whether a spelling is corrected, asked about or left."""
