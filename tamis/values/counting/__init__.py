"""Counting the spellings of each field, in bounded memory."""
