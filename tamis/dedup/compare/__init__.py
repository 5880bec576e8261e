"""Comparators: from two tokenised values to a comparison vector."""
