"""Fitting a field's centres and its rates of error."""
