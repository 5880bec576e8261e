"""Text: normalising, keyboard edit distance and N-gram relevance."""
