"""Tamis corrects values, clusters points and finds duplicates, with no labels and no rules."""
